#include "targets/spirv/bind.h"

#include <algorithm>
#include <utility>

#include "ir/error.h"
#include "opt/rewriter.h"
#include "targets/spirv/memories.h"

namespace heddle::spirv {
namespace {

using enum spv::Op;
using lang::UInt;

constexpr uint32_t merged_group_items = 64;  // a whole number of subgroups on every desktop GPU

bool crosses_lanes(const Inst& inst) { return is_subgroup_operation(inst.op) || inst.op == Op::quad_swap; }

class Binder final : public Rewriter {
public:
    Binder(const Program& source, Forms& forms, DeviceLayout& layout, bool device_fuses)
        : Rewriter(source), s(b, forms), layout_(layout), memories_(source, s, layout), device_fuses_(device_fuses) {}

    Program bind() {
        map_constants();
        find_ids();
        const bool is_merged = layout_.groups_merged > 1;
        b.begin_if(is_merged ? (s.uint(group_[0]) < memories_.block_word(0)).value : b.boolean(true));
        visit_program();
        b.end();
        declare_entry_point();
        return b.finish();
    }

private:
    Value built_in(spv::BuiltIn which, Id type) {
        const Id pointer = s.pointer(spv::StorageClass::Input, type);
        const Id variable = s.out.declare_new(OpVariable, pointer, {word(spv::StorageClass::Input)});
        s.out.add(OpDecorate, {variable, word(spv::Decoration::BuiltIn), word(which)});
        inputs_.push_back(variable);
        return s.pure(OpLoad, type, {{s.forms.global(b, variable), pointer}});
    }

    void find_ids() {
        const Id triple = s.vector(Type::i32, 3);
        const Value groups = built_in(spv::BuiltIn::WorkgroupId, triple);
        index_ = built_in(spv::BuiltIn::LocalInvocationIndex, s.type(Type::i32));
        for (unsigned axis = 0; axis < 3; ++axis)
            group_[axis] = (s.uint(s.forms.extract(b, triple, groups, axis)) + memories_.first_group(axis)).value;
        if (layout_.groups_merged > 1)
            group_[0] = ((s.uint(group_[0]) * layout_.groups_merged) + s.uint(std::exchange(index_, b.i32(0)))).value;
        if (layout_.subgroup_size > 1) {
            s.out.require(spv::Capability::GroupNonUniform);
            lane_ = built_in(spv::BuiltIn::SubgroupLocalInvocationId, s.type(Type::i32));
        }
    }

    UInt local_id(unsigned axis) {
        UInt id = s.uint(index_);
        for (unsigned i = 0; i < axis; ++i) id = id / in.group_size[i];
        return id % in.group_size[axis];
    }

    void declare_entry_point() {
        layout_.function = s.out.new_id();
        Spirv entry{word(spv::ExecutionModel::GLCompute), layout_.function};
        append_text(entry, "main");
        entry.insert(entry.end(), inputs_.begin(), inputs_.end());
        s.out.add(OpEntryPoint, entry);
        s.out.add(OpMemoryModel, {word(spv::AddressingModel::Logical), word(spv::MemoryModel::GLSL450)});
        s.out.add(OpExecutionMode, {layout_.function, word(spv::ExecutionMode::LocalSize), layout_.group_items, 1, 1});
    }

    void synchronise(Op op) {
        using enum spv::MemorySemanticsMask;
        using enum spv::Scope;
        const Value order = s.constant(AcquireRelease | UniformMemory | WorkgroupMemory);
        if (op == Op::barrier) {
            s.effect(OpControlBarrier, 0, {s.constant(Workgroup), s.constant(Workgroup), order});
        } else if (layout_.subgroup_size > 1) {
            s.effect(OpControlBarrier, 0, {s.constant(Subgroup), s.constant(Device), order});
        } else {
            s.effect(OpMemoryBarrier, 0, {s.constant(Device), order});
        }
    }

    // lavapipe folds x * 0, x / 0 and x + 0 whatever the decorations say, so it must not see the zero.
    Value lower_strict(Inst inst) {
        for (Value& operand : inst.args) {
            if (!b.program().is_constant(operand, 0)) continue;
            operand =
                b.convert(Op::bitcast, inst.type, memories_.block_word(zero_word).resize(bit_width(inst.type)).value);
        }
        return inst.op == Op::fma && !device_fuses_ ? emulate_fma(b, inst) : b.append(inst);
    }

    Value lower(const Inst& inst) {
        switch (inst.op) {
        case Op::local_index: return index_;
        case Op::local_id: return local_id(inst.low()).value;
        case Op::group_id: return group_[inst.low()];
        case Op::global_id:
            return ((s.uint(group_[inst.low()]) * in.group_size[inst.low()]) + local_id(inst.low())).value;
        case Op::group_count: return memories_.block_word(inst.low()).value;
        case Op::buffer_size: return memories_.size(inst.low()).value;
        case Op::clock: throw Error("a kernel on a device cannot read the clock");
        default: break;
        }
        if (inst.op >= Op::fadd && inst.op <= Op::fma && (inst.flags & flag::relaxed) == 0) return lower_strict(inst);
        if (is_image_operation(inst.op)) throw Error("a kernel that Heddle launches on a device cannot use images");
        if (!crosses_lanes(inst)) return lower_arithmetic(s, inst);
        if (layout_.subgroup_size > 1) return lower_subgroup_operation(s, inst, s.uint(lane_));
        return inst.op == Op::ballot ? b.select(inst.args[0], b.i32(1), b.i32(0)) : inst.args[0];
    }

    void visit(Value v) override {
        const Op op = in[v].op;
        if (op == Op::barrier || op == Op::fence) return synchronise(op);
        if (info(op).imm == Imm::structure) return copy(v);
        const Inst inst = mapped(v);
        map[v] = is_access(op) ? memories_.access(inst) : lower(inst);
        if (map[v] == 0 && !is_access(op)) copy(v);
    }

    Instructions s;
    DeviceLayout& layout_;
    Memories memories_;
    const bool device_fuses_;
    Spirv inputs_;
    std::array<Value, 3> group_{};
    Value index_ = 0, lane_ = 0;
};

}  // namespace

DeviceLayout bind_interface(Program& p, Forms& forms, bool device_fuses) {
    DeviceLayout layout;
    layout.group_items = p.group_items();
    if (layout.group_items == 1) {
        const auto shares = [&](const Inst& inst) { return crosses_lanes(inst) || p.accesses(inst, Space::shared); };
        if (std::ranges::none_of(p.insts, shares)) layout.group_items = layout.groups_merged = merged_group_items;
    }
    if (std::ranges::any_of(p.insts, crosses_lanes))
        layout.subgroup_size = std::max(p.subgroup_size, p.uses(Op::quad_swap) ? 4U : 1U);
    forms.output.require(spv::Capability::Shader);
    p = Binder(p, forms, layout, device_fuses).bind();
    return layout;
}

}  // namespace heddle::spirv
