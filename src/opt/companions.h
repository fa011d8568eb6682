// The base of a pass that gives some values a companion, which has to follow them through phis.
#pragma once
#include "opt/rewriter.h"

namespace heddle {

class CompanionRewriter : public Rewriter {
public:
    using Rewriter::Rewriter;

protected:
    // Appends what goes with `operand` on its way to `phi`.
    virtual void pass_companions(Value phi, Value operand, std::vector<Value>& values) = 0;
    // Takes as many values from the front as pass_companions appends for this phi.
    virtual void take_companions(Value phi, Values& values) = 0;
    virtual void visit_value(Value v) = 0;

    static Value take(Values& values) {
        const Value first = values[0];
        values = values.subspan(1);
        return first;
    }

private:
    void visit(Value v) final {
        if (has(in[v].op, property::list)) jump_ = v;
        visit_value(v);
    }

    void add_carried(Value to, std::vector<Value>& values) final {
        for (Value phi = to + 1; const Value operand : in.operands(jump_)) pass_companions(phi++, operand, values);
    }

    void take_carried(Value to, Values values) final {
        for (Value phi = to + 1, last = in.after_phis(to); phi < last; ++phi) take_companions(phi, values);
    }

    Value jump_ = 0;  // the loop, break or repeat that is being copied
};

}  // namespace heddle
