// Chooses where each variable is kept, other than those that a launch binds.
#include <algorithm>

#include "frontend/spirv/groups.h"
#include "frontend/spirv/translator.h"
#include "lang/value.h"

namespace heddle::spirv {
namespace {

constexpr uint32_t max_table_bytes = 1U << 24;

Value narrow_built_in(Builder& b, spv::BuiltIn built_in, unsigned axis) {
    using enum spv::BuiltIn;
    switch (built_in) {
    case GlobalInvocationId: return b.id(Op::global_id, axis);
    case LocalInvocationId: return b.id(Op::local_id, axis);
    case WorkgroupId: return b.id(Op::group_id, axis);
    case NumWorkgroups: return b.id(Op::group_count, axis);
    case EnqueuedWorkgroupSize:
    case WorkgroupSize: return b.i32(b.program().group_size[axis]);
    case GlobalSize: return b.op_imm(Op::mul, b.id(Op::group_count, axis), b.program().group_size[axis]);
    case LocalInvocationIndex: return b.id(Op::local_index);
    case DeviceIndex: return b.i32(0);
    default: unsupported("the built-in " + name_of(built_in));
    }
}

// The launch is one part of a grid that the enqueued size does not divide: along this axis, its whole groups or its
// last.
Value uneven_built_in(Builder& b, spv::BuiltIn built_in, unsigned axis, uint32_t enqueued, MemoryId constants) {
    using enum spv::BuiltIn;
    const uint32_t size = b.program().group_size[axis], at = offsetof(GridConstants, items) + (axis * sizeof(uint32_t));
    const lang::UInt items(b, b.load(Type::i32, {.memory = constants, .offset = at}));
    const lang::UInt first = size == enqueued ? lang::UInt(b, b.i32(0)) : (items / enqueued) * enqueued;
    switch (built_in) {
    case GlobalInvocationId: return b.op(Op::add, b.id(Op::global_id, axis), first.value);
    case WorkgroupId: return size == enqueued ? b.id(Op::group_id, axis) : (items / enqueued).value;
    case NumWorkgroups: return ((items + (enqueued - 1)) / enqueued).value;
    case EnqueuedWorkgroupSize: return b.i32(enqueued);
    case GlobalSize: return items.value;
    default: return narrow_built_in(b, built_in, axis);
    }
}

}  // namespace

// Only OpenCL has an offset, and ids of 64 bits.
Value Translator::built_in_value(spv::BuiltIn built_in, unsigned axis) {
    using enum spv::BuiltIn;
    const bool is_uneven = kernel_ != nullptr && kernel_->enqueued_size != Extent{};
    if (is_uneven && built_in == NumEnqueuedSubgroups) {
        const auto [x, y, z] = kernel_->enqueued_size;
        return b.i32(((x * y * z) + options_.subgroup_size - 1) / options_.subgroup_size);
    }
    if (const Value value = subgroup_built_in(*this, built_in, axis)) return value;
    if (kernel_ == nullptr) return narrow_built_in(b, built_in, axis);
    const auto narrow = [&](spv::BuiltIn of, unsigned on) {
        return is_uneven ? uneven_built_in(b, of, on, kernel_->enqueued_size[on], constants_)
                         : narrow_built_in(b, of, on);
    };
    const auto wide = [&](spv::BuiltIn of, unsigned on) { return b.convert(Op::zext, Type::i64, narrow(of, on)); };
    const auto offset = [&] {
        if (!kernel_->global_offset) return b.constant(Type::i64, 0);
        return b.load(Type::i64, {.memory = constants_, .offset = axis * uint32_t{sizeof(uint64_t)}});
    };
    switch (built_in) {
    case WorkDim: return b.load(Type::i32, {.memory = constants_, .offset = offsetof(GridConstants, dimensions)});
    case GlobalOffset: return offset();
    case GlobalInvocationId: {
        const Value id = wide(built_in, axis);
        return b.op(Op::add, id, offset());
    }
    case GlobalLinearId: {
        Value id = b.constant(Type::i64, 0);
        for (unsigned on = 3; on-- > 0;) {
            const Value rows = b.op(Op::mul, id, wide(GlobalSize, on));
            id = b.op(Op::add, rows, wide(GlobalInvocationId, on));
        }
        return id;
    }
    default: return narrow(built_in, axis);
    }
}

// OpenCL C may ask for any axis, and its translator passes that on as a component. Gives 0 for any other vector.
Value Translator::beyond_last_axis(Id vector) {
    using enum spv::BuiltIn;
    const Instruction load = kernel_ != nullptr ? binary_.definition(vector) : Instruction{};
    if (load.op != spv::Op::OpLoad || !binary_.decorations(load[0]).has(Decorations::built_in)) return 0;
    const auto built_in = static_cast<spv::BuiltIn>(binary_.decorations(load[0])[Decorations::built_in]);
    const bool counts = built_in == GlobalSize || built_in == NumWorkgroups || built_in == WorkgroupSize ||
                        built_in == EnqueuedWorkgroupSize;
    return b.constant(result_type(load).only, counts ? 1 : 0);
}

const DataType& Translator::pointee(Id pointer_type) const {
    check(types_[pointer_type].kind == DataType::pointer, "a pointer's type is no pointer");
    const DataType& type = types_[types_[pointer_type].pointee];
    types_.require_data(type);
    return type;
}

Pointer Translator::new_variables(const DataType& type, Values initial) {
    const std::span<Value> cells = room(initial.size());
    std::ranges::transform(initial, cells.begin(), [&](Value v) { return b.var(v); });
    return {.type = &type, .storage = Pointer::variables, .cells = cells.data()};
}

void Translator::allocate(MemoryId memory, uint32_t bytes) {
    const auto take = [&](uint64_t& taken, uint32_t limit, const char* what) {
        if ((taken += bytes) > limit) past_limit(what, limit);
    };
    Memory& given = b.memory(memory);
    if (given.space == Space::shared) take(shared_bytes_, limits::shared_bytes, "the size of shared memory in bytes");
    if (given.space == Space::private_)
        take(private_bytes_, limits::private_bytes, "the size of private arrays in bytes");
    if (given.space == Space::table) {
        take(table_bytes_, max_table_bytes, "the size of constant arrays in bytes");
        given.data.resize(bytes);
    }
    given.size = bytes;
}

Pointer Translator::new_memory(Space space, const DataType& type) {
    const MemoryId memory = b.add_memory({.space = space});
    allocate(memory, type.natural_size);
    return {.type = &type, .storage = Pointer::natural, .memory = memory};
}

MemoryId Translator::name_after(Id variable, MemoryId memory) {
    constexpr size_t longest = 64;
    b.memory(memory).name = binary_.decorations(variable).name.substr(0, longest);
    return memory;
}

// Without recursion, all the calls of a function can share one memory.
const Pointer& Translator::private_memory(const Pointer*& cache, const DataType& type) {
    if (cache == nullptr) cache = arena_.keep(new_memory(Space::private_, type));
    return *cache;
}

Pointer Translator::place_local(Id id, const DataType& type, Id initialiser) {
    const Usage& usage = analysis_.usage(id);
    const bool in_memory = usage.indexed || type.is_large();
    // A read before the only store is undefined, so it may as well see what is stored.
    const Id constant = initialiser != 0 ? initialiser : usage.constant;
    if (in_memory && !usage.written && (usage.constant == 0 || usage.constant == constant)) {
        if (constant == 0) return {.type = &type};
        const bool is_literal =
            binary_.is_constant(constant) && binary_.definition(constant).op != spv::Op::OpSpecConstantOp;
        if (is_literal && entries_[constant].object.type == &type) return table(constant);
    }
    const Pointer at =
        in_memory ? private_memory(entries_[id].home, type) : new_variables(type, leaves_of(type, false));
    if (in_memory) name_after(id, at.memory);
    if (initialiser != 0) store(at, operand(initialiser));
    return at;
}

Pointer Translator::place_built_in(Id id, const DataType& type) {
    const Decorations& decorations = binary_.decorations(id);
    if (!decorations.has(Decorations::built_in)) unsupported("an input that is not a built-in");
    const auto built_in = static_cast<spv::BuiltIn>(decorations[Decorations::built_in]);
    const std::span<Value> axes = room(4);
    const bool is_wide = kernel_ != nullptr && type.only == Type::i64;
    check((type.only == Type::i32 || is_wide) && type.scalars <= (is_lane_mask(built_in) ? 4 : 3),
          "a built-in has the wrong type");
    for (unsigned axis = 0; axis < type.scalars; ++axis) {
        axes[axis] = b.convert(is_wide ? Op::zext : Op::trunc, type.only, built_in_value(built_in, axis));
    }
    if (!analysis_.usage(id).indexed) return {.type = &type, .storage = Pointer::values, .cells = axes.data()};
    const Pointer at = new_memory(Space::private_, type);
    store(at, axes.first(type.scalars));
    return at;
}

Pointer Translator::place_shared(Id id, const DataType& type, Id initialiser) {
    const Pointer at = new_memory(Space::shared, type);
    name_after(id, at.memory);
    if (initialiser != 0) {
        b.begin_if(b.op_imm(Op::eq, b.id(Op::local_index), 0));
        store(at, operand(initialiser));
        b.end();
        b.barrier();
    }
    return at;
}

void Translator::declare_variable(const Instruction& inst) {
    const DataType& type = pointee(inst.type);
    const Id initialiser = inst.size() > 1 ? inst[1] : 0;
    using enum spv::StorageClass;
    const auto storage = inst.as<spv::StorageClass>(0);
    check((storage == Function) == !calls_.empty(), "a variable's storage class does not fit its scope");
    switch (storage) {
    case Function:
    case Private: return define_pointer(inst, place_local(inst.result, type, initialiser));
    case Input: return define_pointer(inst, place_built_in(inst.result, type));
    case Workgroup: return define_pointer(inst, place_shared(inst.result, type, initialiser));
    default: unsupported("the storage class " + name_of(storage));
    }
}

}  // namespace heddle::spirv
