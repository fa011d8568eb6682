// The words of the text form, for the printer and the parser alike.
#pragma once
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ir/program.h"

namespace heddle::text {

inline constexpr std::string_view magic = "heddle-ir", version = "1";
inline constexpr std::string_view space_names[] = {"buffer", "uniform", "constants", "table",
                                                   "shared", "private", "raw"};
inline constexpr std::string_view shape_names[] = {"none", "line", "plane", "volume", "cube"};
inline constexpr std::string_view filter_names[] = {"nearest", "linear"};
inline constexpr std::string_view addressing_names[] = {"clamp_to_edge", "clamp_to_border", "repeat", "mirrored_repeat",
                                                        "mirror_once"};
inline constexpr std::string_view flag_names[] = {"relaxed", "volatile", "in_bounds", "movable",
                                                  "likely",  "owned",    "atomic",    "unsteady"};  // by bit

// The text leaves out the number of an instruction that has just one.
constexpr bool is_numbered(Op op) {
    const Imm imm = info(op).imm;
    return (imm == Imm::number || imm == Imm::reduction || imm == Imm::image) && op != Op::buffer_size &&
           op != Op::image_store && op != Op::image_index;
}

// The binding of each slot that the program uses, for a text that states none.
std::vector<Binding> default_bindings(const Program& program);

// The type of a number written without one. `before` is the type of the operand before it, if that counts.
Type implied_type(std::string_view number, Type before);

std::string spell_number(Type type, uint64_t bits);
std::optional<uint64_t> read_number(Type type, std::string_view word);

std::string quote(std::string_view text);

// The tokens of one line. Whatever is not as expected throws an Error.
class Tokens {
public:
    explicit Tokens(std::string_view line) : rest_(line) { advance(); }

    std::string_view peek() const { return next_; }  // empty at the end
    bool starts_with(char sigil) const { return next_.starts_with(sigil); }
    std::string_view take();
    bool accept(std::string_view token);
    void expect(std::string_view token);
    void expect_end() const;
    [[noreturn]] void unexpected(std::string_view wanted) const;

    std::string_view name(char sigil);
    uint32_t number();
    Type type();
    std::string string();
    size_t choice(std::span<const std::string_view> words);  // which of them comes next
    std::vector<uint8_t> hex_bytes();

    // Reads `key=` if that comes next.
    bool key(std::string_view key);

private:
    void advance();

    std::string_view next_, rest_;
};

// A token as a message shows it: quoted, and cut if it is long.
std::string shown(std::string_view token);

}  // namespace heddle::text
