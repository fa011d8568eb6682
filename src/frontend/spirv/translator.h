// Translates one entry point. The comments among its members say which file has which part.
#pragma once
#include <optional>

#include "frontend/spirv/analysis.h"
#include "frontend/spirv/kernels.h"
#include "frontend/spirv/types.h"
#include "opt/addresses.h"

namespace heddle::spirv {

// Where data is. Calls are inlined, so all of this but `index` and `descriptor` is known while translating.
struct Pointer {
    enum Storage : uint8_t {
        nowhere,    // reads zero
        values,     // `cells` holds its scalars, which never change
        variables,  // `cells` holds a var for each scalar
        natural,    // a memory, in the natural layout
        decorated,  // a memory, laid out by decorations
    };

    const DataType* type = nullptr;
    Storage storage = nowhere;
    uint8_t flags = 0;
    MemoryId memory = 0;
    bool row_major = false;
    bool at_descriptors = false;  // the next index picks a descriptor, and so a memory
    bool in_table = false;        // `memory` is a table of descriptors, and `descriptor` picks one
    const Value* cells = nullptr;
    Value index = 0;  // counts only if there is a scale
    uint32_t scale = 0;
    uint32_t offset = 0;       // in bytes, or in cells
    Value descriptor = 0;      // to add to `memory`; counts only if there are descriptors, or a table
    uint32_t descriptors = 0;  // to pick from
    uint32_t matrix_stride = 0;
    uint32_t component_stride = 0;  // of a column of a row-major matrix

    bool in_memory() const { return storage >= natural; }
    Address address(MemoryId in) const { return {in, scale != 0 ? index : 0, scale != 0 ? scale : 1, offset}; }
};

// The value of an id. Its scalars always have the types in type->leaves.
struct Object {
    const DataType* type = nullptr;
    Values scalars{};
    const Pointer* pointer = nullptr;  // where a pointer points, or where a large value is
};

struct EntryPoint {
    Id function = 0;
    std::string_view name;
};

// One argument of an OpenCL kernel, as it is compiled.
struct BoundArgument {
    Argument layout{};
    ArgumentSetting setting{};
    MemoryId memory = 0;  // of a pointer or an image
};

// The public members are what the files without members of their own need.
class Translator {
public:
    Translator(Binary& binary, const EntryPoint& entry_point, const ReadOptions& options);
    virtual ~Translator() = default;
    Translator(const Translator&) = delete;
    Translator& operator=(const Translator&) = delete;
    void declare_module();  // comes first
    Module run();
    const Types& types() const { return types_; }
    const Binary& binary() const { return binary_; }

    // kernel_entry.cpp: an OpenCL kernel's arguments and built-in variables.
    Module run_kernel(const KernelInfo& info, const KernelOptions& options);
    const BoundArgument& argument(Value position) const;  // that a handle names

    // kernel_memory.cpp: what OpenCL's addresses point to.
    Pointer address(Id id, const DataType* to = nullptr);  // as a pointer to this type, or to its own
    std::optional<std::string> string_at(Value address);   // if that is a known place in a constant
    Value string_number(Value address);                    // for Builder::print

    // program_variables.cpp: OpenCL's global variables outside any kernel.
    Variables make_variables();

    // translator.cpp: the values of ids, and the choice of what translates an instruction.
    Builder& builder() { return b; }
    std::span<Value> room(size_t scalars) { return arena_.array<Value>(scalars); }
    const DataType& result_type(const Instruction& inst) const { return types_[inst.type]; }
    uint8_t float_flags(const Instruction& inst) const;
    Object operand(Id id);
    Values numbers(Id id);  // of a scalar, vector or matrix
    Value number(Id id, bool (*is_wanted)(Type));
    void define(const Instruction& inst, Values scalars) { define(inst.result, {&types_[inst.type], scalars}); }
    void define(const Instruction& inst, Value scalar);
    uint64_t constant_operand(Id id);
    void read_clock(const Instruction& inst);
    // Until this is called, work-items cannot tell which of them run together.
    void use_subgroups() { b.set_subgroup_size(options_.subgroup_size); }

    // pointers.cpp
    Pointer pointer(Id id);
    void store(const Pointer& to, Values scalars);
    Values load(const Pointer& from);
    void advance(Pointer& at, Value index, uint32_t stride);

protected:
    struct Entry {
        Object object;
        const Value* spill = nullptr;       // a var for each scalar, if the value outlives its region
        const Pointer* home = nullptr;      // of a phi, or of a variable that is kept in memory
        const Pointer* snapshot = nullptr;  // of a large value, or of a constant that became a table
        Value case_condition = 0;           // of a block that starts a case
        Values held{};                      // by a variable of a handle
    };

    // A function that is being inlined.
    struct Activation {
        const Function* function = nullptr;
        Instruction call{};
        size_t first_construct = 0;
        uint32_t caller_line = 0;
        size_t step = 0;
        uint32_t resume = 0;  // the word after a call in the current step's block
        Value route = 0;      // a variable

        const Step& current() const { return function->plan.steps[step]; }
    };

    struct Construct {
        Label label{};
        Value selector = 0;
    };

    struct Resource;

    // translator.cpp
    void define(Id id, const Object& object);
    Values leaves_of(const DataType& type, bool undefined);
    virtual void translate(const Instruction& inst);
    void translate_extended(const Instruction& inst);
    void debug_print(const Instruction& inst);
    void set_line(uint32_t line) { b.set_line(line_ = line); }

    // declarations.cpp: what comes before the functions.
    void declare(const Instruction& inst);
    void declare_scalar_constant(const Instruction& inst);
    void declare_composite_constant(const Instruction& inst);
    void declare_spec_operation(const Instruction& inst);
    void declare_filled(const Instruction& inst);
    Extent group_size();
    void set_group_size(Extent size);
    const Pointer& table(Id constant);
    void fill_table(const Pointer& at, Id constant);

    // variables.cpp: where each variable is kept.
    void declare_variable(const Instruction& inst);
    Pointer place_local(Id id, const DataType& type, Id initialiser);
    Pointer place_built_in(Id id, const DataType& type);
    Pointer place_shared(Id id, const DataType& type, Id initialiser);
    MemoryId name_after(Id variable, MemoryId memory);
    Pointer new_variables(const DataType& type, Values initial);
    Pointer new_memory(Space space, const DataType& type);
    void allocate(MemoryId memory, uint32_t bytes);
    const Pointer& private_memory(const Pointer*& cache, const DataType& type);
    const DataType& pointee(Id pointer_type) const;

    // kernel_entry.cpp
    void bind_argument(const Instruction& parameter, BoundArgument& argument);
    Value bind_pointer(const Instruction& parameter, BoundArgument& argument);
    MemoryId bind_slot(const Argument& layout, Memory memory, Type element);
    Value built_in_value(spv::BuiltIn built_in, unsigned axis);
    Value beyond_last_axis(Id vector);

    // kernel_memory.cpp
    bool translate_kernel_memory(const Instruction& inst);
    bool translate_address(const Instruction& inst);
    void declare_addressed(const Instruction& variable);
    void fill_used_globals();
    uint64_t table_bits(Value constant);
    Pointer addressed(Value address, spv::StorageClass storage, const DataType& to);
    void fill_global(MemoryId memory);
    void fill_initial_value(MemoryId table, const Instruction& variable);
    bool access_handle(const Instruction& inst);
    Object passed_by_value(const Instruction& parameter, Id argument);

    // kernel_copies.cpp
    const DataType& uncast(Id pointer);
    void copy_bytes(Pointer to, Pointer from, uint32_t bytes);
    void copy_memory(const Instruction& inst);
    void copy_in_group(const Instruction& inst);

    // program_variables.cpp
    void declare_program_variable(const Instruction& variable);
    void use_every_constant();
    bool holds_variables(MemoryId memory) const { return !block_.places.empty() && memory == block_.memory; }

    // resources.cpp: buffers, push constants and the interface.
    void bind_resources(std::span<const Instruction> variables);
    Resource describe_resource(const Instruction& variable);
    void bind_aliases(std::span<const Resource> aliases);
    void bind_push_constants(const Instruction& variable);
    void list_parameters(const Pointer& at, std::string& path, int32_t slot);
    uint32_t extent(const Pointer& at);
    void array_length(const Instruction& inst);

    // pointers.cpp: access chains, loads and stores.
    void define_pointer(const Instruction& inst, Pointer to);
    void access_chain(const Instruction& inst);
    Pointer part(const Pointer& whole, uint32_t index);
    Pointer element(const Pointer& whole, Value index);
    Value narrow_index(Value index);
    Pointer accessed(const Instruction& inst, size_t operand, size_t memory_operands);
    void load_into(const Instruction& inst, const Pointer& from);
    void store(const Pointer& to, const Object& object);
    void copy(const Pointer& to, const Pointer& from);
    void note_write(MemoryId memory);
    bool is_writable(const Pointer& to) const;
    Value visible_cell(const Pointer& at, size_t i) const;

    // Calls visit(pointer) for each scalar of a value that isn't large.
    template <class Visit>
    void each_scalar(const Pointer& at, const Visit& visit) {
        if (at.type->scalars == 0) return;
        check(at.type->is_composite() || at.type->only != Type::none, "a pointer is kept in memory");
        if (!at.type->is_composite()) return visit(at);
        for (uint32_t i = 0; i < at.type->count; ++i) each_scalar(part(at, i), visit);
    }

    // Gives access(memory) for the memory that the pointer reaches, or zeros if its descriptor is out of range.
    template <class Access>
    Values on_memory(const Pointer& at, const Access& access) {
        check(!at.at_descriptors, "an array of descriptors is accessed as a whole");
        if (at.descriptors == 0) return access(at.memory);
        const Label done = b.begin_block();
        Values results;
        for (uint32_t i = 0; i < at.descriptors; ++i) {
            if (b.memory(at.memory + i).space != b.memory(at.memory).space) continue;
            b.begin_if(b.op_imm(Op::eq, at.descriptor, i));
            results = access(static_cast<MemoryId>(at.memory + i));
            b.break_to(done, results);
            b.end();
        }
        return end_with_zeros(results);
    }
    Values end_with_zeros(Values like);

    // Gives access(address), a scalar of this type or nothing, for a pointer to a scalar.
    template <class Access>
    Value on_address(const Pointer& at, MemoryId memory, Type result, const Access& access) {
        return at.in_table ? through_table(at, result, std::cref(access)) : access(at.address(memory));
    }
    Value through_table(const Pointer& at, Type result, const std::function<Value(Address)>& access);

    // variable_pointers.cpp
    void write_place(const Pointer& to, std::span<Value> place);
    Pointer pointer_at(const DataType& type, Values place);
    void step_sideways(Pointer& at, const DataType& type, Value steps);
    void compare_pointers(const Instruction& inst);

    // images.cpp
    bool translate_image(const Instruction& inst);
    Values load_descriptor(const Pointer& from);
    Pointer descriptor_of(Value handle) const;
    Values handle(Id id, size_t scalars);
    void sample_image(const Instruction& inst);
    void access_image(const Instruction& inst);
    void point_to_texel(const Instruction& inst);

    // synchronisation.cpp
    bool translate_atomic(const Instruction& inst);
    void barrier(const Instruction& inst);
    void derivative(const Instruction& inst);

    // composites.cpp
    void construct(const Instruction& inst);
    void extract(const Instruction& inst);
    void insert(const Instruction& inst);
    void shuffle(const Instruction& inst);
    void extract_dynamic(const Instruction& inst);
    void insert_dynamic(const Instruction& inst);
    void select(const Instruction& inst);
    void alias(const Instruction& inst, Object object);
    Pointer part(Pointer whole, Words indices);
    const Pointer& define_large(const Instruction& inst);

    // control_flow.cpp: follows the plans, inlining calls.
    void run_entry_point();
    void begin_call(const Function& function, const Instruction& call);
    void end_call();
    void return_from_call(Id value);
    bool run_block(const Block& block);
    void run_step(const Step& step);
    Value condition(const Step& step);
    Value case_condition(const Step& step, Value selector);

    Binary& binary_;
    const EntryPoint entry_point_;
    const ReadOptions& options_;
    Arena arena_;
    Types types_;
    Analysis analysis_;
    ById<Entry> entries_;
    Builder b;
    Interface interface_;
    uint32_t line_ = 0;

    std::vector<Instruction> variables_;  // the global ones that are used
    Instruction size_mode_;               // LocalSize or LocalSizeId
    bool is_strict_ = false;              // an execution mode asks for denormals, infinities and signed zeros
    Id size_constant_ = 0;                // decorated WorkgroupSize
    uint64_t shared_bytes_ = 0, private_bytes_ = 0, table_bytes_ = 0;
    AddressMap addresses_;
    std::vector<Pointer> descriptors_;  // that Vulkan's images and samplers were loaded from

    // Of an OpenCL kernel.
    const KernelOptions* kernel_ = nullptr;
    std::vector<BoundArgument> arguments_;
    MemoryId constants_ = 0;
    std::vector<Id> globals_;  // by memory: the variable that it is for, or 0
    struct {
        MemoryId memory = 0;
        uint32_t bytes = 0;
        uint64_t address = 0;
        std::vector<std::pair<Id, uint32_t>> places{};  // each variable, and its offset
    } block_;                                           // of the program's variables

    std::vector<Activation> calls_;
    std::vector<Construct> constructs_;
};

}  // namespace heddle::spirv
