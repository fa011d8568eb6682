#include "ir/text_syntax.h"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>

#include "ir/error.h"
#include "ir/evaluate.h"

namespace heddle::text {
namespace {

constexpr std::string_view spaces = " \t\r", punctuation = ",=:*+[](){}", word_ends = " \t\r,=:*+[](){}\"#";

template <class Number, class... Base>
std::optional<Number> whole_word(std::string_view word, Base... base) {
    Number number{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), number, base...);
    return error == std::errc{} && end == word.data() + word.size() ? std::optional(number) : std::nullopt;
}

std::optional<uint64_t> read_float(Type type, std::string_view word) {
    if (type == Type::f32) {
        const std::optional<float> value = whole_word<float>(word);
        return value ? std::optional<uint64_t>(std::bit_cast<uint32_t>(*value)) : std::nullopt;
    }
    const std::optional<double> value = whole_word<double>(word);
    return value ? std::optional(float_bits(type, *value)) : std::nullopt;
}

std::string spell_float(Type type, uint64_t bits) {
    const double value = float_value(type, bits);
    if (std::isnan(value)) return bits == float_bits(type, NAN) ? "nan" : fmt::format("{:#x}", bits);
    std::string word = element(type) == Type::f64 ? fmt::to_string(value) : fmt::to_string(static_cast<float>(value));
    std::erase(word, '+');
    return word.find_first_of(".en") == std::string::npos ? word + ".0" : word;
}

size_t token_length(std::string_view text) {
    if (punctuation.find(text[0]) != std::string_view::npos) return 1;
    if (text[0] == '"') {
        const size_t close = text.find('"', 1);
        if (close == std::string_view::npos) throw Error("a string is not closed");
        return close + 1;
    }
    const size_t end = std::min(text.find_first_of(word_ends), text.size());
    const bool in_exponent = text.substr(end - 1).starts_with("e+") && whole_word<double>(text.substr(0, end - 1));
    return in_exponent ? std::min(text.find_first_of(word_ends, end + 1), text.size()) : end;
}

}  // namespace

std::vector<Binding> default_bindings(const Program& program) {
    std::vector<Binding> bindings;
    for (const Memory& memory : program.memories) {
        for (auto slot = static_cast<uint32_t>(bindings.size()); has_slot(memory.space) && slot <= memory.slot;
             ++slot) {
            bindings.push_back({.name = fmt::format("buffer{}", slot), .binding = slot});
        }
    }
    for (const Inst& inst : program.insts) {
        const bool has_memory = info(inst.op).imm == Imm::address || is_image_operation(inst.op);
        if (!has_memory || !has(inst.op, property::effect) || inst.memory >= program.memories.size()) continue;
        const Memory& memory = program.memories[inst.memory];
        if (has_slot(memory.space)) bindings[memory.slot].written = true;
    }
    return bindings;
}

Type implied_type(std::string_view number, Type before) {
    if (is_int(before) || is_float(before)) return before;
    return number.starts_with("0x") || number.find_first_of(".en") == std::string_view::npos ? Type::i32 : Type::f32;
}

std::string spell_number(Type type, uint64_t bits) {
    if (is_float(type)) return spell_float(type, bits);
    const int64_t value = is_bool(type) ? static_cast<int64_t>(bits) : as_signed(type, bits);
    return value >= -1000000 && value <= 1000000 ? fmt::to_string(value) : fmt::format("{:#x}", bits);
}

std::optional<uint64_t> read_number(Type type, std::string_view word) {
    const bool hex = word.starts_with("0x"), negative = word.starts_with('-');
    if (is_float(type) && !hex) return read_float(type, word);
    const std::optional<uint64_t> magnitude =
        whole_word<uint64_t>(word.substr(hex ? 2 : static_cast<size_t>(negative)), hex ? 16 : 10);
    if (!magnitude || *magnitude > (negative ? sign_bit(type) : all_ones(type))) return std::nullopt;
    return (negative ? 0 - *magnitude : *magnitude) & all_ones(type);
}

std::string quote(std::string_view text) {
    std::string quoted = "\"";
    for (const char c : text) {
        const auto byte = static_cast<uint8_t>(c);
        quoted += byte < ' ' || c == '"' || c == '\\' ? fmt::format("\\{:02x}", byte) : std::string(1, c);
    }
    return quoted + '"';
}

std::string shown(std::string_view token) {
    constexpr size_t longest = 40;
    if (token.empty()) return "the end of the line";
    return quote(std::string(token.substr(0, longest)) + (token.size() > longest ? "..." : ""));
}

void Tokens::advance() {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(spaces), rest_.size()));
    next_ = rest_.substr(0, rest_.empty() || rest_[0] == '#' ? 0 : token_length(rest_));
    rest_.remove_prefix(next_.size());
}

std::string_view Tokens::take() {
    const std::string_view token = next_;
    advance();
    return token;
}

bool Tokens::accept(std::string_view token) {
    if (next_ != token) return false;
    advance();
    return true;
}

void Tokens::expect(std::string_view token) {
    if (!accept(token)) unexpected(shown(token));
}

void Tokens::expect_end() const {
    if (!next_.empty()) unexpected(shown(""));
}

void Tokens::unexpected(std::string_view wanted) const {
    throw Error(fmt::format("expected {}, not {}", wanted, shown(next_)));
}

std::string_view Tokens::name(char sigil) {
    if (!starts_with(sigil) || next_.size() == 1) unexpected(fmt::format("a name that starts with {}", sigil));
    return take();
}

uint32_t Tokens::number() {
    const std::optional<uint64_t> value = starts_with('-') ? std::nullopt : read_number(Type::i32, next_);
    if (!value) unexpected("an unsigned 32-bit number");
    advance();
    return static_cast<uint32_t>(*value);
}

Type Tokens::type() {
    for (const Type t : {Type::b1, Type::i8, Type::i16, Type::i32, Type::i64, Type::f16, Type::f32, Type::f64}) {
        if (accept(type_name(t))) return t;
    }
    unexpected("a scalar type");
}

size_t Tokens::choice(std::span<const std::string_view> words) {
    const auto found = std::ranges::find(words, peek());
    if (found == words.end()) unexpected(fmt::format("one of {}", fmt::join(words, ", ")));
    take();
    return found - words.begin();
}

std::string Tokens::string() {
    if (!starts_with('"')) unexpected("a string");
    std::string text;
    for (size_t i = 1; i + 1 < next_.size(); ++i) {
        if (next_[i] != '\\') {
            text += next_[i];
            continue;
        }
        const std::optional<uint8_t> byte = whole_word<uint8_t>(next_.substr(i + 1, 2), 16);
        if (!byte) throw Error("a backslash in a string needs two hexadecimal digits");
        text += static_cast<char>(*byte);
        i += 2;
    }
    advance();
    return text;
}

std::vector<uint8_t> Tokens::hex_bytes() {
    std::vector<uint8_t> bytes;
    for (size_t i = 0; i < next_.size(); i += 2) {
        const std::optional<uint8_t> byte = whole_word<uint8_t>(next_.substr(i, 2), 16);
        if (!byte || i + 1 == next_.size()) unexpected("pairs of hexadecimal digits");
        bytes.push_back(*byte);
    }
    advance();
    return bytes;
}

bool Tokens::key(std::string_view key) {
    if (!accept(key)) return false;
    expect("=");
    return true;
}

}  // namespace heddle::text
