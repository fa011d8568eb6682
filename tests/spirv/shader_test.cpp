// What GLSL shaders compute.
#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>

#include "spirv/harness.h"

namespace heddle::test {
namespace {

using Ints = std::vector<int32_t>;
using Floats = std::vector<float>;

// The body of `int f(int i)`, as both GLSL and C++.
#define EXPECT_LIKE_CPP(...)                                                          \
    expect_ints(shader("int", 37, "int f(int i) {" #__VA_ARGS__ "}", "o[i] = f(i);"), \
                tabulate(37, [](int i) -> int { __VA_ARGS__ }))

// clang-format off
TEST(ControlFlow, LoopsWithBreakContinueAndReturn) {
    EXPECT_LIKE_CPP(
        int sum = 0;
        for (int a = 0; a < i; a++) {
            if (a % 3 == 1) continue;
            int k = 0;
            do {
                if (a * k == 40) return -sum;
                if (++k == 4) continue;
                sum += k;
                if (sum > 300 && k > 2) break;
            } while (k < a);
            if (sum > 500) break; else sum ^= a;
        }
        while (true) {
            if ((sum += 7) % 5 == 0) return sum;
        });
}

TEST(ControlFlow, ConditionsShortCircuit) {
    EXPECT_LIKE_CPP(
        int n = 0;
        if ((i > 4 && ++n < i - 9) || (n += 10) == 11) n += 100;
        return i % 2 == 0 ? n++ + 1000 : (n *= 3););
}

TEST(ControlFlow, SwitchFallsThroughWithTheDefaultAnywhere) {
    EXPECT_LIKE_CPP(
        int n = 0;
        for (int k = i; k < i + 3; k++) {
            switch (k % 11) {
            case 0: n += 1; break;
            default: n += 20; if (i > 20) break; /* fallthrough */
            case 3: case 4: n *= 3; /* fallthrough */
            case 5: n += 5; continue;
            case 6: break;
            case 7: return n - 1;
            }
            switch (k % 5) {
            case 1: n += 2; /* fallthrough */
            default: n *= 2; /* fallthrough */
            case 2: switch (n & 3) { case 1: n += 9; break; case 2: continue; default: n--; } break;
            case 3: n -= 4;
            }
        }
        return n;);
}

TEST(Variables, ArraysTakeDynamicIndices) {
    EXPECT_LIKE_CPP(
        int grid[5][7];
        for (int k = 0; k < 35; k++) grid[k / 7][k % 7] = k * i;
        grid[i % 5][2] += 1000;
        return grid[i % 5][i % 7] + grid[3][2];);
}
// clang-format on

TEST(ControlFlow, ASwitchMayHaveMoreCasesThanTheNestingLimit) {
    std::string cases;
    for (int k = 0; k < 600; ++k) cases += "case " + std::to_string(k) + (k % 4 == 3 ? ": n++; break;" : ": n += 2;");
    expect_ints(shader("int", 16, "", "int n = 0; switch (i * 41) {" + cases + "} o[i] = n;"),
                tabulate(16, [](int i) { return i * 41 < 600 ? 7 - (2 * (i * 41 % 4)) : 0; }));
}

TEST(ControlFlow, CallsPassStructsAndWriteThroughPointers) {
    const Spirv module = shader("int", 9, R"(
        struct Pair { ivec2 v; bool swapped; };
        int calls = 0;
        Pair ordered(int a, int b) { calls++; if (a <= b) return Pair(ivec2(a, b), false); return Pair(ivec2(b, a), true); }
        void bump(inout int list[3], int at, out int old) { old = list[at]; list[at] += ordered(at, 1).v.y; }
    )",
                                R"(
        int list[3] = int[](10, 20, 30), old;
        for (int k = 0; k < 2; k++) bump(list, i % 3, old);
        Pair p = ordered(i, 4);
        o[i] = old + list[0] * 100 + (p.swapped ? p.v.y : -p.v.x) * 10000 + calls * 1000000;
    )");
    expect_ints(module, tabulate(9, [](int i) {
                    const int old = (10 * (i % 3 + 1)) + std::max(i % 3, 1);
                    return old + ((i % 3 == 0 ? 12 : 10) * 100) + ((i > 4 ? i : -i) * 10000) + 3000000;
                }));
}

size_t count_memories(const Spirv& module, Space space) {
    return std::ranges::count(spirv::read(module).program.memories, space, &Memory::space);
}

TEST(Variables, ConstantArraysBecomeTables) {
    const Spirv module =
        shader("int", 6, R"(
        struct Item { bool on; int16_t small; int64_t big; };
        const int primes[4] = int[](2, 3, 5, 7);
        Item items[2] = Item[](Item(true, -3s, 1l << 40), Item(false, 9s, 3l << 40));
    )",
               "int fixed_only[2] = int[](i, 1); Item it = items[i % 2];"
               "o[i] = primes[i] + primes[i / 2] + (it.on ? int(it.small) : int(it.big >> 38)) + fixed_only[0];");
    expect_ints(module, {1, 18, 7, 25, 6, 22});
    EXPECT_EQ(count_memories(module, Space::table), 2);
    EXPECT_EQ(count_memories(module, Space::private_), 0);
}

TEST(Variables, LargeArraysAreCopiedByLoops) {
    std::string squares = "0";
    for (int k = 1; k < 700; ++k) squares += "," + std::to_string(k * k);
    const Spirv module = shader("int", 5, "const int squares[700] = int[](" + squares + R"();
        struct Big { int tag; int data[700]; };
        Big make(int tag) { if (tag == 3) return Big(-1, squares); Big b = Big(tag, squares); b.data[tag] = -5; return b; }
    )",
                                R"(
        Big a = make(i), b = make(i + 1), c = a;
        a.data[699] = 0;
        o[i] = c.tag + c.data[i] + c.data[699] + a.data[699] + (i > 1 ? a : b).data[1];
    )");
    expect_ints(module, {488591, 488598, 488599, 488610, 488601});
    EXPECT_LT(std::ranges::count(spirv::read(module).program.insts, Op::store, &Inst::op), 100);
}

TEST(Variables, StartAtZero) {
    expect_ints(shader("int", 3, "", "int hit; if (i == 1) hit = 5; o[i] = hit + 1;"), {1, 6, 1},
                {.optimise_too = false});
}

TEST(Variables, VectorsAndIdsTakeDynamicComponents) {
    expect_ints(shader("int", 3, "", R"(
        ivec3 v = ivec3(1, 2, 3);
        v[i] += 10;
        v.zx = v.xz;
        o[i] = (v * 2)[i] + v.x * 100 + int(gl_NumWorkGroups[i]) * 10000;
    )"),
                {10306, 10324, 11302});
}

TEST(Variables, IdsCountInThreeDimensions) {
    const Spirv module = shader("int", 3, "layout(local_size_y = 2, local_size_z = 2) in;", R"(
        uvec3 g = gl_GlobalInvocationID, size = gl_NumWorkGroups * gl_WorkGroupSize, w = gl_WorkGroupID;
        o[(g.z * size.y + g.y) * size.x + g.x] = int(gl_LocalInvocationIndex + gl_LocalInvocationID.z * 100 + (w.x + w.z * 2) * 1000);
    )");
    expect_ints(module,
                tabulate(48,
                         [](int n) {
                             const int x = n % 6, y = n / 6 % 2, z = n / 12;
                             return (x % 3) + (y * 3) + (z % 2 * 106) + (((x / 3) + (z / 2 * 2)) * 1000);
                         }),
                {.groups = {2, 1, 2}});
}

// Each float of the input holds its own offset in words.
TEST(Memory, FollowsEachLayout) {
    const std::string members = "{ float a; vec3 v; float list[2]; layout(row_major) mat2x3 r; mat2x3 c; Inner s[2]; }";
    const auto with = [&](const std::string& layout) {
        return shader("float", 2,
                      "struct Inner { vec2 p; float q; }; layout(binding = 1, " + layout + " In " + members + " x;", R"(
            mat2x3 whole = x.r;
            float picks[] = float[](x.v[i + 1], x.list[i], x.r[i][2], whole[1][i], x.c[i].y, x.s[i].q);
            for (int k = 0; k < 6; k++) o[i * 6 + k] = picks[k];
        )");
    };
    const Given given{.inputs = {counting<float>(64)}};
    expect_floats(with("std140) uniform"), {5, 8, 24, 17, 29, 38, 6, 12, 25, 21, 33, 42}, 0, given);
    expect_floats(with("std430) buffer"), {5, 7, 14, 11, 17, 26, 6, 8, 15, 13, 21, 30}, 0, given);
    expect_floats(with("scalar) buffer"), {2, 4, 10, 7, 13, 20, 3, 5, 11, 9, 16, 23}, 0, given);
}

TEST(Memory, WildIndicesReadZeroAndWriteNothing) {
    const Spirv module = shader("float", 4, "layout(binding = 1) buffer In { vec4 v[]; }; shared float s[4];", R"(
        int wild = ivec4(1, -1, 1 << 28, 1 << 30)[i];
        float mine[2] = float[](1.0, float(i + 2));
        s[i] = 100.0;
        barrier();
        o[i] = v[wild].y + mine[wild] + s[wild];
        if (i > 0) o[wild] = 9.0;
    )");
    expect_floats(module, {107, 0, 0, 0}, 0, {.inputs = {counting<float>(8)}});
}

TEST(Memory, ArraysKnowTheirLength) {
    const Spirv module = shader("int", 1, "layout(binding = 1) buffer In { vec4 head; vec2 tail[]; };",
                                "o[0] = tail.length() + o.length();");
    expect_ints(module, {4}, {.inputs = {counting<float>(11)}});
    expect_ints(module, {1}, {.inputs = {counting<float>(2)}});
}

TEST(Memory, DescriptorArraysAndAliasesShareSlots) {
    const Spirv module = shader("float", 4, R"(
        layout(binding = 1) buffer A { float x[]; } floats[3];
        layout(binding = 1) buffer B { vec2 x[]; } pairs[3];
        layout(binding = 2) buffer Unused { int unused; };
    )",
                                R"(
        floats[nonuniformEXT(i)].x[0] = 50.0;
        o[i] = pairs[nonuniformEXT(i)].x[0].x + floats[2].x[1] + float(floats[nonuniformEXT(i)].x.length());
    )");
    expect_floats(module, {52, 53, 54, 1}, 0, {.inputs = {counting<float>(1), counting<float>(2), counting<float>(3)}});
}

TEST(Memory, DeviceAddressesFollowALinkedList) {
    struct Node {
        const Node* next;
        int32_t values[2];
    };
    const Node last{nullptr, {100, 200}}, middle{&last, {10, 20}}, first{&middle, {1, 2}};
    const Spirv module = shader("int", 2, R"(
        layout(buffer_reference) buffer Node;
        layout(buffer_reference, buffer_reference_align = 8) buffer Node { Node next; int values[2]; };
        layout(push_constant) uniform P { Node head; };
    )",
                                "for (Node n = head; uint64_t(n) != 0; n = n.next) o[i] += n.values[i];");
    expect_ints(module, {111, 222}, {.constants = std::vector{&first}});
}

TEST(Memory, NarrowAndWideNumbersAreStored) {
    const Spirv module = shader("int", 1, R"(
        layout(binding = 1) buffer In { i8vec2 bytes; uint16_t word; float16_t h; bool flag; double d; };
    )",
                                R"(
        d = 1e10lf + double(h);
        bytes.y += bytes.x;
        o[0] = int(bytes.y) + int(word);
        o[1] = int(int64_t(d * 2.0lf) - 20000000000l) + (flag ? 100 : 0);
        o[2] = int(pack32(u16vec2(word, 1us)) + unpack8(0x04030201u).z);
    )");
    expect_ints(module, {65535 - 5, 103, 0x1ffff + 3},
                {.inputs = {std::vector<uint32_t>{0xfffffdfe, 0x3e00, 7, 0, 0, 0}}});
}

TEST(Groups, ShareMemoryAcrossBarriersAndAtomics) {
    const Spirv module =
        shader("int", 20, "shared int total, least; shared uint64_t bits; shared float sum; shared bool odd[20];", R"(
        int l = int(gl_LocalInvocationID.x);
        if (l == 0) { total = 0; least = 99; bits = 0; sum = 0.0; }
        odd[l] = (l & 1) != 0;
        barrier();
        if (odd[19 - l]) atomicAdd(total, l);
        atomicMin(least, 3 - l);
        atomicOr(bits, 1ul << (l + 30));
        atomicAdd(sum, 0.5);
        memoryBarrierShared();
        barrier();
        if (l != 0) return;
        atomicAdd(o[0], total);
        atomicExchange(o[1], least);
        atomicCompSwap(o[2], 0, int(bits >> 40));
        atomicCompSwap(o[3], 5, 6);
        atomicMax(o[4], int(atomicExchange(sum, 0.0)));
    )");
    expect_ints(module, {270, -16, 1023, 0, 10}, {.groups = {3, 1, 1}});
}

TEST(Groups, FloatExtremesAreAtomicInTheVulkanMemoryModel) {
    expect_floats(shader("float", 24, R"(
        #pragma use_vulkan_memory_model
        #extension GL_KHR_memory_scope_semantics : require
        #extension GL_EXT_shader_atomic_float2 : require
        shared double least;)",
                         R"(
        if (i % 24 == 0) least = 0;
        controlBarrier(gl_ScopeWorkgroup, gl_ScopeWorkgroup, gl_StorageSemanticsShared, gl_SemanticsAcquireRelease);
        atomicMin(least, double(i * 7 % 24 - 30));
        atomicMax(o[0], i == 5 ? intBitsToFloat(-1) : float(i * 7 % 48), gl_ScopeDevice, gl_StorageSemanticsBuffer, gl_SemanticsRelease);
        barrier();
        if (i == 0) o[1] = float(least);)"),
                  {47, -30}, 0, {.groups = {2, 1, 1}});
}

TEST(Groups, DerivativesComeFromQuads) {
    const Spirv module = shader("float", 8,
                                "#extension GL_NV_compute_shader_derivatives : require\nlayout(local_size_x = 8, "
                                "derivative_group_linearNV) in;",
                                "float v = -float(i * i); o[i] = dFdx(v) + dFdyFine(v) * 100.0 + fwidthFine(v) * 1e4;");
    expect_floats(module, {49599, 89199, 89595, 129195, 287991, 327591, 327987, 367587}, 0);
}

TEST(Constants, SpecialisationReachesSizesAndBranches) {
    const Spirv module =
        shader("int", 1, R"(
        layout(local_size_x_id = 0) in;
        layout(constant_id = 1) const int n = 2;
        layout(constant_id = 2) const bool negate = false;
        layout(constant_id = 3) const double scale = 1.0;
        const int length = n * 2 + (negate ? 1 : 0);
        shared int s[length];
    )",
               "s[i] = s.length(); o[i] = (negate ? -s[i] : s[i]) * int(scale) + int(gl_WorkGroupSize.x);");
    expect_ints(module, {5, 0});
    expect_ints(module, {-68, -68},
                {.options = {.specialisations = {{0, 2}, {1, 3}, {2, 256}, {3, std::bit_cast<uint64_t>(10.0)}}}});
    const auto listed = spirv::spec_constants(module);
    const auto n = std::ranges::find(listed, "n", &spirv::SpecConstant::name);
    ASSERT_NE(n, listed.end());
    EXPECT_TRUE(n->id == 1 && n->type == Type::i32 && n->is_signed);
}

template <class T>
struct Expression {
    const char* glsl;
    T value;
};

// The operands come from push constants, so that neither glslang nor spirv-opt can fold them.
template <class T>
std::pair<Spirv, std::vector<T>> evaluating(const std::string& type, const std::string& operands,
                                            const std::string& locals, const std::vector<Expression<T>>& expressions) {
    std::string body = locals;
    std::vector<T> values;
    for (const auto& [glsl, value] : expressions) {
        body += "o[" + std::to_string(values.size()) + "] = " + type + "(" + glsl + ");\n";
        values.push_back(value);
    }
    return {shader(type, 1, "layout(push_constant) uniform P { " + operands + " };", body), values};
}

TEST(Arithmetic, Integers) {
    const auto [module, values] = evaluating<int32_t>("int", "int a, b, zero; uint u;", "uint hi, lo; int shi, slo;",
                                                      {
                                                          {"a / b", -3},
                                                          {"a % b", 5},
                                                          {"a % 4", 1},
                                                          {"a % 5", 2},
                                                          {"-a % -b", -5},
                                                          {"u / b", 0xee86db78 / 7},
                                                          {"u % b", 0xee86db78 % 7},
                                                          {"a / zero", -1},
                                                          {"a >> 2", -6},
                                                          {"u >> 28", 14},
                                                          {"b << int8_t(b)", 896},
                                                          {"~a ^ (a & b | 8)", 31},
                                                          {"abs(a) + sign(a)", 22},
                                                          {"clamp(a, -b, b)", -7},
                                                          {"min(u, b) + max(a, b)", 14},
                                                          {"clamp(u, 1u, 9u)", 9},
                                                          {"a < b", 1},
                                                          {"u > b", 1},
                                                          {"a >= b || u <= b", 0},
                                                          {"any(equal(ivec2(a, b), ivec2(7)))", 1},
                                                          {"all(notEqual(ivec2(a, b), ivec2(7)))", 0},
                                                          {"(a < 0) == (b < 0)", 0},
                                                          {"mix(ivec2(a), ivec2(b), bvec2(a > 0, b > 0)).y", 7},
                                                          {"bitCount(a)", 29},
                                                          {"bitfieldReverse(b)", static_cast<int32_t>(0xe0000000)},
                                                          {"findLSB(u)", 3},
                                                          {"findMSB(a)", 4},
                                                          {"findMSB(u)", 31},
                                                          {"findLSB(zero)", -1},
                                                          {"bitfieldExtract(a, 1, 3)", -4},
                                                          {"bitfieldExtract(u, 24, b)", 0x6e},
                                                          {"bitfieldInsert(zero, a, 4, 4)", 0x90},
                                                          {"(uaddCarry(u, u, hi), hi)", 1},
                                                          {"(usubBorrow(uint(b), u, hi), hi)", 1},
                                                          {"(umulExtended(u, 16u, hi, lo), hi)", 14},
                                                          {"(imulExtended(a, b, shi, slo), shi + slo)", -162},
                                                          {"int64_t(a) * int64_t(u) >> 32", -22},
                                                          {"uint8_t(a)", 233},
                                                          {"int16_t(u)", -9352},
                                                      });
    expect_ints(module, values, {.constants = Ints{-23, 7, 0, static_cast<int32_t>(0xee86db78)}});
}

TEST(Arithmetic, Packing) {
    const auto [module, values] = evaluating<int32_t>("int", "vec4 v; uint u;", "",
                                                      {
                                                          {"packUnorm4x8(v)", 0x33ff0040},
                                                          {"packSnorm4x8(v)", 0x197f8120},
                                                          {"packUnorm2x16(v.xy)", 0x4000},
                                                          {"packSnorm2x16(v.yx)", 0x20008001},
                                                          {"packHalf2x16(v.yx)", 0x3400bc00},
                                                          {"unpackUnorm4x8(u).w * 255.0 + 0.5", 0xc0},
                                                          {"unpackSnorm4x8(u).w * 127.0 - 0.5", -64},
                                                          {"unpackUnorm2x16(u).x * 65535.0 + 0.5", 0x3c00},
                                                          {"unpackSnorm2x16(u).y * 32767.0 - 0.5", -0x4000},
                                                          {"unpackHalf2x16(u).y", -2},
                                                          {"floatBitsToInt(v.z)", 0x40000000},
                                                          {"packDouble2x32(uvec2(0, u))", -2},
                                                          {"unpackDouble2x32(double(v.z)).y", 0x40000000},
                                                      });
    expect_ints(module, values, {.constants = Floats{0.25F, -1, 2, 0.2F, std::bit_cast<float>(0xc0003c00)}});
}

// In the expressions, T is the scalar type, and P(vec3) and the like are its vectors and matrices.
void expect_for_each_width(const std::vector<Expression<float>>& expressions, bool doubles_too) {
    struct Width {
        std::string scalar, name;
        double tolerance;
    };
    for (const Width& width :
         {Width{"float16_t", "f16##name", 2e-2}, {"float", "name", 5e-4}, {"double", "d##name", 1e-6}}) {
        if (width.scalar == "double" && !doubles_too) continue;
        SCOPED_TRACE(width.scalar);
        const std::string locals = "#define T " + width.scalar + "\n#define P(name) " + width.name + R"(
            T x = T(given.x), y = T(given.y), z = T(given.z), whole; int e;
            P(vec3) u = P(vec3)(x, y, z), v = P(vec3)(1, 2, 2) * T(given.w), n = P(vec3)(0, given.w, 0);
            P(mat3) m = P(mat3)(u, v, n);
            P(mat4) big = P(mat4)(P(vec4)(u, 0), P(vec4)(v, 0), P(vec4)(n, 0), P(vec4)(v, 2));
            P(mat2x3) tall = P(mat2x3)(u, v);
        )";
        const auto [module, values] = evaluating<float>("float", "vec4 given;", locals, expressions);
        expect_floats(module, values, width.tolerance, {.constants = Floats{0.75F, -2.5F, 3, 1}});
    }
}

TEST(Arithmetic, Floats) {
    expect_for_each_width(
        {
            {"x * y - z / x", -5.875},
            {"mod(y, z)", 0.5},
            {"fma(x, y, z)", 1.125},
            {"roundEven(y)", -2},
            {"round(x)", 1},
            {"trunc(y)", -2},
            {"floor(y)", -3},
            {"ceil(x)", 1},
            {"fract(y)", 0.5},
            {"abs(y) * sign(y)", -2.5},
            {"min(x, y) + max(x, y)", -1.75},
            {"clamp(z, y, x)", 0.75},
            {"mix(y, z, x)", 1.625},
            {"step(x, z)", 1},
            {"smoothstep(T(0), z, x)", 0.15625},
            {"sqrt(z)", std::numbers::sqrt3_v<float>},
            {"inversesqrt(z)", std::numbers::inv_sqrt3_v<float>},
            {"modf(y, whole)", -0.5},
            {"whole", -2},
            {"frexp(z, e)", 0.75},
            {"e", 2},
            {"ldexp(x, e)", 3},
            {"int(y)", -2},
            {"uint8_t(z)", 3},
            {"T(uint(z)) + T(int(y))", 1},
            {"isnan(sqrt(y))", 1},
            {"isinf(z / (x - T(0.75)))", 1},
            {"sqrt(y) != sqrt(y)", 1},
            {"sqrt(y) >= x", 0},
            {"x > y && y <= z", 1},
        },
        true);
}

TEST(Arithmetic, Transcendentals) {
    const float x = 0.75F, y = -2.5F, z = 3;
    expect_for_each_width(
        {
            {"sin(y)", std::sin(y)},          {"cos(y)", std::cos(y)},           {"tan(x)", std::tan(x)},
            {"asin(x)", std::asin(x)},        {"acos(x)", std::acos(x)},         {"atan(y)", std::atan(y)},
            {"atan(x, y)", std::atan2(x, y)}, {"sinh(y)", std::sinh(y)},         {"cosh(y)", std::cosh(y)},
            {"tanh(x)", std::tanh(x)},        {"asinh(y)", std::asinh(y)},       {"acosh(z)", std::acosh(z)},
            {"atanh(x)", std::atanh(x)},      {"pow(x, y)", std::pow(x, y)},     {"exp(x)", std::exp(x)},
            {"exp2(x)", std::exp2(x)},        {"log(z)", std::log(z)},           {"log2(z)", std::log2(z)},
            {"degrees(z)", 171.887F},         {"radians(z * z * z)", 0.471239F},
        },
        false);
}

TEST(Arithmetic, VectorsAndMatrices) {
    expect_for_each_width(
        {
            {"dot(u, v)", 1.75},
            {"length(v)", 3},
            {"length(y)", 2.5},
            {"distance(v, n)", std::sqrt(6.0F)},
            {"cross(u, v).x", -11},
            {"cross(u, v).y", 1.5},
            {"normalize(v).z", 2.0F / 3},
            {"faceforward(v, u, n).y", 2},
            {"faceforward(v, u, v).y", -2},
            {"reflect(u, n).y", 2.5},
            {"refract(-v / z, n, x).y", -std::sqrt(0.6875F)},
            {"refract(-v / z, n, z).x", 0},
            {"(m * v).y", 3.5},
            {"(u * m).y", 1.75},
            {"(m * tall)[1].z", 7},
            {"(tall * u.xy).z", -2.75},
            {"(tall * z)[1].y", 6},
            {"transpose(tall)[2].x", 3},
            {"outerProduct(u, v.xy)[1].z", 6},
            {"determinant(m)", 1.5},
            {"determinant(big)", 3},
            {"determinant(P(mat2)(u.xy, v.xy))", 4},
            {"(inverse(m) * u).x", 1},
            {"(inverse(m) * u).y", 0},
            {"inverse(P(mat2)(u.xy, v.xy))[0].y", 0.625},
            {"(inverse(big) * big[3]).w", 1},
            {"inverse(big)[3].y", -0.5},
        },
        true);
}

}  // namespace
}  // namespace heddle::test
