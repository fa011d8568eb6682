#include "ir/text.h"

#include <gtest/gtest.h>

#include <fstream>
#include <functional>
#include <sstream>

#include "ir/builder.h"
#include "ir/error.h"
#include "ir/validate.h"
#include "support/helpers.h"
#include "support/run.h"

namespace heddle {
namespace {

std::string read_source(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream(SOURCE_DIR "/" + path).rdbuf();
    return text.str();
}

std::string reprint(std::string_view text) {
    const Module module = parse(text);
    return print(module.program, module.interface);
}

TEST(Text, VersionOneOpensAndRuns) {
    const Module module = parse(read_source("tests/ir/version1.hir"));
    EXPECT_EQ(module.interface.name, "café \"one\"");
    ASSERT_EQ(module.interface.bindings.size(), 2);
    EXPECT_EQ(module.interface.bindings[0].binding, 7);
    EXPECT_EQ(module.interface.bindings[1].name, "buffer1");
    EXPECT_EQ(module.interface.parameters.at(1).slot, 1);
    std::vector<uint32_t> out(9), light(2);
    test::run(module, {}, {1, 1, 1}, {out, light}, test::bytes_of(3));
    EXPECT_EQ(out, (std::vector<uint32_t>{4 * 36, 37, 39, 34, 35, 36, 36, 36, 36}));
}

TEST(Text, TheManualsExampleRuns) {
    const std::string page = read_source("docs/ir.md");
    const size_t start = page.find("heddle-ir 1");
    std::vector<float> matrix{1, 2, 3, 4, 5, 6}, sums(2);
    test::run(parse(page.substr(start, page.find("```", start) - start)), {}, {1, 1, 1}, {matrix, sums},
              test::bytes_of(3));
    EXPECT_EQ(sums, (std::vector<float>{6, 15}));
}

TEST(Text, PrintsWhatItParsed) {
    const std::string once = reprint(read_source("tests/ir/version1.hir"));
    EXPECT_EQ(reprint(once), once);
    for (const char* part :
         {"slot 0 \"out\" set=1 binding=7 element=2 type=i32 written\n", "@3 = table data=02030507\n", "\nline 9\n",
          "loop $1 (%10:i32 = 0, %11:f64 = 0.5:f64) {\n", "fmul %11, 2.0 relaxed\n"}) {
        EXPECT_NE(once.find(part), std::string::npos) << part << "is not in\n" << once;
    }
}

TEST(Text, ByteOrderMarkAndCarriageReturnsChangeNothing) {
    const std::string clean = read_source("tests/ir/version1.hir");
    std::string windows = "\xef\xbb\xbf";
    for (const char c : clean) windows += c == '\n' ? "\r\n" : std::string(1, c);
    EXPECT_EQ(reprint(windows), reprint(clean));
}

TEST(Text, ConstantsKeepTheirBits) {
    Builder b({1, 1, 1}, Builder::Mode::verbatim);
    for (const Type type : {Type::b1, Type::i8, Type::i16, Type::i32, Type::i64, Type::f16, Type::f32, Type::f64}) {
        for (unsigned shift = 0; shift < bit_width(type); ++shift) {
            for (const uint64_t bits :
                 {1ULL << shift, ~0ULL << shift, ~0ULL << shift ^ sign_bit(type), 0x9e3779b97f4a7c15ULL >> shift}) {
                b.var(b.constant(type, bits));
            }
        }
    }
    const Program program = b.finish();
    EXPECT_TRUE(parse(print(program)).program.insts == program.insts);
}

TEST(Text, ErrorsNameTheLineAndTheCause) {
    const std::pair<std::string, std::string> cases[] = {
        {"group 33 32", "line 2: the limit on work-items in a group is 1024"},
        {"group 0", "line 2: a group cannot be empty"},
        {"kernel \"open", "line 2: a string is not closed"},
        {"@a = heap", "line 2: expected one of buffer, uniform"},
        {"@a = buffer slot=30000", "line 2: the limit on slots"},
        {"@a = constants size=4097", "line 2: the limit on bytes of constants"},
        {"@a = shared size=1048576\n@b = shared size=1", "line 3: the limit on bytes of shared"},
        {"@a = private size=0xffffffff", "line 2: the limit on bytes of private"},
        {"@a = table data=123", "line 2: expected pairs of hexadecimal digits"},
        {"@a = raw\n@a = raw", "line 3: \"@a\" is defined twice"},
        {"parameter \"p\" i32 offset=4093", "line 2: the limit on the end of this parameter"},
        {"fence\ngroup 4", "line 3: declarations come before the code"},
        {"%a = frob 1", "line 2: expected an operation, not \"frob\""},
        {"%a = add %b, 1", "line 2: \"%b\" is not defined"},
        {"%a = add 1", "line 2: expected \",\", not the end of the line"},
        {"%a = add 1, 2, 3", "line 2: expected the end of the line"},
        {"%a = add 256:i8, 1", "line 2: \"256\" is not a constant of type i8"},
        {"%a:i64 = add 1, 2", "line 2: \"%a\" is i32, not i64"},
        {"%a = zext 1", "line 2: zext needs its result's type"},
        {"%a = global_id", "line 2: \"global_id\" needs a number"},
        {"%a = barrier", "line 2: there are 1 names for 0 values"},
        {"%a = local_index\n%a = local_index", "line 3: \"%a\" is defined twice"},
        {"}", "line 2: this } closes nothing"},
        {"block {\n} else {", "line 3: this else has no if"},
        {"block {\nfence", "line 3: a construct is not closed"},
        {"block {\nyield\nfence\n}", "line 4: this statement is unreachable"},
        {"loop {\nrepeat\nfence\n}", "line 4: this statement is unreachable"},
        {"loop {\nblock {\nrepeat\n}\n}", "line 4: repeat belongs at the very end"},
        {"block $a {\n}\nblock {\nbreak $a\n}", "line 5: \"$a\" is not defined"},
        // For later stages only.
        {"@a = buffer slot=0 invariant", "line 2: \"invariant\" is only for"},
        {"@a = buffer slot=0\nstore @a[0], 1 in_bounds", "line 3: \"in_bounds\" is only for"},
        {"@a = buffer slot=0\n%x:i32 = load @a[0] movable", "line 3: \"movable\" is only for"},
        {"@a = buffer slot=0\nstore @a[0], 1 bytes=1", "line 3: \"bytes\" is only for"},
        {"each {\n}", "line 2: \"each\" is only for"},
        {"%a = any true", "line 2: \"any\" is only for"},
        {"%a = is_item", "line 2: \"is_item\" is only for"},
        {"%a = add 1:vi32, 2", "line 2: expected a scalar type"},
        // The validator's.
        {"%a = add 1, 2:i64", "line 2: bad add: its operands and result differ in type"},
        {"%a = fadd 1, 2", "line 2: bad fadd: it needs floats"},
        {"%a = eq true, false", "line 2: bad eq: it needs integers"},
        {"%a:i8 = zext 1", "line 2: bad zext: it cannot convert"},
        {"%a:i16 = ftos 1.0", "line 2: bad ftos: it cannot convert"},
        {"%a = local_id.3", "line 2: bad local_id: an id is"},
        {"%a = quad_swap.1 5", "line 2: bad quad_swap: it needs"},
        {"subgroup 12", "line 2: a subgroup's size is a power of two"},
        {"subgroup 8\n%a = subgroup_scan.16 add 1", "line 3: bad subgroup_scan: a cluster is"},
        {"subgroup 8\n%a = subgroup_reduce.8 fadd 1", "line 3: bad subgroup_reduce: it combines with"},
        {"print.0 1", "line 2: bad print: it needs a string"},
        {"string 1 \"a\"", "line 2: expected \"0\""},
        {"@a = buffer slot=0\n%a = image_query.0 @a, 0", "line 3: bad image_query: its memory is not an image"},
        {"@a = buffer slot=0 image=line\nimage_store @a, 0, 0, 0, 0, 1.0", "line 3: bad image_store: its operands"},
        {"if 1 {\n}", "line 2: bad if: its condition is not a bool"},
        {"block {\n%a = local_index\n}\n%b = add %a, 1", "line 5: bad add: an operand is not visible"},
        {"%a = if true {\nyield 1\n} else {\nyield 1.0\n}", "line 3: bad break: it passes a value of the wrong type"},
        {"loop (%i = 0) {\n}", "line 3: bad repeat: it passes the wrong number"},
        {"%v = var 1\n%a = add %v, 1", "line 3: bad add: a variable is only for get and set"},
        {"%a = get 1", "line 2: bad get: it needs a variable"},
        {"@a = constants size=4\nstore @a[0], 1", "line 3: bad store: it writes to read-only memory"},
        {"@a = buffer slot=0\nstore @a[0], true", "line 3: bad store: memory holds integers and floats"},
        {"@a = raw\nstore @a[0], 1", "line 3: bad store: an index is"},
        {"@a = private size=8\nstore @a[2], 1", "line 3: bad store: in private memory"},
        {"@a = shared size=8\natomic_add @a[0], 1:i16", "line 3: bad atomic_add: an atomic is"},
        {"@a = shared size=8\n%n = buffer_size @a", "line 3: bad buffer_size: it needs a buffer"},
    };
    for (const auto& [code, message] : cases) {
        const std::string text = "heddle-ir 1\n" + code;
        EXPECT_EQ(test::refusal([&] { parse(text); }).substr(0, message.size()), message) << code;
    }
    EXPECT_EQ(test::refusal([] { parse(""); }), "line 1: IR text starts with \"heddle-ir 1\"");
    EXPECT_EQ(test::refusal([] { parse("\nheddle-ir 2"); }), "line 2: expected version 1, not \"2\"");
}

TEST(Text, PrintsImagesAndSubgroupsAsTheyWereWritten) {
    const std::string text = R"(heddle-ir 1
group 16 1 1
subgroup 16
@0 = buffer slot=0 image=plane
sampler 0 slot=0
sampler 1 linear mirrored_repeat normalized
string 0 "%f at %lu"

%1:f32 = image_sample.2 @0 sampler=1, 0.5, 0.5, 0.0, 0.0, 0.0, 1, 0, 0
%2:f32 = subgroup_prefix.4 fmax %1
%3:i64 = clock
%4:bool = print.0 %2, %3
%5:i32 = ballot %4
image_store @0, %5, 0, 0, 0, %1, %1, %2, 1.0
)";
    EXPECT_EQ(reprint(text), text);
}

TEST(Text, NestingIsAcceptedUpToItsLimit) {
    const auto nested = [](unsigned depth) {
        std::string text = "heddle-ir 1\n";
        for (unsigned i = 0; i < 2 * depth; ++i) text += i < depth ? "block {\n" : "}\n";
        return text;
    };
    EXPECT_EQ(reprint(reprint(nested(512))), reprint(nested(512)));
    EXPECT_EQ(test::refusal([&] { parse(nested(513)); }), "line 514: the limit on nesting is 512");
}

TEST(Text, DamagedTextsOpenOrNameALine) {
    const std::string text = read_source("tests/ir/version1.hir");
    for (size_t at = 0; at < text.size(); ++at) {
        const std::string damaged = std::string(text).erase(at, 1 + (at % 7));
        std::string printed;
        const std::string error = test::refusal([&] { printed = reprint(damaged); });
        ASSERT_TRUE(printed.empty() ? error.starts_with("line ") : reprint(printed) == printed) << error << damaged;
    }
}

TEST(Text, PrintsLaterStages) {
    Builder b({8, 1, 1}, Builder::Mode::verbatim);
    const MemoryId memory = b.add_memory({.invariant = true});
    b.begin_each();
    const Value mask = b.append({.op = Op::is_item, .type = Type::vb1});
    const Value index = b.constant(Type::vi32, 3);
    b.append({.op = Op::load,
              .type = Type::vi32,
              .flags = flag::in_bounds,
              .bytes = 1,
              .memory = memory,
              .args = {index, mask},
              .imm = Inst::pair(0, 2)});
    b.end();
    const Program program = b.finish();
    validate(program);
    EXPECT_EQ(print(program),
              "heddle-ir 1\ngroup 8 1 1\n@0 = buffer slot=0 invariant\n\neach {\n    %1:vbool = is_item\n"
              "    %2:vi32 = load @0[3:vi32 * 2] if %1 bytes=1 in_bounds\n}\n");
}

// What no text can spell: the links between instructions.
TEST(Validator, RefusesBrokenStructure) {
    enum : Value {
        id = 1,
        zero,
        loop,
        parameter,
        condition,
        branch,
        exit,
        otherwise,
        skip,
        branch_end,
        repeat,
        loop_end,
        result
    };
    const Program good = parse(
                             "heddle-ir 1\n%id = local_index\n%r = loop $l (%i = 0) {\n%c = ult %id, %i\nif %c "
                             "{\nbreak $l %i\n}\nrepeat %id\n}")
                             .program;
    ASSERT_EQ(good.size(), result + 1);
    struct Case {
        Value at;
        std::string reason;
        void (*damage)(std::vector<Inst>&);
    };
    const Case cases[] = {
        {condition, "an operand is not a value", [](auto& p) { p[condition].args[0] = 999; }},
        {condition, "an operand is not a value", [](auto& p) { p[id] = {}; }},
        {condition, "an operand is not visible here", [](auto& p) { p[condition].args[0] = result; }},
        {condition, "it has too many operands", [](auto& p) { p[condition].args[2] = id; }},
        {condition, "it does not follow a loop or an end",
         [](auto& p) { p[id] = p[zero], p[condition] = p[parameter], p[parameter] = {}, p[loop].args[1] = 0; }},
        {loop, "it does not name its end", [](auto& p) { p[loop].imm = branch_end; }},
        {loop, "its list of operands does not exist", [](auto& p) { p[loop].args[1] = 99; }},
        {branch, "it does not name its else", [](auto& p) { p[otherwise] = {}; }},
        {otherwise, "the region before it does not end with a jump", [](auto& p) { p[exit] = {}; }},
        {exit, "it is not inside the construct that it names", [](auto& p) { p[exit].imm = id; }},
        {exit, "it is not at the very end of a loop", [](auto& p) { p[exit].op = Op::repeat; }},
        {repeat, "it is unreachable", [](auto& p) { p[skip] = p[exit]; }},
        {result, "it names the wrong construct or position", [](auto& p) { p[result].imm = branch; }},
        {zero, "its bits do not fit its type", [](auto& p) { p[zero].imm = 1ULL << 32; }},
    };
    for (const Case& c : cases) {
        Program program = good;
        c.damage(program.insts);
        const Violation violation = find_violation(program).value_or(Violation{});
        EXPECT_EQ(std::pair(violation.at, violation.reason), std::pair(c.at, c.reason));
    }
    Program program = good;
    program.insts[condition].type = Type::i32;
    EXPECT_EQ(test::refusal([&] { validate(program); }),
              "invalid program: instruction 5 (ult, %3): a comparison gives a bool");
}

}  // namespace
}  // namespace heddle
