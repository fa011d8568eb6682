// A group runs in lockstep: each instruction runs for every active work-item before the next one starts. Those that
// have left a construct wait at its end, so a barrier has nothing left to do.
#include "targets/interpreter/interpreter.h"

#include <algorithm>
#include <atomic>
#include <chrono>
#include <cmath>
#include <numeric>

#include "ir/error.h"
#include "ir/evaluate.h"
#include "opt/spin_locks.h"
#include "targets/interpreter/memories.h"
#include "targets/interpreter/storage.h"
#include "targets/interpreter/subgroups.h"

namespace heddle {
namespace {

using Items = std::vector<uint16_t>;

// One value's words.
struct Column {
    uint64_t* words;
    uint32_t item_mask;

    uint64_t& operator[](uint32_t item) const { return words[item & item_mask]; }
};

class Machine {
public:
    Machine(const Program& program, const Storage& storage, const Launch& launch)
        : program_(program), storage_(storage), launch_(launch), memories_(program, launch), words_(storage.words) {
        std::ranges::copy(storage.constants, words_.begin());
    }

    void run_group(Extent group, uint32_t together) {
        group_ = group;
        for (uint32_t first = 0; first < program_.group_items(); first += together) {
            active_.resize(together);
            std::iota(active_.begin(), active_.end(), first);
            run_active();
        }
    }

private:
    void run_active() {
        for (Value v = 1; v < program_.size();) {
            if (info(program_[v].op).imm == Imm::structure) {
                v = steer(v);
            } else {
                execute(program_[v], column(v));
                ++v;
            }
        }
    }

    // An open construct.
    struct Frame {
        Value opener = 0;
        Value region_end = 0;  // the else or end that closes the running region
        Items at_else{}, at_end{};
    };

    Column column(Value v) { return {&words_[storage_.places[v].first], storage_.places[v].item_mask}; }

    template <class Function>
    void define(Column result, Function value_for) {
        for (const uint32_t item : active_) result[item] = value_for(item);
    }

    // Frames are kept when they close, for their vectors' room.
    Frame& open(Value opener, Value region_end) {
        if (depth_ == frames_.size()) frames_.emplace_back();
        Frame& frame = frames_[depth_++];
        frame.opener = opener;
        frame.region_end = region_end;
        frame.at_else.clear();
        frame.at_end.clear();
        return frame;
    }

    // Copies a jump's operands, all at once, to the phis after `target`.
    void pass_values(Value jump, Value target) {
        const std::span<const Value> values = program_.operands(jump);
        passed_.clear();
        for (const Value value : values) {
            const Column from = column(value);
            for (const uint32_t item : active_) passed_.push_back(from[item]);
        }
        for (uint32_t i = 0; i < values.size(); ++i) {
            const Column to = column(target + 1 + i);
            const uint64_t* next = passed_.data() + (i * active_.size());
            if (to.item_mask != 0) define(to, [&](uint32_t) { return *next++; });
        }
    }

    void branch(Value v) {
        Frame& frame = open(v, program_[v].else_());
        const Column condition = column(program_[v].args[0]);
        std::erase_if(active_, [&](uint16_t item) {
            if (condition[item] == 0) frame.at_else.push_back(item);
            return condition[item] == 0;
        });
    }

    void leave(Value jump) {
        const Value opener = program_[jump].construct();
        pass_values(jump, program_[opener].end());
        Items& at_end = std::ranges::lower_bound(std::span(frames_).first(depth_), opener, {}, &Frame::opener)->at_end;
        at_end.insert(at_end.end(), active_.begin(), active_.end());
        active_.clear();
    }

    // Runs an instruction of structure, and gives the next instruction that has work-items to run for.
    Value steer(Value v) {
        const Inst& inst = program_[v];
        switch (inst.op) {
        case Op::loop: pass_values(v, v); [[fallthrough]];
        case Op::block:
        case Op::each: open(v, inst.end()); break;
        case Op::if_: branch(v); break;
        case Op::else_:
            active_.swap(frames_[depth_ - 1].at_else);
            frames_[depth_ - 1].region_end = program_[inst.construct()].end();
            break;
        case Op::end: active_.swap(frames_[--depth_].at_end); break;
        case Op::break_: leave(v); break;
        case Op::repeat: pass_values(v, inst.construct()); return inst.construct() + 1;
        default: break;
        }
        if (!active_.empty()) return v + 1;
        return depth_ == 0 ? program_.size() : frames_[depth_ - 1].region_end;
    }

    uint32_t id(const Inst& inst, uint32_t item) const {
        const uint32_t axis = inst.low();
        const Extent size = program_.group_size;
        if (inst.op == Op::local_index) return item;
        if (inst.op == Op::group_id) return group_[axis];
        if (inst.op == Op::group_count) return launch_.groups[axis];
        const Extent strides{1, size[0], size[0] * size[1]};
        const uint32_t local = item / strides[axis] % size[axis];
        return inst.op == Op::local_id ? local : (group_[axis] * size[axis]) + local;
    }

    void execute(const Inst& inst, Column result) {
        const Column a = column(inst.args[0]), b = column(inst.args[1]), c = column(inst.args[2]);
        if (has(inst.op, property::folds)) {
            const Evaluator meaning = evaluator(inst.op);
            const Type from = program_[inst.args[0]].type;
            define(result, [&](uint32_t i) { return meaning(inst.type, from, a[i], b[i], c[i]); });
        } else if (is_access(inst.op)) {
            // A store gives zero, which is what word 0 holds.
            const Column expected = column(inst.args[3]);
            define(result,
                   [&](uint32_t i) { return b[i] != 0 ? memories_.access(inst, i, a[i], c[i], expected[i]) : 0; });
        } else if (info(inst.op).signature == Signature::id) {
            define(result, [&](uint32_t i) { return id(inst, i); });
        } else if (is_subgroup_operation(inst.op)) {
            execute_in_subgroups(inst, result, a, b);
        } else {
            execute_special(inst, result, a, b);
        }
    }

    void execute_in_subgroups(const Inst& inst, Column result, Column a, Column b) {
        const uint32_t size = program_.subgroup_size;
        Items items = active_;
        std::ranges::sort(items);
        for (auto first = items.begin(), last = first; first != items.end(); first = last) {
            SubgroupWords x{}, y{};
            uint32_t lanes = 0;
            for (; last != items.end() && *last / size == *first / size; ++last) {
                x[*last % size] = a[*last];
                y[*last % size] = b[*last];
                lanes |= 1U << *last % size;
            }
            x = run_in_subgroup(inst, size, lanes, x, y);
            for (const uint32_t item : std::span(first, last)) result[item] = x[item % size];
        }
    }

    void execute_special(const Inst& inst, Column result, Column a, Column b) {
        const auto broadcast = [&](uint64_t bits) { define(result, [=](uint32_t) { return bits; }); };
        switch (inst.op) {
        case Op::var:
        case Op::get: return define(result, [&](uint32_t i) { return a[i]; });
        case Op::set: return define(a, [&](uint32_t i) { return b[i]; });
        case Op::quad_swap:
            return define(
                result, [&](uint32_t i) { return (i ^ inst.low()) < program_.group_items() ? a[i ^ inst.low()] : 0; });
        case Op::rsqrt_estimate:
            return define(
                result, [&](uint32_t i) { return float_bits(inst.type, 1 / std::sqrt(float_value(inst.type, a[i]))); });
        case Op::buffer_size: return broadcast(memories_.size(static_cast<MemoryId>(inst.imm)));
        case Op::call:
            for (const uint32_t i : active_) reinterpret_cast<void (*)(void*)>(a[i])(reinterpret_cast<void*>(b[i]));
            return;
        case Op::clock: return broadcast(std::chrono::steady_clock::now().time_since_epoch().count());
        case Op::is_item: return broadcast(1);
        case Op::any: return broadcast(std::ranges::any_of(active_, [&](uint32_t i) { return a[i] != 0; }) ? 1 : 0);
        case Op::fence: return std::atomic_thread_fence(std::memory_order_seq_cst);
        default: return;
        }
    }

    const Program& program_;
    const Storage& storage_;
    const Launch& launch_;
    Memories memories_;
    std::vector<uint64_t> words_, passed_;
    Extent group_{};
    Items active_;
    std::vector<Frame> frames_;
    size_t depth_ = 0;
};

}  // namespace

struct Interpreter::Prepared {
    uint32_t together;  // work-items
    Storage storage;
    Program program;
};

Interpreter::Interpreter(Program program) {
    for (const Inst& inst : program.insts) {
        ensure(!has(inst.op, property::math), "the interpreter needs math to be expanded");
        ensure(!has(inst.op, property::chained), "the interpreter needs prints and images to be lowered");
        ensure(!is_vector(inst.type) && info(inst.op).signature != Signature::machine,
               "the interpreter cannot run a widened program");
    }
    Storage storage = assign_storage(program);
    const uint32_t together = spins_on_a_lock(program) ? 1 : program.group_items();
    prepared_ = std::make_unique<const Prepared>(Prepared{together, std::move(storage), std::move(program)});
}

Interpreter::~Interpreter() = default;

void Interpreter::run(const Launch& launch, const Box& groups) const {
    Machine machine(prepared_->program, prepared_->storage, launch);
    for (uint32_t z = groups.begin[2]; z != groups.end[2]; ++z) {
        for (uint32_t y = groups.begin[1]; y != groups.end[1]; ++y) {
            for (uint32_t x = groups.begin[0]; x != groups.end[0]; ++x)
                machine.run_group({x, y, z}, prepared_->together);
        }
    }
}

}  // namespace heddle
