// Writes the instructions of a function that are not control flow, and gives each value its type in SPIR-V.
#pragma once
#include <set>

#include "targets/spirv/forms.h"

namespace heddle::spirv {

// The IR's integers have no sign and SPIR-V's do, so a value takes the type that its uses want, and is cast for others.
class ValueWriter {
public:
    ValueWriter(const Program& program, Forms& forms, Id file);

    bool is_live(Value v) const { return live_[v] != 0; }
    // Whether it becomes an instruction at its place.
    bool is_written(Value v) const;
    Id type_of(Value v) const { return types_[v]; }
    void name(Value v, Id id) { ids_[v] = id; }
    Id id_of(Value v, Id type);  // may write a cast

    struct Condition {
        Id id;
        bool negated;
    };
    Condition condition(Value if_);

    // A select that SPIR-V of this version lacks, for which the caller writes a branch.
    bool needs_branch(Value v) const;
    void write(Value v);

    Id emit(spv::Op op, Id type, const Spirv& operands);  // has a result if it has a type
    void start_block(Id label);
    // What was written between the two is not used after.
    void open_region();
    void close_region();

    Spirv code;
    Spirv variables;

private:
    struct Cast {
        Id id = 0;
        uint32_t region = 0;
    };

    void choose_types();
    void demand(Value v, Id type);
    std::vector<Value> alike_operands(Value v) const;
    Id natural_type(Value v);
    Id id_of(Value v) { return id_of(v, natural_type(v)); }
    Id declared(Id id);
    Id write_foreign(Value v);
    Id write_select(Value v);
    Id write_native(Value v);
    Id write_equivalent(Value v);

    const Program& p_;
    Forms& forms_;
    Output& out_;
    const Id file_;
    const std::vector<uint8_t> live_;
    std::vector<bool> is_read_;  // by something other than an `if`
    std::vector<Id> types_, ids_;
    std::vector<Cast> casts_;
    std::set<Id> locals_;
    std::vector<uint32_t> open_regions_{0};
    std::vector<bool> is_open_{true};
    uint32_t line_ = 0;
};

}  // namespace heddle::spirv
