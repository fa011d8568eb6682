// A kernel that is checked, prints or has images. It runs as a plain one, to which the runtime binds buffers of its
// own: the findings, the print buffer, and the layouts of the images. Formats and samplers are compiled in, so each set
// of them has its variant.
#pragma once
#include <mutex>

#include "opt/lower_images.h"
#include "opt/lower_print.h"
#include "runtime/findings.h"
#include "runtime/kernel.h"

namespace heddle {

// Any number of threads may use it at once.
class BoundKernel {
public:
    static bool is_needed_for(const Program& p, const CompileOptions& options) {
        return options.checking != Checking::off || p.uses(Op::print) || has_images(p);
    }

    // The interface must outlive it.
    BoundKernel(const Interface& interface, Program program, CompileOptions options);

    // The launch has a buffer for each of the program's slots.
    void launch(Launch launch);

    std::shared_ptr<const Kernel> latest() const;  // null until there is a variant

private:
    struct Variant {
        ImageKey key;
        std::shared_ptr<const Kernel> kernel;  // a launch keeps it alive, should it be evicted
    };

    ImageKey describe_images(const Launch& launch, std::vector<uint32_t>& records) const;
    std::shared_ptr<const Kernel> variant_for(ImageKey key);

    const std::string name_;
    CompileOptions options_;
    Program program_;
    Reporter reporter_;
    const PrintTable prints_;

    mutable std::mutex mutex_;
    std::vector<Variant> variants_;  // the most recently used first
};

}  // namespace heddle
