// A module as it is written: its declarations, which may start as those of an input, and its code.
#pragma once
#include <deque>
#include <map>
#include <string_view>

#include "frontend/spirv/binary.h"
#include "ir/type.h"

namespace heddle::spirv {

using Spirv = std::vector<uint32_t>;

template <class Enum>
constexpr uint32_t word(Enum value) {
    return static_cast<uint32_t>(value);
}

Spirv as_module(std::string_view bytes);  // throws an Error unless they look like a module
void append_text(Spirv& words, std::string_view text);
// A type or result of 0 is left out.
void encode(Spirv& to, spv::Op op, Id type, Id result, Words operands);

class Output {
public:
    explicit Output(uint32_t version);
    // Takes over all that comes before the input's functions, but for debug information about those.
    Output(Binary& input, Words header);

    uint32_t version() const { return version_; }
    Id new_id() { return bound_++; }

    // Adds an instruction without a result, such as a decoration.
    void add(spv::Op op, Spirv operands) { add_line(op, 0, 0, std::move(operands)); }
    Id declare(spv::Op op, Id type, Spirv operands);  // gives an equal declaration, if there is one
    Id declare_new(spv::Op op, Id type, Spirv operands);
    Instruction definition(Id id) const;  // OpNop if the id is not a declaration's

    bool has(spv::Capability capability) const;
    void require(spv::Capability capability, std::string_view extension = {});
    std::vector<spv::Capability> capabilities() const;
    Id glsl_std();

    Id scalar_type(Type type, bool is_signed = false);
    Id constant(Id type, uint64_t bits);
    // The IR's type for values of this one. It is foreign where the IR's arithmetic would not be allowed.
    Type value_type(Id type) const;
    // The parts of a vector, matrix, struct or array of a fixed length; 0 for any other type.
    uint32_t part_count(Id type) const;
    Id part_type(Id type, uint32_t index) const;

    // Each is a count of words, and then a decoration with its operands.
    Words decorations(Id id) const;
    void decorate(Id id, Words decorations);

    // finish() leaves out the declarations that neither the interface nor a used id needs.
    Id use(Id id);
    void add_code(Words code) { code_.insert(code_.end(), code.begin(), code.end()); }
    Spirv finish();

private:
    struct Line {
        spv::Op op;
        Id type, result;
        Spirv operands;
    };

    void add_line(spv::Op op, Id type, Id result, Spirv operands);
    void adopt(const Instruction& inst, const Binary& input);
    void adopt_group(const Instruction& inst, const Binary& input);
    void use_interface();
    bool is_used(Id id) const { return id < used_.size() && used_[id]; }
    bool is_kept(const Line& line) const;

    uint32_t version_, generator_ = 0;
    Id bound_ = 1;
    std::deque<Line> lines_;
    std::vector<const Line*> by_id_;
    std::map<Spirv, Id> known_;        // by opcode, type and operands
    std::map<Id, Spirv> decorations_;  // of the input
    std::vector<spv::Capability> capabilities_;
    bool has_other_floats_ = false;  // an execution mode rounds or flushes as the IR does not
    std::vector<bool> used_;
    std::vector<Id> unvisited_;
    Spirv code_;
};

}  // namespace heddle::spirv
