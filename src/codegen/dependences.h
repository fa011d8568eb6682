// Which instructions of a block must come before which. They are numbered from the block's first.
#pragma once
#include <span>
#include <vector>

#include "codegen/machine.h"

namespace heddle::codegen {

class Dependences {
public:
    explicit Dependences(const Function& f) : f_(f), defined_at_(f.virtuals.size(), ~0U) {}

    void connect(const Block& block);  // all but its terminator

    std::span<const uint32_t> before(uint32_t i) const { return run(before_, before_starts_, i); }
    std::span<const uint32_t> after(uint32_t i) const { return run(after_, after_starts_, i); }

    // An order in which each result is finished before the next is begun.
    std::vector<uint32_t> depth_first() const;

private:
    static std::span<const uint32_t> run(const std::vector<uint32_t>& all, const std::vector<uint32_t>& starts,
                                         uint32_t i) {
        return {all.data() + starts[i], all.data() + starts[i + 1]};
    }

    const Function& f_;
    std::vector<uint32_t> defined_at_;
    std::vector<uint32_t> before_, before_starts_, after_, after_starts_, reads_;
};

}  // namespace heddle::codegen
