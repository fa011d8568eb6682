// heddle opt
#include <unistd.h>

#include <algorithm>

#include "cli/fail.h"
#include "cli/source.h"
#include "runtime/gpu/optimiser.h"
#include "support/files.h"
#include "support/words.h"

namespace heddle::cli {
namespace {

namespace fs = std::filesystem;

struct Job {
    fs::path input;
    fs::path output;  // within the output folder
};

std::vector<Job> list_jobs(const std::vector<std::string>& inputs) {
    std::vector<Job> jobs;
    for (const fs::path input : inputs) {
        if (!fs::is_directory(input)) {
            jobs.push_back({input, input.filename()});
            continue;
        }
        const auto first = std::ssize(jobs);
        for (const fs::directory_entry& entry : fs::recursive_directory_iterator(input)) {
            if (entry.is_regular_file() && extension(entry.path()) == ".spv")
                jobs.push_back({entry.path(), entry.path().lexically_relative(input)});
        }
        if (std::ssize(jobs) == first) fail("there is no .spv file in {}", input.string());
        std::ranges::sort(jobs.begin() + first, jobs.end(), {}, &Job::input);
    }
    return jobs;
}

void require_distinct_outputs(std::vector<Job> jobs) {
    std::ranges::sort(jobs, {}, &Job::output);
    if (const auto same = std::ranges::adjacent_find(jobs, {}, &Job::output); same != jobs.end())
        fail("{} and {} would be written to the same file", same[0].input.string(), same[1].input.string());
}

// Only a terminal gets one.
class ProgressBar {
public:
    explicit ProgressBar(size_t total) : total_(total), is_shown_(total > 1 && isatty(STDERR_FILENO) != 0) {}
    ~ProgressBar() { clear(); }
    ProgressBar(const ProgressBar&) = delete;
    ProgressBar& operator=(const ProgressBar&) = delete;

    void show(size_t done) const {
        constexpr size_t width = 40;
        if (is_shown_)
            fmt::print(stderr, "\r[{:<{}}] {}/{}", std::string(done * width / total_, '#'), width, done, total_);
    }
    void clear() const {
        if (is_shown_) std::fputs("\r\033[K", stderr);
    }

private:
    size_t total_;
    bool is_shown_;
};

struct Row {
    std::string name;
    SpirvStats before{}, after{};
    double milliseconds = 0;
};

void print_stats(std::vector<Row> rows) {
    Row total{"total"};
    for (const Row& row : rows) {
        for (const auto field : {&SpirvStats::instructions, &SpirvStats::code_instructions, &SpirvStats::bytes}) {
            total.before.*field += row.before.*field;
            total.after.*field += row.after.*field;
        }
        total.milliseconds += row.milliseconds;
    }
    rows.push_back(total);
    const auto cells = [](uint64_t before, uint64_t after) {
        return fmt::format("{:>9} {:>9} {:>+9}", before, after, static_cast<int64_t>(after - before));
    };
    fmt::print("{:>29}  {:>29}  {:>29}\n", "instructions", "of them in functions", "bytes");
    fmt::print("{0}  {0}  {0} {1:>9}  shader\n", "   before     after    change", "ms");
    for (const auto& [name, before, after, milliseconds] : rows) {
        fmt::print("{}  {}  {} {:9.2f}  {}\n", cells(before.instructions, after.instructions),
                   cells(before.code_instructions, after.code_instructions), cells(before.bytes, after.bytes),
                   milliseconds, name);
    }
}

}  // namespace

void opt(const KernelFlags& compiler_flags, const OptFlags& flags) {
    const CompileOptions options = compile_options(compiler_flags);
    const bool writes = !flags.dry_run && !flags.output.empty();
    if (flags.output.empty() && !flags.dry_run && !flags.stats) fail("give -o, --dry-run or --stats");
    const std::vector<Job> jobs = list_jobs(flags.inputs);
    const bool to_folder =
        flags.inputs.size() > 1 || fs::is_directory(flags.inputs[0]) || fs::is_directory(flags.output);
    if (writes) require_distinct_outputs(jobs);
    if (writes && to_folder && fs::exists(flags.output) && !fs::is_directory(flags.output))
        fail("{} is not a folder, which many inputs need", flags.output);

    std::vector<Row> rows;
    std::vector<std::vector<uint32_t>> results;
    for (const ProgressBar bar(jobs.size()); const Job& job : jobs) {
        bar.show(rows.size());
        const std::string name = job.input;
        const std::vector<uint32_t> words = read_spirv(name);
        Optimised result = at(name, [&] { return optimise_or_keep(words, name, options, !flags.no_fallback); });
        if (!result.fallback.empty()) {
            bar.clear();
            fmt::print(stderr, "heddle: {}: left unchanged: {}\n", name, result.fallback);
        }
        rows.push_back({name, count_spirv(words), count_spirv(result.words), result.milliseconds});
        if (writes) results.push_back(std::move(result.words));
    }

    OutputFiles files;
    for (size_t i = 0; i < results.size(); ++i) {
        const fs::path place = to_folder ? flags.output / jobs[i].output : fs::path(flags.output);
        if (to_folder) fs::create_directories(place.parent_path());
        files.write(place, {as_text(results[i])});
    }
    files.commit();
    if (flags.stats) print_stats(std::move(rows));
}

}  // namespace heddle::cli
