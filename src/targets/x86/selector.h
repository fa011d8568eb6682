// Instruction selection for x86. A scalar float is held in every lane of a vector register, and a scalar bool is 0
// or 1.
#pragma once
#include <optional>

#include "codegen/selector.h"
#include "targets/x86/patterns.h"

namespace heddle::x86 {

using codegen::File;
using codegen::Instruction;
using codegen::Reg;
namespace slot = codegen::slot;

class Selector final : public codegen::Selector {
public:
    Selector(const Program& program, bool avx512)
        : codegen::Selector(program), avx512_(avx512), width_(avx512 ? 16 : 8) {}

private:
    // select.cpp: what the others build on, and memory
    File file_for(Type type) const override;
    Lanes pool_entry(const Inst& inst) const override;
    Reg select(Value v) override;
    Instruction make(M m, Reg first = 0, Reg second = 0, int32_t immediate = 0) const;
    Reg vector(M m, Reg first, Reg second = 0, int32_t immediate = 0) {
        return emit(make(m, first, second, immediate), File::vector);
    }
    void set_address(Instruction& instruction, Value access);
    bool fold_read(Instruction& instruction, Value v);
    Reg select_read(Value v);
    bool select_update(Value v);
    void select_write(Value v);
    Reg narrowed(Value v, unsigned bytes);

    // select_scalar.cpp
    Instruction select_branch(Value condition) override;
    std::optional<int32_t> immediate(Value v) const;
    Reg scalar(M m, Type type, Reg first, Reg second, int32_t immediate = 0);
    void set_comparison(Instruction& instruction, Op op, Value left, Value right);
    void set_mask_test(Instruction& instruction, Value mask);
    void set_condition(Instruction& instruction, Value condition, bool defines = false);
    Reg select_high_product(const Inst& inst);
    Reg select_shift(const Inst& inst);
    Reg select_scalar(Value v);

    // select_vector.cpp
    Instruction from_pattern(Value v, const Pattern& pattern);
    Instruction fused_multiply(Value v);
    std::optional<Reg> select_comparison(Value v, Reg under, bool inverted);
    std::optional<Reg> select_ternary(Value v);
    Reg select_logic(Value v, const Pattern& pattern);
    Reg select_product(const Inst& inst, M m);
    Reg select_dot(const Inst& inst, Reg addend);
    std::optional<Reg> select_masked(Reg mask, Value taken, Value other);
    Reg select_sum(Value v, const Pattern& pattern);
    Reg select_blend(const Inst& inst);
    Reg select_vector(Value v);

    // select_narrow.cpp
    struct Bytes;
    Bytes find_bytes(Value v, unsigned depth) const;
    std::optional<Reg> select_bytes(Value v);
    std::optional<Reg> select_halves(const Inst& inst);
    std::optional<Reg> select_narrow(Value v);

    // select_lanes.cpp
    Reg splat_mask(Value condition);
    Reg select_splat(const Inst& inst);
    Reg permuted(Reg source, const Lanes& table);
    std::optional<Reg> shuffle_whole_quads(Reg x, Reg y, const Lanes& table);
    std::optional<Reg> shuffle_in_halves(Reg x, Reg y, const Lanes& table);
    Reg shuffle_on_avx2(Reg x, Reg y, const Lanes& table);
    std::optional<Reg> shuffle_in_quads(Reg x, Reg y, const Lanes& table);
    Reg select_insert(const Inst& inst);
    Reg select_half(const Inst& inst);
    Reg select_join(const Inst& inst);
    Reg select_lanes(Value v);

    const bool avx512_;
    const unsigned width_;
    const bool vnni_ = avx512_ && __builtin_cpu_supports("avx512vnni") != 0;
};

}  // namespace heddle::x86
