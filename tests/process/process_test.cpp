// What the runtime takes from its process and leaves there: settings, executable memory and profiler files.
#include <gtest/gtest.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "ir/error.h"
#include "runtime/executable.h"
#include "runtime/profiler.h"
#include "runtime/settings.h"
#include "support/cpu.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

Settings with(const char* variable, const char* value) {
    for (const char* name : {"HEDDLE_TARGET", "HEDDLE_OPT", "HEDDLE_THREADS", "HEDDLE_DEBUG"}) unsetenv(name);
    setenv(variable, value, 1);
    const std::unique_ptr<const char, int (*)(const char*)> restore(variable, unsetenv);
    return read_settings();
}

TEST(Settings, DefaultToTheBestTarget) {
    const Settings defaults = with("HEDDLE_TARGET", "");
    EXPECT_TRUE(cpu_can_run(defaults.compile.target));
    EXPECT_EQ(defaults.compile.target == TargetKind::avx512, cpu_can_run(TargetKind::avx512));
#if defined(__aarch64__)
    EXPECT_EQ(defaults.compile.target, TargetKind::neon);
    EXPECT_THROW(with("HEDDLE_TARGET", "avx2"), Error);
#else
    EXPECT_EQ(cpu_can_run(TargetKind::avx2), __builtin_cpu_supports("avx2") != 0);
    EXPECT_THROW(with("HEDDLE_TARGET", "neon"), Error);
#endif
    EXPECT_EQ(defaults.compile.level, Level::default_);
    EXPECT_GE(defaults.threads, 1U);
    EXPECT_FALSE(defaults.perf);
}

TEST(Settings, ReadEachVariable) {
    EXPECT_EQ(with("HEDDLE_TARGET", "interpreter").compile.target, TargetKind::interpreter);
    EXPECT_EQ(with("HEDDLE_OPT", "aggressive\r").compile.level, Level::aggressive);
    EXPECT_EQ(with("HEDDLE_THREADS", "7").threads, 7U);
    const Settings debug =
        with("HEDDLE_DEBUG", "validate, perf,dump=a,dump=b,time=c,disable=d,gang=4,specialise=never,");
    EXPECT_TRUE(debug.compile.validate && debug.perf);
    EXPECT_EQ(debug.compile.dump, (std::vector<std::string>{"a", "b"}));
    EXPECT_EQ(debug.compile.time, std::vector<std::string>{"c"});
    EXPECT_EQ(debug.compile.disable, std::vector<std::string>{"d"});
    EXPECT_EQ(debug.compile.gang_registers, 4U);
    EXPECT_EQ(debug.compile.specialise, Specialise::never);
}

TEST(Settings, NameTheVariableWithABadValue) {
    const std::vector<std::pair<const char*, const char*>> cases{
        {"HEDDLE_TARGET", "sse2"},       {"HEDDLE_OPT", "{}"},
        {"HEDDLE_THREADS", "0"},         {"HEDDLE_THREADS", "-1"},
        {"HEDDLE_THREADS", "2x"},        {"HEDDLE_THREADS", "99999999999"},
        {"HEDDLE_DEBUG", "dump"},        {"HEDDLE_DEBUG", "dump="},
        {"HEDDLE_DEBUG", "gang=3"},      {"HEDDLE_DEBUG", "perf=1"},
        {"HEDDLE_DEBUG", "specialise=x"}};
    for (const auto& [variable, value] : cases) {
        try {
            with(variable, value);
            ADD_FAILURE() << variable << '=' << value << " was accepted";
        } catch (const Error& error) {
            EXPECT_TRUE(std::string_view(error.what()).starts_with(variable)) << error.what();
        }
    }
}

#if defined(__aarch64__)
constexpr std::array<uint8_t, 8> return_42{0x40, 0x05, 0x80, 0x52, 0xc0, 0x03, 0x5f, 0xd6};  // mov w0, #42; ret
#else
constexpr std::array<uint8_t, 6> return_42{0xb8, 42, 0, 0, 0, 0xc3};  // mov eax, 42; ret
#endif

std::string contents(const fs::path& path) { return (std::ostringstream() << std::ifstream(path).rdbuf()).str(); }

// Such as "r-xp", or empty where nothing is mapped.
std::string permissions_at(const void* pointer) {
    const auto address = reinterpret_cast<uintptr_t>(pointer);
    std::ifstream maps("/proc/self/maps");
    uintptr_t begin = 0, end = 0;
    char dash = 0;
    for (std::string permissions, rest; std::getline(maps >> std::hex >> begin >> dash >> end >> permissions, rest);)
        if (begin <= address && address < end) return permissions;
    return "";
}

fs::path map_path(pid_t process) { return "/tmp/perf-" + std::to_string(process) + ".map"; }

TEST(Executable, RunsIsNotWritableAndIsFreed) {
    const void* address = nullptr;
    {
        Executable first(return_42, "answer");
        const Executable moved = std::move(first);
        address = moved.address();
        EXPECT_EQ(reinterpret_cast<uintptr_t>(address) % getpagesize(), 0U);
        EXPECT_EQ(reinterpret_cast<int (*)()>(const_cast<void*>(address))(), 42);
        EXPECT_EQ(permissions_at(address), "r-xp");
    }
    EXPECT_NE(permissions_at(address), "r-xp");
    EXPECT_EQ(contents(map_path(getpid())).find("heddle:answer"), std::string::npos);
}

TEST(Executable, ThrowsWhereExecutableMemoryIsDenied) {
    constexpr int set_mdwe = 65, get_mdwe = 66;  // Linux 6.3's "memory deny write execute"
    if (prctl(get_mdwe, 0L, 0L, 0L, 0L) < 0) GTEST_SKIP() << "this kernel cannot deny executable memory";
    const auto in_child = [] {
        prctl(set_mdwe, 1L, 0L, 0L, 0L);
        try {
            const Executable executable(return_42, "answer");
        } catch (const Error& error) {
            std::fputs(error.what(), stderr);
            _exit(0);
        }
    };
    EXPECT_EXIT(in_child(), testing::ExitedWithCode(0), "executable memory is denied");
}

// Registers code in a child process, whose dump goes into a folder of the test's own.
class Profiler : public testing::Test {
protected:
    void profile_child(bool map_is_link) {
        fs::create_directories(folder);
        child = fork();
        if (child == 0) {
            setenv("TMPDIR", folder.c_str(), 1);
            fs::remove(map_path(getpid()));
            if (map_is_link) fs::create_symlink(folder / "other", map_path(getpid()));
            register_with_perf(return_42, "two\nlines");
            _exit(0);
        }
        int status = -1;
        waitpid(child, &status, 0);
        EXPECT_EQ(status, 0);
    }
    void TearDown() override {
        fs::remove(map_path(child));
        fs::remove_all(folder);
    }

    fs::path folder = fs::current_path() / ("profile " + std::to_string(getpid()));
    pid_t child = 0;
};

TEST_F(Profiler, WritesTheMapAndTheDump) {
    profile_child(false);
    std::ostringstream line;
    line << std::hex << reinterpret_cast<uintptr_t>(return_42.data()) << " " << return_42.size()
         << " heddle:two_lines\n";
    EXPECT_EQ(contents(map_path(child)), line.str());
    const std::string dump =
        contents(fs::directory_iterator(folder)->path() / ("jit-" + std::to_string(child) + ".dump"));
    EXPECT_TRUE(dump.starts_with("DTiJ"));
    EXPECT_EQ(dump.substr(40 + 56),
              std::string("heddle:two_lines") + '\0' + std::string(return_42.begin(), return_42.end()));
}

TEST_F(Profiler, DoesNotFollowALink) {
    profile_child(true);
    EXPECT_FALSE(fs::exists(folder / "other"));
}

}  // namespace
}  // namespace heddle
