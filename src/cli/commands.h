// The subcommands, and their flags as the user typed them. Each throws an Error for bad input.
#pragma once
#include <string>
#include <vector>

namespace heddle::cli {

// Which kernel, and how to compile it. An empty string stands for a flag that was not given.
struct KernelFlags {
    std::string file, language, entry_point;
    std::vector<std::string> defines, values;
    std::string local, options;  // for OpenCL C
    std::string target, level;
    int device = -1;  // none
    unsigned gang_registers = 0;
    std::vector<std::string> dump, time, disable;
    std::vector<std::string> emit;
};

struct TimingFlags {
    bool print = false;
    unsigned repeat = 1;
};

struct RunFlags {
    std::vector<std::string> inputs, outputs, inouts;
    std::string items, groups;
};

struct RenderFlags {
    std::string output;
    std::string size = "800x450";
    double seconds = 0;
};

struct OptFlags {
    std::vector<std::string> inputs;
    std::string output;
    bool no_fallback = false, dry_run = false, stats = false;
};

void run(const KernelFlags& kernel_flags, const RunFlags& flags, const TimingFlags& timing);
void render(KernelFlags kernel_flags, const RenderFlags& flags, const TimingFlags& timing);
void compile(const KernelFlags& flags);
void opt(const KernelFlags& compiler_flags, const OptFlags& flags);
void info();
void devices();

}  // namespace heddle::cli
