// The base of every pass that transforms a program: it copies the live instructions through a Builder.
#pragma once
#include <vector>

#include "ir/builder.h"

namespace heddle {

// The plain copy already removes dead code, folds, numbers values and tidies control flow. A pass overrides `visit`
// for the instructions that it changes.
class Rewriter {
public:
    explicit Rewriter(const Program& source);
    virtual ~Rewriter() = default;
    Rewriter(const Rewriter&) = delete;
    Rewriter& operator=(const Rewriter&) = delete;

    Program run();

protected:
    // Called for each live, reachable instruction of a region, other than constants and phis.
    virtual void visit(Value v) { copy(v); }
    virtual void visit_region(Value first);
    virtual bool is_kept(Value phi) const { return live[phi] != 0; }
    virtual Type map_type(Type type) const { return type; }

    // For a pass that carries values of its own along jumps. `to` is a loop (its head) or an end.
    virtual void add_carried(Value /*to*/, std::vector<Value>& /*values*/) {}
    virtual void take_carried(Value /*to*/, Values /*values*/) {}
    virtual void between_arms(Value /*if_*/) {}

    void visit_program();
    void visit_if_live(Value v);
    void copy(Value v);
    Inst mapped(Value v) const;  // the instruction, with its operands in the new program
    Label label(Value construct) const { return static_cast<Label>(map[construct]); }
    void name(Value construct, Label label) { map[construct] = static_cast<Value>(label); }

    // The new values that a loop, break or repeat passes on: those whose phis are kept.
    std::vector<Value> passed_values(Value v);
    // Maps the kept phis after `to`, a loop or an end, to these values.
    void receive(Value to, Values values);
    void map_constants();

    const Program& in;
    Builder b;
    std::vector<uint8_t> live;
    std::vector<Value> map;
    std::vector<Value> repeated;  // what the loop being copied repeats with

private:
    void copy_if(Value v);
    void copy_loop(Value v);
};

}  // namespace heddle
