// Work-items that cooperate. Options::group sets the size of a group.
#pragma once
#include "heddle/kernel.h"

namespace heddle::inline api {

// How a reduction combines two values. min and max pass over NaN.
enum class Combine : uint8_t {
    add = static_cast<uint8_t>(detail::Operation::add),
    multiply = static_cast<uint8_t>(detail::Operation::multiply),
    min = static_cast<uint8_t>(detail::Operation::min),
    max = static_cast<uint8_t>(detail::Operation::max),
    bit_and = static_cast<uint8_t>(detail::Operation::bit_and),
    bit_or = static_cast<uint8_t>(detail::Operation::bit_or),
    bit_xor = static_cast<uint8_t>(detail::Operation::bit_xor),
};

}  // namespace heddle::inline api

namespace heddle::detail {

template <class A, class F>
auto for_components(const A& a, const F& f) {
    Handle results[A::heddle_components];
    for (int i = 0; i < A::heddle_components; ++i) results[i] = f(a.handle(i));
    return Shaped<typename A::Element, A::heddle_components>(Adopt{}, results);
}

template <class A>
Printed printed(const A& a) {
    Printed result{{}, components_of<A>};
    for (int i = 0; i < result.count; ++i) result.components[i] = component<void>(Own<A>{a}, i);
    return result;
}

}  // namespace heddle::detail

namespace heddle::inline api {

// Along axis 0, 1 or 2.
inline I32 local_index(int axis = 0) { return detail::id_value(detail::Id::local_index, axis); }
inline I32 group_index(int axis = 0) { return detail::id_value(detail::Id::group_index, axis); }
inline I32 group_count(int axis = 0) { return detail::id_value(detail::Id::group_count, axis); }
inline I32 group_size(int axis = 0) { return detail::id_value(detail::Id::group_size, axis); }

// Waits for the group's other work-items, and makes what they have stored visible.
inline void barrier() { detail::barrier(); }

// A subgroup is eight work-items of a group in a row, called its lanes, on every target. Its operations need no
// barrier, and see only the lanes that reach them together. Every work-item of a group must reach the group's.
inline constexpr int subgroup_size = 8;
inline I32 lane_index() { return detail::id_value(detail::Id::lane, 0); }

// A scan includes the work-item's own value, and a prefix only those before it.
#define HEDDLE_FOLD(among, kind)                                                                                      \
    template <detail::Traced A>                                                                                       \
    auto among##_##kind(const A& x, Combine combine = Combine::add) {                                                 \
        using namespace detail;                                                                                       \
        return for_components(                                                                                        \
            x, [=](Handle value) { return fold(Among::among, Fold::kind, static_cast<Operation>(combine), value); }); \
    }
HEDDLE_FOLD(subgroup, reduce)
HEDDLE_FOLD(subgroup, scan)
HEDDLE_FOLD(subgroup, prefix)
HEDDLE_FOLD(group, reduce)
HEDDLE_FOLD(group, scan)
HEDDLE_FOLD(group, prefix)
#undef HEDDLE_FOLD

// What x is in another lane, which counts modulo 8, as in shuffle(x, lane_index() ^ 1). An absent lane gives zero.
template <detail::Traced A>
auto shuffle(const A& x, const I32& lane) {
    return detail::for_components(
        x, [&](detail::Handle value) { return detail::fetch(detail::Among::subgroup, value, lane.handle()); });
}

// What x is in one work-item of the group, which are numbered along axis 0 first. All must name the same one.
template <detail::Traced A>
auto group_broadcast(const A& x, const I32& work_item) {
    return detail::for_components(
        x, [&](detail::Handle value) { return detail::fetch(detail::Among::group, value, work_item.handle()); });
}

// A bit for each lane in which the condition holds.
inline U32 ballot(const Bool& condition) {
    const detail::Handle bits = detail::ballot(condition.handle());
    return {detail::Adopt{}, &bits};
}

// As in print("x = {}, y = {:.2f}\n", x, y). The text goes to standard output when the launch ends.
template <detail::Operand... A>
void print(std::string_view format, const A&... values) {
    detail::print(format, {detail::printed(values)...});
}

}  // namespace heddle::inline api
