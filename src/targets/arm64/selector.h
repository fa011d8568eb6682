// Instruction selection for AArch64. A scalar float is held in the first lane of a vector register, and a scalar bool
// is 0 or 1.
#pragma once
#include <optional>

#include "codegen/selector.h"
#include "targets/arm64/patterns.h"

namespace heddle::arm64 {

using codegen::File;
using codegen::Instruction;
using codegen::Reg;
namespace slot = codegen::slot;

class Selector final : public codegen::Selector {
public:
    explicit Selector(const Program& program);

private:
    // An index register, and what an address or a sum does to it.
    struct Index {
        Reg reg = 0;
        uint8_t scale = 1;
        bool is_word = false;
    };
    // One lane of a vector register.
    struct Element {
        Reg reg = 0;
        uint8_t lane = 0;
    };

    // select.cpp: what the others build on, and memory
    File file_for(Type type) const override;
    Lanes pool_entry(const Inst& inst) const override;
    Reg select(Value v) override;
    static Instruction make(M m, unsigned bytes, Reg first = 0, Reg second = 0, Reg third = 0, int32_t immediate = 0);
    Reg vector(M m, unsigned bytes, Reg first, Reg second = 0, Reg third = 0, int32_t immediate = 0) {
        return emit(make(m, bytes, first, second, third, immediate), File::vector);
    }
    Index index_of(Value v, uint32_t scale);
    Reg shared_sum(Reg base, Index index, int32_t number);
    void set_address(Instruction& instruction, Value access, Index index, int32_t displacement);
    Instruction access(M m, unsigned bytes, Value v);
    static bool moves_fields(const Inst& access, Type type);
    Instruction access_fields(M m, Value v);
    void write_fields(Value v);
    bool read_neighbours(Value v);
    Reg select_read(Value v);
    Reg select_gather(Value v);
    void select_write(Value v);
    Reg select_effect(Value v);

    // select_scalar.cpp
    Instruction select_branch(Value condition) override;
    Reg scalar(M m, Type type, Reg first, Reg second = 0, int32_t immediate = 0);
    void set_comparison(Instruction& instruction, Op op, Value left, Value right);
    void set_mask_test(Instruction& instruction, Value mask);
    void set_condition(Instruction& instruction, Value condition, bool defines = false);
    Reg select_sum(const Inst& inst);
    Reg select_bitwise(M m, const Inst& inst);
    Reg select_shift(M m, const Inst& inst);
    Reg select_high_product(const Inst& inst);
    Reg select_choice(const Inst& inst);
    Reg select_scalar(Value v);

    // select_vector.cpp
    Reg floating(M m, Type type, Reg first, Reg second = 0);
    std::optional<Element> factor_element(Value v);
    Reg select_multiply(const Inst& inst);
    bool is_quiet(Value v) const;
    Reg select_extremum(const Inst& inst);
    Reg select_estimate(const Inst& inst);
    Reg select_conversion(const Inst& inst);
    std::optional<int32_t> absorbed_shift(Value v, Op op) const;
    Reg select_bit_field(const Inst& inst);
    Reg select_float_order(const Inst& inst, M m);
    Reg select_logic(Value v, M m);
    Reg select_vector_sum(const Inst& inst, M m);
    Reg select_product(const Inst& inst, M m);
    Reg select_vector_shift(const Inst& inst, const Pattern& pattern);
    Reg blend(Reg mask, Reg taken, Reg other);
    Reg select_blend(const Inst& inst);
    Reg select_vector(Value v);

    // select_lanes.cpp
    Element element_of(Value scalar);
    Element lane_of(Value v, unsigned lane);
    Reg lowest(Value v);
    Reg splat_mask(Value condition);
    Reg select_splat(const Inst& inst);
    Reg insert(Reg into, unsigned lane, Element from, unsigned bytes);
    Reg byte_table(unsigned rotation, const Lanes& table = {0, 1, 2, 3}, uint32_t first = 0);
    std::optional<Reg> shuffle_at_once(Reg x, Reg y, const Lanes& table);
    Reg select_shuffle(Value x, Value y, const Lanes& table);
    Reg select_permute(const Inst& inst);
    Reg widened(M lower, M upper, Value v);
    Reg select_lanes(Value v);

    struct Sum {
        Instruction instruction;
        size_t block;
    };
    std::vector<Sum> sums_;          // the addresses that were computed lately
    std::vector<Element> elements_;  // of each float that was read with its neighbours
    std::vector<bool> needs_lanes_;  // of each value: something other than a multiplication uses it
};

}  // namespace heddle::arm64
