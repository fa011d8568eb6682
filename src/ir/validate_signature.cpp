// The rules for one instruction. Those for vectors are loose, as each target has its own.
#include <bit>

#include "ir/evaluate.h"
#include "ir/validate.h"

namespace heddle {
namespace {

const char* unless(bool holds, const char* reason) { return holds ? nullptr : reason; }

bool is_word(Type t) { return bit_width(t) >= 32; }
bool is_number(Type t) { return is_int(t) || is_float(t); }

class Checker {
public:
    Checker(const Program& program, const Inst& inst)
        : program_(program), inst_(inst), t_(inst.type), from_(operand(0)) {
        vector_ = is_vector(t_);
        for (unsigned i = 0; i < count(); ++i) vector_ |= is_vector(operand(i));
    }

    const char* fault() const {
        switch (info(inst_.op).signature) {
        case Signature::special: return special();
        case Signature::id:
            return unless(element(t_) == Type::i32 && inst_.imm < 3, "an id is an i32 on axis 0, 1 or 2");
        case Signature::integer:
            if (is_packed(inst_.op)) return arithmetic(t_ == Type::i32, "it needs i32 values");
            return arithmetic(is_int(t_), "it needs integers");
        case Signature::bitwise: return arithmetic(is_int(t_) || is_bool(t_), "it needs integers or bools");
        case Signature::floating:
            if (inst_.op == Op::rsqrt_estimate) return arithmetic(t_ == Type::f32, "it needs an f32");
            return arithmetic(is_float(t_), "it needs floats");
        case Signature::compare_int: return comparison(is_int(from_), "it needs integers");
        case Signature::compare_float: return comparison(is_float(from_), "it needs floats");
        case Signature::access: return access();
        case Signature::machine: return nullptr;
        default: return unless(vector_ || converts(), "it cannot convert between these types");
        }
    }

private:
    unsigned count() const { return info(inst_.op).operands; }
    Type operand(unsigned i) const { return i < count() ? program_[inst_.args[i]].type : Type::none; }

    bool operands_match(Type t, unsigned first = 0) const {
        for (unsigned i = first; i < count(); ++i) {
            if (vector_ ? is_vector(operand(i)) != is_vector(t) : operand(i) != t) return false;
        }
        return true;
    }

    const char* arithmetic(bool suits, const char* reason) const {
        return operands_match(t_) ? unless(vector_ || suits, reason) : "its operands and result differ in type";
    }

    const char* comparison(bool suits, const char* reason) const {
        if (!is_bool(t_) || is_vector(t_) != is_vector(from_)) return "a comparison gives a bool";
        return operands_match(from_) ? unless(vector_ || suits, reason) : "its operands differ in type";
    }

    bool converts() const {
        switch (info(inst_.op).signature) {
        case Signature::extend: return is_int(from_) && is_int(t_) && bit_width(from_) < bit_width(t_);
        case Signature::truncate: return is_int(from_) && is_int(t_) && bit_width(from_) > bit_width(t_);
        case Signature::int_to_float: return is_int(from_) && is_float(t_);
        case Signature::float_to_int: return is_float(from_) && is_int(t_) && is_word(t_);
        case Signature::float_to_float: return is_float(from_) && is_float(t_);
        default: return is_number(from_) && is_number(t_) && bit_width(from_) == bit_width(t_);
        }
    }

    const char* access() const {
        if (inst_.memory >= program_.memories.size()) return "its memory does not exist";
        const Memory& memory = program_.memories[inst_.memory];
        const bool read_only = memory.invariant || is_read_only(memory.space);
        if (inst_.op != Op::load && read_only) return "it writes to read-only memory";
        if ((inst_.op == Op::store) != (t_ == Type::none)) return "every access but a store gives a value";
        if (!is_bool(operand(1))) return "its mask is not a bool";
        if (vector_) return nullptr;
        if (from_ != (memory.space == Space::raw ? Type::i64 : Type::i32))
            return "an index is an i32, or an i64 in raw memory";
        const Type data = inst_.op == Op::store ? operand(2) : t_;
        if (!is_number(data)) return "memory holds integers and floats";
        if (!operands_match(data, 2)) return "its operands and result differ in type";
        const bool narrow = is_int(data) && std::has_single_bit(inst_.bytes) && inst_.bytes < byte_width(data);
        if (inst_.bytes != byte_width(data) && (!narrow || is_atomic(inst_.op)))
            return "its width does not suit its type";
        const bool indexed = !program_.is_constant(inst_.args[0], 0);
        const bool aligned = inst_.offset() % inst_.bytes == 0 && (!indexed || inst_.scale() % inst_.bytes == 0);
        if (memory.space == Space::private_ && !aligned)
            return "in private memory, scale and offset are multiples of the width";
        const bool suits_atomic = is_word(data) && is_float(data) == (inst_.op == Op::atomic_fadd);
        return unless(!is_atomic(inst_.op) || suits_atomic, "an atomic is i32 or i64; atomic_fadd is f32 or f64");
    }

    bool is_bound(uint64_t memory) const {
        return memory < program_.memories.size() && has_slot(program_.memories[memory].space);
    }

    const char* reduction() const {
        if (!is_number(t_) || t_ != from_) return "it takes and gives one type of number";
        if (inst_.high() >= op_count || !identity(inst_.combiner(), t_))
            return "it combines with add, mul, and, or, xor, a minimum or a maximum that suits its type";
        return unless(std::has_single_bit(inst_.low()) && inst_.low() <= program_.subgroup_size,
                      "a cluster is a power of two, and no larger than a subgroup");
    }

    // In a pattern, i is an i32 and f an f32; each c is one of the two, and all are alike.
    bool chain_matches(std::string_view pattern) const {
        Type chosen = Type::none;
        Value link = inst_.args[0];
        for (; !pattern.empty(); pattern.remove_suffix(1), link = program_[link].args[0]) {
            if (program_[link].op != Op::operands) return false;
            const Type type = program_[program_[link].args[1]].type;
            if (pattern.back() == 'c' && chosen == Type::none && bit_width(type) == 32) chosen = type;
            if (type != (pattern.back() == 'c' ? chosen : pattern.back() == 'i' ? Type::i32 : Type::f32)) return false;
        }
        return program_[link].op != Op::operands;
    }

    const char* image() const {
        struct Rule {
            std::string_view operands;
            uint32_t numbers;
        };
        constexpr Rule rules[] = {{"iiii", 4},      {"iiiicccc", 1}, {"ccccfiii", 4},
                                  {"ccccfiii", 16}, {"i", 6},        {"iii", 1}};
        const Rule& rule = rules[static_cast<unsigned>(inst_.op) - static_cast<unsigned>(Op::image_load)];
        if (!is_bound(inst_.memory) || program_.memories[inst_.memory].shape == ImageShape::none)
            return "its memory is not an image";
        if (!chain_matches(rule.operands) && !chain_matches(std::string(rule.operands) + "ii"))
            return "its operands have the wrong number or types";
        if (inst_.low() >= rule.numbers) return "its number is too large";
        if (takes_sampler(inst_.op) && inst_.high() >= program_.samplers.size()) return "its sampler does not exist";
        if (inst_.op == Op::image_store) return unless(t_ == Type::none, "it gives no value");
        return unless(t_ == Type::i32 || (t_ == Type::f32 && inst_.op < Op::image_query),
                      "its result has the wrong type");
    }

    const char* special() const {
        if (is_image_operation(inst_.op)) return image();
        if (info(inst_.op).imm == Imm::reduction) return reduction();
        switch (inst_.op) {
        case Op::constant:
            return unless(t_ != Type::none && (vector_ || inst_.imm <= all_ones(t_)), "its bits do not fit its type");
        case Op::undef:
        case Op::phi: return unless(t_ != Type::none, "it has no type");
        case Op::if_: return unless(is_bool(from_) && t_ == Type::none, "its condition is not a bool");
        case Op::buffer_size:
            return unless(t_ == Type::i32 && is_bound(inst_.imm), "it needs a buffer, and gives an i32");
        case Op::var:
        case Op::get: return unless(t_ == from_, "its operand and result differ in type");
        case Op::set:
            return unless(t_ == Type::none && from_ == operand(1), "the variable and its value differ in type");
        case Op::select:
            return is_bool(from_) ? unless(vector_ || operands_match(t_, 1), "its choices and result differ in type")
                                  : "its condition is not a bool";
        case Op::quad_swap:
            if (inst_.imm >= 4 || program_.group_size[0] % 4 != 0)
                return "it needs a number below 4 and a group whose width is a multiple of 4";
            return unless(t_ == from_, "its operand and result differ in type");
        case Op::call:
            return unless(t_ == Type::none && operands_match(Type::i64), "it takes two addresses, and gives no value");
        case Op::ballot: return unless(t_ == Type::i32 && from_ == Type::b1, "it takes a bool and gives an i32");
        case Op::subgroup_shuffle:
            return unless(is_number(t_) && t_ == from_ && operand(1) == Type::i32, "it takes a number and an i32");
        case Op::clock: return unless(t_ == Type::i64, "it gives an i64");
        case Op::operands: return unless(t_ == Type::i32, "it gives an i32");
        case Op::print:
            return unless(t_ == Type::b1 && inst_.imm < program_.strings.size(), "it needs a string, and gives a bool");
        case Op::is_active:
        case Op::is_item: return unless(is_bool(t_), "it gives a bool");
        case Op::any: return unless(t_ == Type::b1 && is_bool(from_), "it takes and gives a bool");
        case Op::barrier:
        case Op::fence: return unless(t_ == Type::none, "it gives no value");
        default: return unless(t_ == Type::none || info(inst_.op).imm != Imm::structure, "it gives no value");
        }
    }

    const Program& program_;
    const Inst& inst_;
    Type t_, from_;
    bool vector_ = false;
};

}  // namespace

const char* signature_fault(const Program& program, const Inst& inst) { return Checker(program, inst).fault(); }

}  // namespace heddle
