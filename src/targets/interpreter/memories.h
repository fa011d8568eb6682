// The interpreter's view of memory, with every access checked.
#pragma once
#include <cstdlib>
#include <memory>
#include <vector>

#include "ir/launch.h"

namespace heddle {

// The memories of one launch, with room for the shared and private ones of one group at a time.
class Memories {
public:
    Memories(const Program& program, const Launch& launch);

    uint32_t size(MemoryId memory) const { return views_[memory].size; }

    // Does a load, store or atomic for one work-item, and gives its value.
    uint64_t access(const Inst& inst, uint32_t item, uint64_t index, uint64_t value, uint64_t expected) const;

private:
    struct View {
        std::byte* data = nullptr;
        uint32_t size = 0;
        uint32_t item_stride = 0;
        bool raw = false;
    };

    std::byte* locate(const Inst& inst, uint32_t item, uint64_t index) const;

    std::vector<View> views_;
    std::vector<std::byte> constants_;
    std::unique_ptr<std::byte, decltype(&std::free)> scratch_{nullptr, &std::free};
};

}  // namespace heddle
