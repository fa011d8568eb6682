// Shapes of control flow that are known to break CPU drivers.
#include <fmt/core.h>

#include <algorithm>

#include "execution/execution.h"
#include "ir/builder.h"
#include "targets/interpreter/storage.h"

namespace heddle::test {
namespace {

TEST_P(Execution, BarriersUnderConditionsInNestedLoops) {
    constexpr uint32_t items = 37, groups = 3, rounds = 4;
    const Kernel kernel = compile(R"(group 37
        @data = buffer slot=0
        @push = constants size=4
        @tile = shared size=148
        %id = global_id.0
        %lid = local_index
        %group = group_id.0
        %rounds:i32 = load @push[0]
        %first:i32 = load @data[%id * 4]
        %x = var %first
        loop $outer (%i = 0) {
            %done = ule %rounds, %i
            if %done {
                break $outer
            }
            loop $inner (%j = 0) {
                %turn = add %j, %group
                %parity = and %turn, 1
                %odd = ne %parity, 0
                %own = get %x
                if %odd {
                    store @tile[%lid * 4], %own
                    barrier
                    %ahead = add %lid, %i
                    %from = urem %ahead, 37
                    %other:i32 = load @tile[%from * 4]
                    %sum = add %other, %lid
                    set %x, %sum
                    barrier
                } else {
                    %tripled = mul %own, 3
                    set %x, %tripled
                }
                %last = eq %j, %i
                if %last {
                    barrier
                    break $inner
                }
                %next = add %j, 1
                repeat %next
            }
            %next = add %i, 1
            repeat %next
        }
        %result = get %x
        store @data[%id * 4], %result)");
    Words data = scrambled(items * groups), expected = data;
    for (uint32_t i = 0; i < rounds; ++i) {
        for (uint32_t j = 0; j <= i; ++j) {
            expected = tabulate(items * groups, [&](uint32_t id) {
                const uint32_t lid = id % items;
                return (j + (id / items)) % 2 != 0 ? expected[id - lid + ((lid + i) % items)] + lid : expected[id] * 3;
            });
        }
    }
    run(kernel, {groups, 1, 1}, {data}, bytes_of(rounds));
    EXPECT_EQ(data, expected);
}

TEST_P(Execution, BarrierAtALoopsHeadFollowedByAShrinkingCondition) {
    for (const uint32_t items : {2, 64, 1024}) {
        const Kernel kernel = compile("group " + std::to_string(items) + R"(
            @data = buffer slot=0
            @sums = buffer slot=1
            @push = constants size=4
            @tile = shared size=4096
            %id = global_id.0
            %lid = local_id.0
            %x:i32 = load @data[%id * 4]
            store @tile[%lid * 4], %x
            %half:i32 = load @push[0]
            loop $tree (%d = %half) {
                barrier
                %works = ult %lid, %d
                if %works {
                    %partner = add %lid, %d
                    %a:i32 = load @tile[%lid * 4]
                    %b:i32 = load @tile[%partner * 4]
                    %sum = add %a, %b
                    store @tile[%lid * 4], %sum
                }
                %next = lshr %d, 1
                %done = eq %next, 0
                if %done {
                    break $tree
                }
                repeat %next
            }
            %leads = eq %lid, 0
            if %leads {
                %group = group_id.0
                %sum:i32 = load @tile[0]
                store @sums[%group * 4], %sum
            })");
        Words data = scrambled(3 * items), sums(3), expected(3);
        for (uint32_t i = 0; i < data.size(); ++i) expected[i / items] += data[i];
        run(kernel, {3, 1, 1}, {data, sums}, bytes_of(items / 2));
        EXPECT_EQ(sums, expected) << items << " items";
    }
}

TEST_P(Execution, BarrierDoesNotWaitForWorkItemsThatReturned) {
    const Kernel kernel = compile(R"(group 50
        @out = buffer slot=0
        @tile = shared size=200
        block $body {
            %lid = local_index
            %square = mul %lid, %lid
            store @tile[%lid * 4], %square
            %idle = ule 21, %lid
            if %idle {
                break $body
            }
            barrier
            %mirror = sub 49, %lid
            %x:i32 = load @tile[%mirror * 4]
            store @out[%lid * 4], %x
        })");
    Words out(50, 7);
    run(kernel, {1, 1, 1}, {out});
    EXPECT_EQ(out, tabulate(50, [](uint32_t i) { return i < 21 ? (49 - i) * (49 - i) : 7; }));
}

// 32 KiB each, which is 32 MiB for the group: more than any thread's stack.
TEST_P(Execution, LargePrivateArrayLivesAcrossABarrier) {
    const Kernel kernel = compile(R"(group 1024
        @out = buffer slot=0
        @array = private size=32768
        @tile = shared size=4096
        %id = global_id.0
        %lid = local_index
        loop $fill (%i = 63) {
            %x = mul %id, %i
            store @array[%i * 4], %x
            %next = add %i, 64
            %done = ule 8192, %next
            if %done {
                break $fill
            }
            repeat %next
        }
        store @tile[%lid * 4], %lid
        barrier
        %mirror = sub 1023, %lid
        %other:i32 = load @tile[%mirror * 4]
        %row = and %other, 127
        %x:i32 = load @array[%row * 256 + 252]
        store @out[%id * 4], %x)");
    Words out(2048);
    run(kernel, {2, 1, 1}, {out});
    EXPECT_EQ(out, tabulate(2048, [](uint32_t id) { return id * ((~id % 128 * 64) + 63); }));
}

TEST_P(Execution, LoopsRunForMillionsOfIterations) {
    const Kernel kernel = compile(R"(group 3
        @data = buffer slot=0
        %id = global_id.0
        %count:i32 = load @data[%id * 4]
        %result = loop $walk (%left = %count, %x = 1) {
            %done = eq %left, 0
            if %done {
                break $walk %x
            }
            %scaled = mul %x, 69069
            %mixed = xor %scaled, %left
            %next = sub %left, 1
            repeat %next, %mixed
        }
        store @data[%id * 4], %result)");
    const bool is_simulated = configurations()[GetParam()].back_end != nullptr;  // at some microseconds an iteration
    Words data = is_simulated ? Words{2200, 0, 70} : Words{2200000, 0, 70000};
    const Words expected = tabulate(3, [&](uint32_t id) {
        uint32_t x = 1;
        for (uint32_t left = data[id]; left != 0; --left) x = (x * 69069) ^ left;
        return x;
    });
    run(kernel, {1, 1, 1}, {data});
    EXPECT_EQ(data, expected);
}

TEST_P(Execution, IdleLanesMayHoldAZeroDivisor) {
    const Kernel kernel = compile(R"(group 13
        @data = buffer slot=0
        %id = global_id.0
        %divisor:i32 = load @data[%id * 4]
        %safe = slt 0, %divisor
        if %safe {
            %wide:i64 = sext %divisor
            %a = sdiv 0x80000000, %divisor
            %b = urem 1000, %divisor
            %c = srem 0x8000000000000000:i64, %wide
            %narrow:i32 = trunc %c
            %ab = add %a, %b
            %sum = add %ab, %narrow
            store @data[%id * 4], %sum
        })");
    Words data = tabulate(26, [](uint32_t i) { return i % 3 == 0 ? i : 1 - (i % 3); });
    const Words expected = tabulate(26, [&](uint32_t i) {
        const int64_t divisor = static_cast<int32_t>(data[i]);
        return divisor > 0 ? (INT32_MIN / divisor) + (1000 % divisor) + (INT64_MIN % divisor) : divisor;
    });
    run(kernel, {2, 1, 1}, {data});
    EXPECT_EQ(data, expected);
}

// Raw memory has no bounds check to hide behind. No work-item takes the last branch, whose address is uniform.
TEST_P(Execution, IdleLanesMayHoldAWildIndexOrPointer) {
    const Kernel kernel = compile(R"(group 19
        @pointers = buffer slot=0
        @indices = buffer slot=1
        @out = buffer slot=2
        @memory = raw
        %id = global_id.0
        %pointer:i64 = load @pointers[%id * 8]
        %index:i32 = load @indices[%id * 4]
        %valid = ult %index, 19
        if %valid {
            %x:i32 = load @memory[%pointer]
            %doubled = add %x, %x
            store @memory[%pointer], %doubled
            store @out[%index * 4], %x
        }
        %never = eq %index, 99
        if %never {
            %null:i64 = load @pointers[8]
            %x:i32 = load @memory[%null]
            store @out[%id * 4], %x
        })");
    Words cells = scrambled(19), out(19), expected_cells = cells, expected_out = out;
    Words indices = tabulate(19, [](uint32_t i) { return i % 3 == 0 ? 18 - i : 0x3fffffff * i; });
    std::vector<uint32_t*> pointers(19);
    for (uint32_t i = 0; i < 19; i += 3) {
        pointers[i] = &cells[i];
        expected_out[18 - i] = cells[i];
        expected_cells[i] *= 2;
    }
    run(kernel, {1, 1, 1}, {pointers, indices, out});
    EXPECT_EQ(cells, expected_cells);
    EXPECT_EQ(out, expected_out);
}

TEST_P(Execution, IdsFollowTheGridAndItsFirstGroup) {
    const Kernel kernel = compile(R"(group 5 3 2
        @out = buffer slot=0
        %x = global_id.0
        %y = global_id.1
        %z = global_id.2
        %layer = mul %z, 9
        %row = add %layer, %y
        %start = mul %row, 15
        %cell = add %start, %x
        %lid = local_index
        %count = group_count.1
        %hundreds = mul %count, 100
        %tag = add %lid, %hundreds
        store @out[%cell * 4], %tag)");
    Words out(15UL * 9 * 4);
    const BufferRange range{out.data(), 4 * out.size()};
    kernel.launch({.groups = {2, 3, 1}, .first_group = {1, 0, 1}, .buffers = {&range, 1}});
    kernel.launch({.groups = {2, 0, 1}, .buffers = {&range, 1}});
    EXPECT_EQ(out, tabulate(out.size(), [](uint32_t i) {
                  const uint32_t x = i % 15, y = i / 15 % 9, z = i / 135;
                  return x < 5 || z < 2 ? 0 : 300 + (x % 5) + (y % 3 * 5) + (z % 2 * 15);
              }));
}

// Three fields of 64 bits, in places that the kernel reads from a table. The buffers end within the last struct.
TEST_P(Execution, WideFieldsMoveFromAnywhereToAnywhere) {
    constexpr uint32_t items = 96;
    const Kernel kernel = compile(R"(group 32
        @places = buffer slot=0
        @in = buffer slot=1
        @out = buffer slot=2
        %id = global_id.0
        %from:i32 = load @places[%id * 4]
        %to = xor %from, 1
        %x:i64 = load @in[%from * 24]
        %y:f64 = load @in[%from * 24 + 8]
        %z:i64 = load @in[%from * 24 + 16]
        store @out[%to * 24], %y
        store @out[%to * 24 + 8], %z
        store @out[%to * 24 + 16], %x)");
    for (const uint32_t size : {6 * items, (6 * items) - 2}) {
        Words places = tabulate(items, [](uint32_t i) { return i * 37 % items; }), in = scrambled(size), out(size);
        run(kernel, {items / 32, 1, 1}, {places, in, out});
        EXPECT_EQ(out, tabulate(size, [&](uint32_t i) {
                      const uint32_t from = (6 * ((i / 6) ^ 1)) + ((i + 2) % 6);
                      return from < size ? in[from] : 0;
                  }));
    }
}

// Each field becomes the next one plus its own number. A gap is a field that is neither read nor written.
TEST_P(Execution, StructsOfWordsAreTakenApartAndPutTogether) {
    constexpr uint32_t items = 96;
    for (const auto& [words, gap] : {std::pair(2U, 9U), {3, 9}, {4, 9}, {3, 1}, {4, 2}, {4, 3}, {5, 9}}) {
        std::string text = "group 32\n@in = buffer slot=0\n@out = buffer slot=1\n%id = global_id.0\n", stores;
        const auto next = [&](uint32_t field) { return (field + (field + 1 == gap ? 2 : 1)) % words; };
        for (uint32_t field = 0; field < words; ++field) {
            if (field == gap) continue;
            const std::string place = fmt::format("[%id * {} + {}]", 4 * words, 4 * field);
            text += fmt::format("%x{}:i32 = load @in{}\n", field, place);
            stores += fmt::format("%y{0} = add %x{1}, {0}\nstore @out{2}, %y{0}\n", field, next(field), place);
        }
        const Kernel kernel = compile(text + stores);
        for (const uint32_t size : {items * words, (items * words) - 5}) {
            Words in = scrambled(size), out(size, 7);
            const Words expected = tabulate(size, [&](uint32_t i) {
                const uint32_t field = i % words, from = i - field + next(field);
                return field == gap ? 7 : (from < size ? in[from] : 0) + field;
            });
            run(kernel, {items / 32, 1, 1}, {in, out});
            EXPECT_EQ(out, expected) << words << " words, gap " << gap << ", size " << size;
        }
    }
}

TEST(Interpreter, ReusesTheStorageOfDeadValues) {
    Builder b({1024, 1, 1});
    const Value id = b.id(Op::local_index);
    Value x = id;
    for (int i = 0; i < 50000; ++i) x = b.op(Op::mul, b.op(Op::clz, x), id);
    b.store({b.add_memory({}), id, 4}, x);
    EXPECT_LT(assign_storage(b.finish()).words, 5 * 1024);
}

}  // namespace

// The other gangs run after the first work-item has cleared the cell.
TEST_P(Execution, WhatALoneWorkItemReadsAndClearsCrossesABarrier) {
    const std::string start = R"(group 128
        @cell = buffer slot=0
        @out = buffer slot=1
        %i = local_index
        %first = eq %i, 0
        store @out[%i * 4], 1
    )",
                      take = "%x:i32 = load @cell[0]\n store @cell[0], 0\n";
    for (const std::string& rest :
         {"%y = if $f %first {\n" + take + "break $f %x\n} else {\n break $f 1\n}\n barrier\n store @out[%i * 4], %y",
          "if %first {\n" + take + "barrier\n store @out[0], %x\n}",
          "if %first {\n" + take + "%set = ne %x, 0\n if %set {\n barrier\n store @out[0], 7\n}\n}"}) {
        Words cell{7}, out(128), expected(128, 1);
        expected[0] = 7;
        run(compile(start + rest), {1, 1, 1}, {cell, out});
        EXPECT_EQ(out, expected) << rest;
    }
}

TEST_P(Execution, AGridRoundedUpToGroupsStoresStructsOnlyWhereItsTestsAllow) {
    const Kernel kernel = compile(R"(group 4 4 4
        @out = buffer slot=0
        @push = constants size=12
        %x = global_id.0
        %y = global_id.1
        %z = global_id.2
        %width:i32 = load @push[0]
        %height:i32 = load @push[4]
        %depth:i32 = load @push[8]
        %x_in = slt %x, %width
        %y_in = slt %y, %height
        %z_in = slt %z, %depth
        %xy_in = and %x_in, %y_in
        %inside = and %xy_in, %z_in
        %layer = mul %z, 8
        %row = add %layer, %y
        %start = mul %row, 40
        %i = add %start, %x
        %hash = mul %i, 40503
        %bits = and %hash, 768
        %chosen = ne %bits, 0
        if %inside {
            if %chosen {
                store @out[%i * 12], %x
                store @out[%i * 12 + 4], %y
                store @out[%i * 12 + 8], %z
            }
        })");
    for (const Extent& size : {Extent{37, 5, 1}, Extent{40, 8, 4}, Extent{1, 1, 3}, Extent{0, 8, 4}}) {
        // The buffer ends inside a struct.
        Words out(3 * ((40 * 8 * 3) + 18) + 1, 77);
        const Words expected = tabulate(out.size(), [&](uint32_t word) {
            const uint32_t i = word / 3;
            const Extent place{i % 40, i / 40 % 8, i / 320};
            const bool inside = place[0] < size[0] && place[1] < size[1] && place[2] < size[2];
            return inside && ((i * 40503) & 768) != 0 ? place[word % 3] : 77;
        });
        run(kernel, {10, 2, 1}, {out}, bytes_of(size));
        EXPECT_EQ(out, expected) << size[0];
    }
}

// Several lanes of a register share each struct.
TEST_P(Execution, RowsAndColumnsOfStructsMeet) {
    std::string text = R"(group 8 8
        @a = buffer slot=0
        @b = buffer slot=1
        @out = buffer slot=2
        %x = global_id.0
        %y = global_id.1
        %row = mul %y, 50
        %sum0 = add %x, %y
    )";
    for (int k = 0; k < 16; ++k) {
        text += fmt::format("%a{0}:i32 = load @a[%x * 64 + {1}]\n %b{0}:i32 = load @b[%row * 16 + {2}]\n", k, 4 * k,
                            4 * (k % 4));
        text += fmt::format("%p{0} = mul %a{0}, %b{0}\n %sum{1} = add %sum{0}, %p{0}\n", k, k + 1);
    }
    const Kernel kernel = compile(text + "%start = mul %y, 8\n %i = add %start, %x\n store @out[%i * 4], %sum16");
    Words a = scrambled(16 * 8), b = scrambled((200 * 15) + 4), out(8 * 16);
    const Words expected = tabulate(out.size(), [&](uint32_t i) {
        uint32_t sum = (i % 8) + (i / 8);
        for (uint32_t k = 0; k < 16; ++k) sum += a[(16 * (i % 8)) + k] * b[(200 * (i / 8)) + (k % 4)];
        return sum;
    });
    run(kernel, {1, 2, 1}, {a, b, out});
    EXPECT_EQ(out, expected);
}

TEST_P(Execution, ASubgroupMeetsInEachIterationOfRowsOfDifferentLengths) {
    const Kernel kernel = compile(R"(group 16
        subgroup 8
        @rows = buffer slot=0
        @out = buffer slot=1
        %id = global_id.0
        %row = mul %id, 16
        %total = loop $l (%i = 0, %sum = 0) {
            %done = ule %id, %i
            if %done {
                break $l %sum
            }
            %at = add %row, %i
            %x:i32 = load @rows[%at * 4]
            %all = subgroup_reduce.8 add %x
            %more = add %sum, %all
            %next = add %i, 1
            repeat %next, %more
        }
        store @out[%id * 4], %total)");
    Words rows = scrambled(16 * 16), out(16);
    const Words expected = tabulate(16, [&](uint32_t id) {
        uint32_t sum = 0;
        for (uint32_t peer = id & 8; peer < (id & 8) + 8; ++peer) {
            for (uint32_t i = 0; i < std::min(id, peer); ++i) sum += rows[(16 * peer) + i];
        }
        return sum;
    });
    run(kernel, {1, 1, 1}, {rows, out});
    EXPECT_EQ(out, expected);
}

INSTANTIATE_TEST_SUITE_P(, Execution, testing::Range<size_t>(0, configurations().size()), [](const auto& test) {
    std::string name = describe(configurations()[test.param]);
    std::ranges::replace(name, '/', '_');
    return name;
});

}  // namespace heddle::test
