#include "frontend/spirv/analysis.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

#include <algorithm>

namespace heddle::spirv {

using enum spv::Op;

// Callees are finished before their callers, so a call knows what becomes of its arguments.
Analysis::Analysis(Binary& binary, Id entry_point) : binary_(binary), blocks_(binary), facts_(binary) {
    if (entry_point == 0) return;
    struct Visit {
        Function* function;
        size_t callees_seen = 0;
    };
    std::vector<Visit> path{{start(entry_point)}};
    while (!path.empty()) {
        auto& [function, callees_seen] = path.back();
        if (callees_seen == function->plan.callees.size()) {
            finish(*function);
            path.pop_back();
            continue;
        }
        const Id callee = function->plan.callees[callees_seen++];
        if (facts_[callee].function == nullptr) {
            path.push_back({start(callee)});
        } else if (!facts_[callee].function->finished) {
            binary_.visit(binary_.position(callee));
            const std::string_view name = binary_.decorations(callee).name;
            unsupported("recursion" + (name.empty() ? "" : " in " + std::string(name.substr(0, name.find('(')))));
        }
    }
}

Function* Analysis::start(Id id) {
    return facts_[id].function = &functions_.emplace_back(Function{.plan = plan_function(binary_, blocks_, id)});
}

void Analysis::finish(Function& function) {
    for (const Id parameter : function.plan.parameters) facts_[parameter].root = parameter;
    first_region_ = static_cast<uint32_t>(region_ended_.size());
    std::vector<uint32_t> regions;
    for (const Step& step : function.plan.steps) {
        if (step.kind == Step::code) {
            scan_block(function, blocks_.by_id[step.id], regions.back());
        } else if (step.kind != Step::begin_case) {
            note_use(function, step.id);
            if (step.kind == Step::return_) note_escape(step.id);
        }
        if (step.kind == Step::begin_else || step.kind == Step::end) {
            region_ended_[regions.back()] = true;
            regions.pop_back();
        }
        if (step.kind >= Step::begin_block && step.kind <= Step::begin_else) {
            regions.push_back(static_cast<uint32_t>(region_ended_.size()));
            region_ended_.push_back(false);
        }
    }
    function.finished = true;
}

// A literal that looks like an id costs an unused variable at worst.
void Analysis::scan_block(Function& function, const Block& block, uint32_t region) {
    for (uint32_t at = block.begin; at < block.terminator;) {
        const Instruction inst = binary_.visit(at);
        at = inst.next;
        if (inst.op != OpPhi) {
            for (const Id operand : inst.without_literals()) note_use(function, operand);
        }
        if (inst.type != 0 && inst.result != 0) facts_[inst.result].region = region;
        if (binary_.is_opencl()) {
            note_addresses(inst);
        } else {
            note_pointers(inst);
        }
    }
    for (uint32_t i = block.first_move; i != 0; i = blocks_.moves[i].next) {
        note_use(function, blocks_.moves[i].value);
        note_escape(blocks_.moves[i].value);
    }
}

void Analysis::note_use(Function& function, Id id) {
    uint32_t& region = facts_[id].region;
    if (region < first_region_ || !region_ended_[region]) return;
    function.escaping.push_back(id);
    region = 0;
}

// Anything that is no parameter and has no root is its own: a variable, or an address whose usage nobody asks for.
Usage& Analysis::touch(Id pointer) {
    Usage& usage = facts_[root(pointer)].usage;
    usage.used = true;
    return usage;
}

// An address that is not followed any further may be written through.
void Analysis::note_escape(Id value) {
    if (binary_.is_opencl()) touch(value).written = true;
}

void Analysis::note_store(Id pointer, Id value, bool is_whole_constant) {
    Usage& usage = touch(pointer);
    if (is_whole_constant && (usage.constant == 0 || usage.constant == value)) {
        usage.constant = value;
    } else {
        usage.written = true;
    }
}

void Analysis::note_call(const Instruction& inst) {
    const Plan& callee = function(inst[0]).plan;
    const std::vector<Id>& parameters = callee.parameters;
    check(parameters.size() == inst.size() - 1, "a call has the wrong number of arguments");
    for (size_t i = 0; i < parameters.size(); ++i) {
        const Usage inside = usage(parameters[i]);
        Usage& outside = touch(inst[i + 1]);
        outside.indexed |= inside.indexed;
        if (!binary_.decorations(parameters[i]).has(spv::FunctionParameterAttribute::ByVal))
            outside.written |= inside.written || !callee.has_body();
    }
}

void Analysis::note_chain(const Instruction& inst) {
    touch(inst[0]).indexed |= !std::ranges::all_of(inst.from(1), [&](Id id) { return binary_.is_constant(id); });
    facts_[inst.result].root = root(inst[0]);
    facts_[inst.result].moved = facts_[inst[0]].moved || inst.size() > 1;
}

// This is how clang gives an array its first values.
void Analysis::note_copy(Id to, Id from) {
    const Instruction source = binary_.definition(root(from));
    const bool is_table =
        source.op == OpVariable && source.as<spv::StorageClass>(0) == spv::StorageClass::UniformConstant;
    const bool is_variable = binary_.definition(root(to)).op == OpVariable;
    note_store(to, source.result, is_table && is_variable && !facts_[to].moved && !facts_[from].moved);
}

void Analysis::note_addresses(const Instruction& inst) {
    switch (inst.op) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpPtrAccessChain:
    case OpInBoundsPtrAccessChain:
    case OpBitcast:
    case OpPtrCastToGeneric:
    case OpCopyObject: return note_chain(inst);
    case OpLoad: touch(inst[0]); return;
    case OpCopyMemory:
    case OpCopyMemorySized: return note_copy(inst[0], inst[1]);
    case OpFunctionCall: return note_call(inst);
    case OpPhi:
    case OpLifetimeStart:
    case OpLifetimeStop: return;
    case OpVariable:
        if (inst.size() > 1) note_escape(inst.result);
        return;
    default:
        if (inst.op == OpExtInst && (!binary_.is_opencl_std(inst[0]) || inst[1] == OpenCLLIB::Vloadn)) return;
        for (const Id operand : inst.without_literals()) note_escape(operand);
    }
}

void Analysis::note_pointers(const Instruction& inst) {
    switch (inst.op) {
    case OpAccessChain:
    case OpInBoundsAccessChain:
    case OpCopyObject: note_chain(inst); break;
    case OpStore: note_store(inst[0], inst[1], facts_[inst[0]].root == 0 && binary_.is_constant(inst[1])); break;
    case OpCopyMemory:
        touch(inst[0]).written = true;
        touch(inst[1]);
        break;
    case OpFunctionCall: note_call(inst); break;
    case OpExtInst:
        if (binary_.is_glsl_std(inst[0]) && (inst[1] == GLSLstd450Modf || inst[1] == GLSLstd450Frexp)) {
            touch(inst[3]).written = true;
        }
        break;
    default:
        // Loads, atomics and the like all take their pointer first.
        if (inst.size() != 0 && (inst.result != 0 || inst.op == OpAtomicStore) && inst.op != OpVariable) touch(inst[0]);
    }
}

}  // namespace heddle::spirv
