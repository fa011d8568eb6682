// Scalar replacement of aggregates: a private array becomes one variable for each element.
#include <algorithm>

#include "opt/passes.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

constexpr uint32_t most_elements = 1024;

// For each memory, the width of all its accesses, or 0 if it cannot be split.
std::vector<uint8_t> find_element_widths(const Program& p) {
    constexpr uint8_t unsplittable = 255;
    std::vector<uint8_t> widths(p.memories.size());
    for (const Inst& inst : p.insts) {
        if (!is_access(inst.op) || p.memories[inst.memory].space != Space::private_) continue;
        uint8_t& width = widths[inst.memory];
        const bool plain = !is_atomic(inst.op) && p.is_constant(inst.args[0]) && p.is_true(inst.args[1]);
        const bool small = p.memories[inst.memory].size / inst.bytes <= most_elements;
        width = plain && small && (width == 0 || width == inst.bytes) ? inst.bytes : unsplittable;
    }
    std::ranges::replace(widths, unsplittable, 0);
    return widths;
}

class ArraySplitter final : public Rewriter {
public:
    ArraySplitter(const Program& source, const std::vector<uint8_t>& widths) : Rewriter(source), vars_(widths.size()) {
        for (size_t i = 0; i < widths.size(); ++i) {
            if (widths[i] != 0) vars_[i].resize((in.memories[i].size / widths[i]) + 1);
        }
        for (Value v = 1; v < in.size(); ++v) {
            Value* var = is_split(v) ? element(in[v]) : nullptr;
            if (var != nullptr && *var == 0) *var = b.var(b.constant(held_type(in[v]), 0));
        }
    }

private:
    bool is_split(Value v) const { return is_access(in[v].op) && !vars_[in[v].memory].empty(); }

    Type held_type(const Inst& access) const { return access.op == Op::load ? access.type : in[access.args[2]].type; }

    // Null if the access is out of bounds.
    Value* element(const Inst& access) {
        const uint64_t offset = (in[access.args[0]].imm * access.scale()) + access.offset();
        if (offset + access.bytes > in.memories[access.memory].size) return nullptr;
        return &vars_[access.memory][offset / access.bytes];
    }

    void visit(Value v) override {
        if (!is_split(v)) return copy(v);
        const Inst& access = in[v];
        const Value* var = element(access);
        if (access.op == Op::load) {
            map[v] = var != nullptr ? b.convert(Op::bitcast, access.type, b.get(*var)) : b.constant(access.type, 0);
        } else if (var != nullptr) {
            b.set(*var, b.convert(Op::bitcast, b.type(*var), map[access.args[2]]));
        }
    }

    std::vector<std::vector<Value>> vars_;
};

}  // namespace

bool split_arrays(Program& p) {
    const std::vector<uint8_t> widths = find_element_widths(p);
    if (std::ranges::all_of(widths, [](uint8_t width) { return width == 0; })) return false;
    p = ArraySplitter(p, widths).run();
    return true;
}

}  // namespace heddle
