// Control flow that happens when the kernel runs. C++'s own happens while it is built, and so acts as a macro layer.
#pragma once
#include "heddle/operators.h"

namespace heddle::detail {

// Runs the C++ body of a construct once for each of its parts, and notices if C++ jumps out of it.
class Construct {
public:
    Construct(const Construct&) = delete;
    Construct& operator=(const Construct&) = delete;
    ~Construct() {
        if (is_open()) abandon();
    }

    bool is_open() const { return parts_left_ > 0; }

protected:
    explicit Construct(int parts) : parts_left_(parts) {}

    int parts_left_;
};

class Branch : public Construct {
public:
    Branch(const Bool& condition, Where where) : Construct((begin_if(condition.handle(), where), 2)) {}

    bool in_first_arm() const { return parts_left_ == 2; }
    void next() { --parts_left_ == 1 ? begin_else() : end(); }
};

class Loop : public Construct {
public:
    explicit Loop(Where where) : Construct((begin_loop(where), 1)) {}

    static bool enter(const Bool& condition) { return begin_body(condition.handle()), true; }
    static void end_body() { end(); }
    void close() { parts_left_ = 0, end(); }
};

template <class A>
void jump_with(Jump kind, const A& value) {
    static_assert(components_of<A> == 1, "a function returns, and a coroutine yields, one scalar at a time");
    if constexpr (Traced<A>) {
        jump(kind, value.handle());
    } else if constexpr (std::is_null_pointer_v<A>) {
        jump_with(kind, static_cast<void*>(value));
    } else {
        jump(kind, literal(result_type(kind), number(value)));
    }
}

}  // namespace heddle::detail

// If (condition) {...} Else If (other) {...} Else {...}
#define HEDDLE_IF(...)                                                                                         \
    for (::heddle::detail::Branch heddle_branch((__VA_ARGS__), {__FILE__, __LINE__}); heddle_branch.is_open(); \
         heddle_branch.next())                                                                                 \
        if (heddle_branch.in_first_arm())
#define HEDDLE_ELSE else

// For (I32 i = 0, i < n, ++i) {...}
#define HEDDLE_FOR(start, condition, ...)                                       \
    switch (start; 0)                                                           \
    default:                                                                    \
        for (::heddle::detail::Loop heddle_loop({__FILE__, __LINE__});          \
             heddle_loop.is_open() && ::heddle::detail::Loop::enter(condition); \
             ::heddle::detail::Loop::end_body(), static_cast<void>(__VA_ARGS__), heddle_loop.close())
#define HEDDLE_WHILE(...) HEDDLE_FOR(, (__VA_ARGS__), 0)

#ifndef HEDDLE_NO_SHORT_MACROS
#define If HEDDLE_IF
#define Else HEDDLE_ELSE
#define For HEDDLE_FOR
#define While HEDDLE_WHILE
#endif

namespace heddle::inline api {

inline void Break() { detail::jump(detail::Jump::break_); }
inline void Continue() { detail::jump(detail::Jump::continue_); }

// Ends the work-item, function or coroutine.
inline void Return() { detail::jump(detail::Jump::return_); }
template <detail::Operand A>
void Return(const A& result) {
    detail::jump_with(detail::Jump::return_, result);
}

// Gives a coroutine's caller its next value, and waits to be asked for another.
template <detail::Operand A>
void Yield(const A& value) {
    detail::jump_with(detail::Jump::yield, value);
}

// What range() gives.
template <class T>
class Range {
public:
    class Iterator {
    public:
        explicit Iterator(const Range& range) : range_(range), counter_(range.first_), loop_(range.where_) {}

        bool operator!=(std::nullptr_t) const {
            return loop_.is_open() &&
                   detail::Loop::enter(range_.descends_ ? counter_ > range_.end_ : counter_ < range_.end_);
        }
        Value<T> operator*() const { return counter_; }
        void operator++() {
            detail::Loop::end_body();
            counter_ += range_.step_;
            loop_.close();
        }

    private:
        const Range& range_;
        Value<T> counter_;
        detail::Loop loop_;
    };

    Range(const Value<T>& first, const Value<T>& end, const Value<T>& step, bool descends, detail::Where where)
        : first_(first), end_(end), step_(step), descends_(descends), where_(where) {}

    Iterator begin() const { return Iterator(*this); }
    std::nullptr_t end() const { return nullptr; }

private:
    Value<T> first_, end_, step_;
    bool descends_;
    detail::Where where_;
};

// A loop of the kernel: for (I32 i : range(0, n, 2)) {...}. With only C++ bounds, it counts in I32.
// It counts down if the step is a negative C++ number.
template <detail::Operand A, detail::Operand B, detail::Operand C = int>
auto range(const A& first, const B& end, const C& step = 1, detail::Where where = detail::Where::here()) {
    bool descends = false;
    if constexpr (std::is_signed_v<C>) descends = step < 0;
    return Range<detail::ElementOf<A, B, C, I32>>(first, end, step, descends, where);
}
template <detail::Operand B>
auto range(const B& end, detail::Where where = detail::Where::here()) {
    return range(0, end, 1, where);
}

}  // namespace heddle::inline api
