// The option parser, the helper process and the cache.
#include "frontend/opencl_c/compile.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <sys/wait.h>

#include <csignal>
#include <thread>

#include "frontend/cache/cache.h"
#include "frontend/opencl_c/helper_process.h"
#include "ir/error.h"
#include "support/files.h"
#include "support/scratch_folder.h"

namespace heddle::opencl_c {
namespace {

namespace fs = std::filesystem;
using Strings = std::vector<std::string>;

const std::string plain = "kernel void k(global int* x) { x[0] = 1; }\n";
const std::string including = "#include <value.h>\nkernel void k(global int* x) { x[0] = VALUE; }\n";

Output build(const std::string& source, const std::string& options = "", const std::string& cache = "") {
    const SourceFile file{"k.cl", source};
    return compile({&file, 1}, parse_options(options, Stage::compile), cache);
}

// The helper that this thread started, or 0.
pid_t helper() {
    pid_t child = 0;
    std::ifstream("/proc/thread-self/children") >> child;
    return child;
}

TEST(Options, SplitAtBlanksOutsideQuotes) {
    const Options options = parse_options(" -D A=1\t-DB=\"2 + 3\"\n-I \"my dir\" -Ia\\ b -DS=\\\"s\\\" -g -w", {});
    EXPECT_EQ(options.clang, (Strings{"-DA=1", "-DB=2 + 3", "-Imy dir", "-Ia b", "-DS=\"s\"", "-w",
                                      "-debug-info-kind=line-tables-only"}));
    EXPECT_FALSE(options.relaxed_math);
    EXPECT_TRUE(parse_options("-cl-unsafe-math-optimizations", Stage::link).relaxed_math);
}

TEST(Options, OnlyThoseOfTheStageAreTaken) {
    for (const char* text : {"-load x.so", "-o out", "-cl-std=CL4.0", "-D", "-DA=\"", "-create-library", "x.cl"})
        EXPECT_THROW(parse_options(text, Stage::compile), Error) << text;
    for (const char* text : {"-DA", "-Werror", "-enable-link-options"})
        EXPECT_THROW(parse_options(text, Stage::link), Error) << text;
}

TEST(Helper, LogsLinesAndWarnings) {
    const Output failed = build("\n\nkernel void k() { nothing(); }");
    EXPECT_TRUE(failed.spirv.empty());
    EXPECT_NE(failed.log.find("k.cl:3:19: error"), std::string::npos) << failed.log;
    EXPECT_NE(build("#warning careful\n" + plain).log.find("careful"), std::string::npos);
    EXPECT_EQ(build("#warning careful\n" + plain, "-w").log, "");
    EXPECT_TRUE(build("#warning careful\n" + plain, "-Werror").spirv.empty());
}

TEST(Helper, ReadsSourceAsEditorsSaveIt) {
    const Output saved = build("\xEF\xBB\xBF// é\r\nkernel void k(global int* x) {\r\n x[0] = \\\r\n1; }\r\n");
    EXPECT_EQ(saved.log, "");
    EXPECT_EQ(saved.spirv, build(plain).spirv);
}

TEST(Helper, DefinesOnlyWhatHeddleHas) {
    const std::string check = R"(
        #if !defined(cl_khr_fp64) || __OPENCL_VERSION__ != 300 || __OPENCL_C_VERSION__ != VERSION
        #error missing
        #endif
        #if defined(__opencl_c_pipes) || defined(cl_ext_float_atomics) || defined(cl_intel_subgroups)
        #error extra
        #endif
    )";
    for (const char* options : {"-DVERSION=120", "-cl-std=CL2.0 -DVERSION=200", "-cl-std=CL3.0 -DVERSION=300"})
        EXPECT_EQ(build(check + plain, options).log, "") << options;
}

TEST(Helper, RefusesAHeaderThatNeverEnds) {
    EXPECT_NE(build("#include \"/dev/zero\"\n").log.find("/dev/zero"), std::string::npos);
}

TEST(Helper, TakesDeepNestingAndNamesWhatIsTooDeep) {
    const auto log_with = [](const std::string& value) {
        return build("kernel void k(global int* x) { x[0] = " + value + "; }").log;
    };
    EXPECT_EQ(log_with(std::string(600, '(') + "1" + std::string(600, ')')), "");
    EXPECT_EQ(log_with(std::string(5000, '~') + "x[1]"), "");
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "nested too deeply", log_with(std::string(1000000, '~') + "x[1]"));
}

TEST(Helper, BoundsTheExpansionOfMacros) {
    std::string by_name = "#define A0\n", by_argument = ";";
    for (int i = 0; i < 40; ++i) {
        by_name += fmt::format("#define A{0} A{1} A{1}\n", i + 1, i);
        by_argument = fmt::format("TWICE({})", by_argument);
    }
    stop_helpers();
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "k.cl:42:1: the expansion of macros", build(by_name + "A40").log);
    EXPECT_PRED_FORMAT2(testing::IsSubstring, "the expansion of macros",
                        build("#define TWICE(x) x x\n" + by_argument).log);
}

TEST(Helper, StaysWarmAndIsReplacedIfKilled) {
    stop_helpers();
    const Output first = build(plain);
    const pid_t child = helper();
    ASSERT_NE(child, 0);
    EXPECT_EQ(build(plain).spirv, first.spirv);
    EXPECT_EQ(helper(), child);
    kill(child, SIGKILL);
    EXPECT_EQ(build(plain).spirv, first.spirv);
    EXPECT_NE(helper(), child);
}

TEST(Helper, IsNotSharedAfterAFork) {
    const Output first = build(plain);
    const pid_t ours = helper(), copy = fork();
    if (copy == 0) _exit(build(plain).spirv == first.spirv && helper() != 0 ? 0 : 1);
    int status = -1;
    waitpid(copy, &status, 0);
    EXPECT_EQ(status, 0);
    EXPECT_EQ(build(plain).spirv, first.spirv);
    EXPECT_EQ(helper(), ours);
}

struct Cache : testing::Test {
    // Whether the build needed no helper. Either way, it must give what a build without the cache gives.
    bool hits(const std::string& source, const std::string& options = "") const {
        stop_helpers();
        const Output output = build(source, options, cache);
        const bool hit = helper() == 0;
        const Output fresh = build(source, options);
        EXPECT_FALSE(output.spirv.empty()) << output.log;
        EXPECT_EQ(output.spirv, fresh.spirv);
        EXPECT_EQ(output.log, fresh.log);
        return hit;
    }

    std::vector<fs::path> entries() const {
        std::vector<fs::path> files;
        for (const auto& entry : fs::recursive_directory_iterator(cache)) {
            if (entry.is_regular_file()) files.push_back(entry);
        }
        return files;
    }

    test::ScratchFolder folder;
    std::string cache = folder.path / "cache";
};

TEST_F(Cache, IsKeyedOnSourceAndOptions) {
    const std::string source = "#warning kept\nkernel void k(global int* x) { x[0] = N; }";
    EXPECT_FALSE(hits(source, "-DN=1"));
    EXPECT_TRUE(hits(source, "-D N=1"));
    EXPECT_FALSE(hits(source, "-DN=2"));
    EXPECT_FALSE(hits(plain, "-DN=2"));
    EXPECT_FALSE(hits("// __DATE__\n" + plain));
    EXPECT_EQ(entries().size(), 3U);
}

TEST_F(Cache, SeesHeadersChangeAndAppear) {
    const std::string options = "-I \"" + (folder.path / "a").string() + "\" -I\"" + (folder.path / "b").string() + '"';
    folder.write("b/value.h", "#define VALUE 1");
    EXPECT_FALSE(hits(including, options));
    EXPECT_TRUE(hits(including, options));
    folder.write("b/value.h", "#define VALUE 2");
    EXPECT_FALSE(hits(including, options));
    folder.write("a/other.h", "");
    hits(including, options);
    folder.write("a/value.h", "#define VALUE 3");
    EXPECT_FALSE(hits(including, options));
}

TEST_F(Cache, FollowsTheWorkingDirectory) {
    const fs::path before = fs::current_path();
    for (const std::string value : {"1", "2"}) {
        fs::current_path(folder.write(value + "/value.h", "#define VALUE " + value).parent_path());
        EXPECT_FALSE(hits(including));
    }
    fs::current_path(before);
}

TEST_F(Cache, SurvivesDamageAndAFolderThatCannotBeMade) {
    hits(plain);
    const fs::path entry = entries().at(0);
    std::string bytes = read_file(entry, cache::Entry::shard_bytes);
    bytes[bytes.size() / 2] ^= 1;
    for (const std::string& damaged : {bytes, bytes.substr(0, 70)}) {
        folder.write(entry, damaged);
        EXPECT_FALSE(hits(plain));
    }
    EXPECT_TRUE(hits(plain));
    cache = folder.write("file", "") / "cache";
    EXPECT_FALSE(hits(plain));
}

TEST_F(Cache, StaysWithinItsBound) {
    hits(plain);
    const fs::path entry = entries().at(0), old = folder.write(entry.parent_path() / "old", "");
    fs::resize_file(old, cache::Entry::shard_bytes);
    fs::remove(entry);
    hits(plain);
    EXPECT_EQ(entries(), std::vector{entry});
}

TEST_F(Cache, TakesWritersAtOnce) {
    const Record reply{std::string(100000, 'x'), "log", ""};
    const cache::Entry entry(cache, "key");
    entry.store(reply);
    std::vector<std::jthread> threads;
    for (int i = 0; i < 4; ++i) {
        threads.emplace_back([&] {
            for (int round = 0; round < 20; ++round) {
                entry.store(reply);
                EXPECT_TRUE(entry.load() == reply);
            }
        });
    }
    threads.clear();
    EXPECT_EQ(entries().size(), 1U);
}

}  // namespace
}  // namespace heddle::opencl_c
