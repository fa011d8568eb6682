// SPIR-V's own instructions inside the IR. What a GPU must get as it was written (vectors, pointers, images, scopes,
// precision) travels through the passes as a foreign operation, whose form says how to write it.
#pragma once
#include <optional>

#include "ir/builder.h"
#include "targets/spirv/output.h"

namespace heddle::spirv {

struct Slot {
    enum Kind : uint8_t {
        literal,
        id,       // of a declaration that is no value
        value,    // the next operand of the chain, which must have the type `word`
        integer,  // likewise, but either sign will do
    };

    Kind kind = literal;
    uint32_t word = 0;

    auto operator<=>(const Slot&) const = default;
};

// An instruction, less its values. OpNop stands for the declaration that its one slot names.
struct Form {
    spv::Op op = spv::Op::OpNop;
    Id type = 0;
    std::vector<Slot> slots{};
    Op carrier = Op::foreign;
    Spirv decorations{};  // as in Output

    auto operator<=>(const Form&) const = default;
};

constexpr bool is_foreign(Op op) { return op >= Op::foreign && op <= Op::foreign_effect; }

class Forms {
public:
    explicit Forms(Output& module) : output(module) {}

    const Form& operator[](const Inst& inst) const { return *by_number_[inst.imm]; }

    // Gives the IR's own operation where one means the same, and folds what makes or takes apart a composite.
    Value append(Builder& b, const Form& form, Values operands);
    Value append_unchanged(Builder& b, const Form& form, Values operands);

    Value global(Builder& b, Id id);  // a constant or variable
    Value construct(Builder& b, Id type, Values parts);
    Value extract(Builder& b, Id type, Value whole, uint32_t index);
    Value insert(Builder& b, Id type, Value whole, uint32_t index, Value part);

    Output& output;

private:
    // A part of a composite of this type or, if the type is 0, the value itself.
    struct Part {
        Value whole = 0;
        Id type = 0;
        uint32_t index = 0;
    };

    Value translate(Builder& b, const Form& form, Values operands);

    // fold_composites.cpp
    const Form* form_of(const Builder& b, Value v, spv::Op op) const;
    std::vector<Value> known_parts(Builder& b, Value whole, Id type);
    Value constant_part(Builder& b, const Part& part);
    std::optional<Part> source_of(const Builder& b, const Part& part) const;
    Value fold_extract(Builder& b, const Form& form, Value whole);
    Value fold_insert(Builder& b, const Form& form, Values operands);
    Value fold_construct(Builder& b, const Form& form, Values parts);
    Value fold_to_constant(Builder& b, Id type, Values parts);
    Value fold_to_shuffle(Builder& b, const Form& form, Values parts);
    Value fold_shuffle(Builder& b, const Form& form, Values operands);

    std::map<Form, uint32_t> numbers_;
    std::vector<const Form*> by_number_;
};

// Appends each foreign operation again, now that its operands are known.
void fold_foreign(Program& p, Forms& forms);

}  // namespace heddle::spirv
