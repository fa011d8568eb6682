#include "runtime/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <cfenv>

#include "builtins/math.h"
#include "ir/builder.h"
#include "ir/error.h"
#include "targets/interpreter/interpreter.h"

namespace heddle {
namespace {

class DefaultFloatingPoint {
public:
    DefaultFloatingPoint() {
        std::fegetenv(&saved_);
        std::fesetenv(FE_DFL_ENV);
    }
    ~DefaultFloatingPoint() { std::fesetenv(&saved_); }
    DefaultFloatingPoint(const DefaultFloatingPoint&) = delete;
    DefaultFloatingPoint& operator=(const DefaultFloatingPoint&) = delete;

private:
    std::fenv_t saved_{};
};

Program with_math_expanded(const Program& program) {
    const DefaultFloatingPoint scope;
    Builder b(program, Builder::Mode::verbatim);
    std::vector<Value> copy(program.size()), values;
    std::vector<Label> labels(program.size());
    for (Value v = 1; v < program.size(); ++v) {
        if (program.is_constant(v) || program[v].op == Op::undef) copy[v] = b.append(program[v]);
    }
    for (Value v = 1; v < program.size(); ++v) {
        Inst inst = program[v];
        values.clear();
        for (const Value operand : program.operands(v)) values.push_back(copy[operand]);
        switch (inst.op) {
        case Op::block: labels[v] = b.begin_block(); break;
        case Op::each: labels[v] = b.begin_each(); break;
        case Op::if_: labels[v] = b.begin_if(values[0]); break;
        case Op::loop:
            labels[v] = b.begin_loop(values);
            for (unsigned i = 0; i < values.size(); ++i) copy[v + 1 + i] = b.parameter(labels[v], i);
            break;
        case Op::else_: b.begin_else(); break;
        case Op::break_: b.break_to(labels[inst.construct()], values); break;
        case Op::repeat: v = program[inst.construct()].end(); [[fallthrough]];
        case Op::end: std::ranges::copy(b.end(values), copy.begin() + v + 1); break;
        case Op::phi: break;
        default:
            std::ranges::copy(values, inst.args.begin());
            copy[v] = has(inst.op, property::math) ? expand_math(b, inst, {}) : b.append(inst);
        }
    }
    return b.finish();
}

}  // namespace

struct Kernel::State {
    Interface interface;
    Extent group_size;
    Stats stats;
    Interpreter interpreter;
    uint32_t constant_bytes = 0, slots = 0;
};

Kernel::Kernel(Module module, const CompileOptions& /*options*/)
    : state_(new State{std::move(module.interface),
                       module.program.group_size,
                       {.instructions = module.program.size()},
                       Interpreter(with_math_expanded(module.program))}) {
    for (const Memory& memory : module.program.memories) {
        if (memory.space == Space::constants) state_->constant_bytes = std::max(state_->constant_bytes, memory.size);
        if (memory.space == Space::buffer || memory.space == Space::uniform)
            state_->slots = std::max(state_->slots, memory.slot + 1);
    }
}

Kernel::~Kernel() = default;

const Interface& Kernel::interface() const { return state_->interface; }
Extent Kernel::group_size() const { return state_->group_size; }
uint32_t Kernel::constant_bytes() const { return state_->constant_bytes; }
Stats Kernel::stats() const { return state_->stats; }

void Kernel::launch(const Launch& launch) const {
    if (launch.buffers.size() < state_->slots) {
        throw Error(
            fmt::format("the kernel needs {} buffers, and the launch has {}", state_->slots, launch.buffers.size()));
    }
    Box groups{.begin = launch.first_group};
    for (unsigned axis = 0; axis < 3; ++axis) groups.end[axis] = groups.begin[axis] + launch.groups[axis];
    const DefaultFloatingPoint scope;
    state_->interpreter.run(launch, groups);
}

}  // namespace heddle
