// Small programs in, and checks on the programs that come out.
#pragma once
#include <gtest/gtest.h>

#include <algorithm>
#include <functional>

#include "ir/text.h"
#include "ir/validate.h"
#include "opt/passes.h"

namespace heddle::test {

using Pass = std::function<void(Program&)>;

// Every text may use these memories and values. What it does not use is dead.
inline Program program(const std::string& text) {
    return parse(R"(heddle-ir 1
        group 64
        @in = buffer slot=0 disjoint
        @out = buffer slot=1
        @push = constants size=8
        @tile = shared size=256
        @array = private size=16
        %id = global_id.0
        %lid = local_id.0
        %n:i32 = load @push[0]
        %m:i32 = load @push[4]
        %low = ult %id, %n
        )" + text)
        .program;
}

// for (%i = start; %i < end; %i += step)
inline std::string counted(const std::string& end, const std::string& body, const std::string& start = "0",
                           const std::string& step = "1") {
    return "loop $l (%i = " + start + ") {\n %done = ule " + end + ", %i\n if %done {\n break $l\n }\n" + body +
           "\n %next = add %i, " + step + "\n repeat %next\n }\n";
}

inline Program after(const Pass& pass, const std::string& text) {
    Program p = program(text);
    mark_invariant_memories(p);
    build_ssa(p);
    simplify(p);
    pass(p);
    validate(p);
    simplify(p);
    return p;
}

inline testing::AssertionResult turns(const Pass& pass, const std::string& text, const std::string& expected) {
    const std::string got = print(after(pass, text)), wanted = print(after(simplify, expected));
    if (got == wanted) return testing::AssertionSuccess();
    return testing::AssertionFailure() << "it gave\n" << got << "in place of\n" << wanted;
}

inline testing::AssertionResult keeps(const Pass& pass, const std::string& text) { return turns(pass, text, text); }

inline int64_t count(const Program& p, Op op) { return std::ranges::count(p.insts, op, &Inst::op); }

// The first instruction of its kind from `from` on.
inline Value first(const Program& p, Op op, Value from = 0) {
    while (p.insts.at(from).op != op) ++from;
    return from;
}

}  // namespace heddle::test
