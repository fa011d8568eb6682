#include "opencl_language/harness.h"

namespace heddle::test {
namespace {

TEST(Collectives, OfAGroup) {
    expect_checks(R"(
        CHECK(work_group_reduce_add(ID) == 31 * 16 && work_group_scan_exclusive_add((long)ID) == ID * (ID - 1) / 2);
        CHECK(work_group_scan_inclusive_max(-(float)ID) == 0 && work_group_reduce_min((uint)ID - 1) == 0);
        CHECK(work_group_scan_exclusive_min((double)ID) == (ID == 0 ? INFINITY : 0));
        CHECK(work_group_broadcast(ID * 2, 17) == 34 && work_group_broadcast((half)ID, 9, 0, 0) == 9);
        CHECK(work_group_any(ID == 30) && !work_group_all(ID != 30) && work_group_all(ID + 1));)");
}

TEST(Collectives, OfASubgroup) {
    expect_checks(R"(
        const int lane = get_sub_group_local_id(), first = ID - lane;
        sub_group_barrier(CLK_LOCAL_MEM_FENCE);
        CHECK(get_max_sub_group_size() == 8 && get_num_sub_groups() == 4 && get_sub_group_id() == ID / 8);
        CHECK(sub_group_reduce_add(1) == 8 && sub_group_scan_inclusive_min((char)-ID) == -ID);
        CHECK(sub_group_broadcast((float2)(0, ID), 3).y == first + 3 && sub_group_all(lane < 8) && sub_group_any(lane));
        CHECK(sub_group_shuffle_xor((ulong)ID, 5) == (ID ^ 5) && sub_group_clustered_reduce_add(ID, 2) == (ID | 1) * 2 - 1);
        CHECK(get_sub_group_lt_mask().x == (1 << lane) - 1);
        if (lane > 2) {
            CHECK(sub_group_ballot(lane & 1).x == 0xa8 && sub_group_elect() == (lane == 3));
            CHECK(sub_group_non_uniform_reduce_mul(2) == 32 && sub_group_broadcast_first(ID) == first + 3);
            CHECK(sub_group_non_uniform_scan_inclusive_logical_or(lane == 5) == (lane >= 5));
        })");
}

TEST(Collectives, TheLastSubgroupMayBePartial) {
    expect_kernel("kernel void k(global int* o) { o[ID] = get_sub_group_size() + 100 * work_group_reduce_add(1); }", 11,
                  [](int i) { return i < 8 ? 1108 : 1103; }, {.options = {.name = "k", .group_size = {11, 1, 1}}});
}

}  // namespace
}  // namespace heddle::test
