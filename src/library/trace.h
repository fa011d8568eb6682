// The kernel, function or coroutine that a thread is building.
//
// Every C++ Value is a variable, but most are never assigned across control flow. So each is just an SSA value until it
// is read in a loop, or assigned in a construct, that it was made outside of. Only then does it get an IR variable,
// whose declaration place_variables later moves to where it belongs.
#pragma once
#include <string>
#include <vector>

#include "heddle/code.h"
#include "heddle/detail/trace.h"
#include "lang/value.h"
#include "library/passes.h"
#include "library/scalars.h"

namespace heddle::detail {

// A parameter, as a launch or a call sees it.
struct Input {
    enum class Kind : uint8_t { scalar, bytes, buffer };

    std::string name;
    Kind kind = Kind::scalar;
    Scalar type = Scalar::none;
    bool written = false;
    uint32_t slot = 0;
    uint32_t offset = 0, bytes = 0;  // in the constants. A buffer has some there if it is a Buffer2D.
    uint32_t element_bytes = 0;      // of a Buffer2D
};

struct Typed : lang::Handle {
    Scalar scalar = Scalar::none;

    bool is_signed() const { return describe(scalar).is_signed; }
};

// For an operation that is one instruction, on values like x.
Op instruction_for(Operation operation, const Typed& x);

// What a lambda came to.
struct Recording {
    Program program;
    std::vector<Input> inputs;
    std::optional<uint32_t> count_offset;  // in the constants, if the kernel needs the launch's count of work-items
    std::vector<std::unique_ptr<HostFunction>> host_functions;  // the program holds their addresses
    FrameLayout frame;
};

class Trace {
public:
    enum class Kind : uint8_t { kernel, function, coroutine };

    // If `parameters` has a value, `body` must declare that many.
    static Recording record(Kind kind, const Options& options, Scalar result, Callback body,
                            std::optional<size_t> parameters);
    static Trace& current();
    static void abandon() noexcept;

    // trace.cpp: variables and control flow
    Handle make(Scalar scalar, Value value);
    Handle make(Scalar scalar, lang::Handle value) { return make(scalar, value.value); }
    Typed read(Handle handle);
    Scalar scalar_of(Handle handle) { return find(handle).scalar; }
    void assign(Handle variable, Handle value);
    void begin_if(Handle condition, Where where);
    void begin_else();
    void begin_loop(Where where);
    void begin_body(Handle condition);
    void end();
    void jump(Jump kind, Handle value);
    Scalar result_type(Jump kind) const;
    void require_kernel(std::string_view what) const;

    // trace_memory.cpp: memories, parameters and host calls
    Handle declare_array(Storage storage, size_t count, size_t element_bytes, const void* data);
    Handle declare_buffer(std::string_view name, Scalar contents, bool is_const);
    Place declare_shape(uint32_t element_bytes);
    Place declare_uniform(std::string_view name, Scalar type, uint32_t bytes);
    Value size_in_bytes(Handle memory);
    Value address_of(Handle memory);
    Value access(Op op, Type type, const Place& place, Value value = 0, Value expected = 0);
    bool is_aligned(const Place& place, uint32_t bytes) const;
    Value launch_count(unsigned axis);
    Place call_host(const HostFunction& function, std::initializer_list<Handle> arguments);  // gives the result's

    // Reading an element loads it at once, in case it is wanted. Unless it is, what was appended from `first` on goes.
    void note_speculation(Value first) { speculated_.emplace_back(first, b.program().size()); }

    Builder b;

private:
    struct Variable {
        Value value = 0;  // or its IR variable
        uint32_t region = 0;
        Scalar scalar = Scalar::none;
        bool is_declared = false;
    };
    struct Region {
        enum class Kind : uint8_t { whole, arm, loop, body };

        Kind kind = Kind::whole;
        bool is_open = true;
        uint32_t depth = 0, loops = 0;
        Value start = 0;  // of its construct
        Label label{};
        Where where{};
    };
    // In a function, an array is part of the frame, and so of raw memory.
    struct Area {
        MemoryId memory = 0;
        uint32_t frame_offset = 0, frame_bytes = 0;
    };

    Trace(Kind kind, const Options& options, Scalar result);
    Recording finish();
    void check_owner(Handle handle, std::string_view what) const;
    Variable& find(Handle handle);
    void declare(Variable& variable);
    void open(Region::Kind kind, Value start, Label label, Where where);
    static std::string describe_place(const Region& region);

    void start_frame();
    Handle add_area(Area area);
    const Area& find_area(Handle memory) const;
    uint32_t take_constants(uint32_t bytes);
    uint32_t take_frame(uint64_t bytes);
    Address cell(Value frame, uint32_t number) const { return {frame_.raw, frame, 1, 8 * number}; }
    void store_cell(Address at, Scalar scalar, Value value);
    Value frame_address();

    const Kind kind_;
    const Scalar result_;
    const uint8_t float_flags_;
    const uint32_t id_;
    std::vector<Variable> variables_;
    std::vector<Region> regions_;
    std::vector<uint32_t> open_;
    std::vector<Declaration> declarations_;
    std::vector<std::pair<Value, Value>> speculated_;
    uint32_t abandoned_ = 0;  // a region

    std::vector<Area> areas_;
    MemoryId constants_ = 0;
    std::optional<MemoryId> raw_;
    FrameLayout frame_;
    uint32_t slots_ = 0, call_offset_ = 0, call_cells_ = 0;
    uint64_t own_bytes_ = 0, shared_bytes_ = 0;
    std::vector<Input> inputs_;
    std::optional<uint32_t> count_offset_;
    std::vector<std::unique_ptr<HostFunction>> host_functions_;
};

// What Op::call calls. The cells are the HostFunction, whether it threw, and then its own.
enum CallCell : uint8_t { callee_cell, threw_cell, first_argument_cell };
void enter_host(uint64_t* cells) noexcept;

}  // namespace heddle::detail
