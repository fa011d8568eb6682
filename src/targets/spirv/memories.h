// The IR's memories as SPIR-V variables, and its accesses as checked ones to their elements.
#pragma once
#include "targets/spirv/bind.h"
#include "targets/spirv/instructions.h"

namespace heddle::spirv {

class Memories {
public:
    Memories(const Program& source, Instructions& instructions, DeviceLayout& layout);

    lang::UInt block_word(uint32_t index);
    lang::UInt first_group(unsigned axis);
    lang::UInt size(MemoryId memory);  // in bytes
    Value access(const Inst& inst);

private:
    // A variable that is an array of unsigned integers, or a block that holds one.
    struct Array {
        Id variable = 0;
        spv::StorageClass storage{};
        Id element = 0;
        uint32_t bytes = 4;  // of an element
        uint32_t first = 0;  // element
    };

    Array declare(spv::StorageClass storage, uint32_t bytes, uint32_t length);
    Array buffer(uint32_t slot, uint32_t bytes);
    Array array_for(MemoryId memory, uint32_t bytes);
    Operand point(const Array& array, lang::UInt index);
    lang::UInt load(const Array& array, lang::UInt index, Op carrier);
    lang::UInt atomic(spv::Op op, const Array& array, lang::UInt index, const std::vector<Operand>& values);
    lang::UInt shift(spv::Op op, lang::UInt x, lang::UInt count);

    lang::UInt index_of(const Inst& inst, lang::UInt index, uint32_t offset, uint32_t unit);
    Value read(const Inst& inst, lang::UInt index, uint32_t piece);
    void write(const Inst& inst, uint32_t piece);
    Value update(const Inst& inst);

    const Program& in_;
    Instructions& s;
    Builder& b;
    DeviceLayout& layout_;
    const bool is_coherent_;
    std::vector<Array> arrays_;                               // by memory, for all but buffers
    std::map<std::pair<uint32_t, uint32_t>, Array> buffers_;  // by slot and width
    Array push_;
};

}  // namespace heddle::spirv
