// heddle-fuzz. Kernels run only in child processes, so that a crash or a hang costs one seed.
#include <fmt/format.h>
#include <getopt.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <charconv>
#include <csignal>
#include <cstring>
#include <fstream>
#include <sstream>
#include <system_error>

#include "ir/error.h"
#include "ir/text.h"
#include "random/fuzz/check.h"
#include "random/fuzz/shrink.h"
#include "runtime/settings.h"
#include "support/configurations.h"

namespace heddle::fuzz {
namespace {

constexpr std::string_view usage = R"(Compares random programs, compiled in each configuration, with the interpreter.

  --first SEED    the first seed (0)
  --count N       how many programs (1000)
  --config TEXT   only the configurations whose names contain TEXT
  --rotate N      only N configurations for each program, taking turns (all)
  --failures N    stop after N failing programs (10)
  --seconds N     the processor time after which a check has hung (10)
  --shrink        print each failing program, reduced
  --print         print the programs and their launches, and run nothing
  --replay FILE   use this IR text in place of the first seed's program, with its launches
  --list          list the configurations

HEDDLE_DEBUG dumps, times and disables passes as usual.
)";

struct Options {
    uint64_t first = 0, count = 1000, rotate = 0, failures = 10, seconds = 10;
    std::string config, replay;
    bool shrink = false, print = false, list = false, help = false;
};

// What a child was doing, in memory that it shares with its parent.
struct Progress {
    static constexpr size_t oracle = ~size_t{0};
    uint64_t seed = 0;
    size_t configuration = oracle;
    std::array<char, 2000> fault{};
};

uint64_t read_number(std::string_view text) {
    uint64_t number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) throw Error(fmt::format("\"{}\" is not a number", text));
    return number;
}

Options read_options(int argc, char** argv) {
    constexpr option known[] = {
        {"first", 1, nullptr, 'f'},  {"count", 1, nullptr, 'n'},    {"config", 1, nullptr, 'c'},
        {"rotate", 1, nullptr, 'r'}, {"failures", 1, nullptr, 'x'}, {"seconds", 1, nullptr, 't'},
        {"replay", 1, nullptr, 'i'}, {"shrink", 0, nullptr, 's'},   {"print", 0, nullptr, 'p'},
        {"list", 0, nullptr, 'l'},   {"help", 0, nullptr, 'h'},     {}};
    Options options;
    for (int letter = 0; (letter = getopt_long(argc, argv, "", known, nullptr)) != -1;) {
        switch (letter) {
        case 'f': options.first = read_number(optarg); break;
        case 'n': options.count = read_number(optarg); break;
        case 'r': options.rotate = read_number(optarg); break;
        case 'x': options.failures = read_number(optarg); break;
        case 't': options.seconds = read_number(optarg); break;
        case 'c': options.config = optarg; break;
        case 'i': options.replay = optarg; break;
        case 's': options.shrink = true; break;
        case 'p': options.print = true; break;
        case 'l': options.list = true; break;
        case 'h': options.help = true; break;
        default: throw Error("see --help");
        }
    }
    if (optind != argc) throw Error(fmt::format("unexpected argument \"{}\"", argv[optind]));
    if (!options.replay.empty()) options.count = 1;
    return options;
}

std::vector<CompileOptions> matching_configurations(const std::string& text) {
    std::vector<CompileOptions> matching;
    for (CompileOptions options : test::configurations()) {
        options.dump = settings().compile.dump;
        options.time = settings().compile.time;
        options.checking = settings().compile.checking;
        options.disable = settings().compile.disable;
        if (test::describe(options).find(text) != std::string::npos) matching.push_back(options);
    }
    if (matching.empty()) throw Error(fmt::format("no configuration's name contains \"{}\"; see --list", text));
    return matching;
}

class Campaign {
public:
    explicit Campaign(const Options& options)
        : options_(options), configurations_(matching_configurations(options.config)) {
        void* page = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
        if (page == MAP_FAILED) throw std::bad_alloc();
        progress_ = new (page) Progress;
        if (options.replay.empty()) return;
        std::ostringstream text;
        if (!(text << std::ifstream(options.replay).rdbuf())) throw Error("cannot read " + options.replay);
        replayed_ = parse(text.str()).program;
    }

    Sample sample(uint64_t seed) const {
        if (!replayed_) return generate(seed);
        const Sample like = generate(seed);
        return {{like.module.interface, *replayed_}, like.runs, like.pointer_slot, {}, {}};
    }

    // Gives the number of failing programs.
    uint64_t run() {
        uint64_t done = 0, failures = 0;
        while (done < options_.count && failures < options_.failures) {
            const std::string fault = in_child([&] {
                for (uint64_t i = done; i < options_.count; ++i) {
                    start_step(options_.first + i, Progress::oracle);
                    check(sample(progress_->seed), rotation(configurations_, progress_->seed, options_.rotate));
                }
            });
            done = progress_->seed - options_.first + 1;
            if (fault.empty()) break;
            ++failures;
            report(*progress_, fault);
        }
        fmt::print("{} programs, {} failed\n", done, failures);
        return failures;
    }

private:
    void start_step(uint64_t seed, size_t configuration) {
        *progress_ = {seed, configuration};
        const itimerval timer{.it_interval = {},
                              .it_value = {.tv_sec = static_cast<time_t>(options_.seconds), .tv_usec = 0}};
        setitimer(ITIMER_PROF, &timer, nullptr);
        // A deadlock uses no processor time.
        alarm(10 * options_.seconds);
    }

    void check(const Sample& sample, const std::vector<CompileOptions>& configurations) {
        checker_.expect(sample);
        for (size_t i = 0; i < configurations.size(); ++i) {
            start_step(progress_->seed, i);
            if (const std::optional<std::string> fault = checker_.check(configurations[i])) throw Error(*fault);
        }
    }

    // Gives what went wrong, or nothing.
    std::string in_child(const std::function<void()>& work) {
        std::fflush(stdout);
        const pid_t child = fork();
        if (child == 0) {
            try {
                work();
            } catch (const std::exception& error) {
                std::string_view(error.what()).copy(progress_->fault.data(), progress_->fault.size() - 1);
            }
            _exit(0);
        }
        int status = 0;
        if (child < 0 || waitpid(child, &status, 0) != child)
            throw std::system_error(errno, std::generic_category(), "fork");
        if (!WIFSIGNALED(status)) return status == 0 ? progress_->fault.data() : "crash: the process exited";
        const int signal = WTERMSIG(status);
        return signal == SIGPROF || signal == SIGALRM ? "hang: out of time"
                                                      : fmt::format("crash: {}", strsignal(signal));
    }

    void report(Progress at, std::string fault) {
        if (at.configuration == Progress::oracle) return fmt::print("seed {} in the oracle: {}\n", at.seed, fault);
        const CompileOptions configuration = rotation(configurations_, at.seed, options_.rotate)[at.configuration];
        fmt::print("seed {} on {}: {}\n", at.seed, test::describe(configuration), fault);
        if (!options_.shrink) return;
        const Sample small = shrink(sample(at.seed), [&](const Sample& candidate) {
            const std::string again = in_child([&] {
                start_step(at.seed, Progress::oracle);
                check(candidate, {configuration});
            });
            const bool same_kind =
                progress_->configuration != Progress::oracle && again.starts_with(fault.substr(0, fault.find(':')));
            if (same_kind) fault = again;
            return same_kind;
        });
        fmt::print("{}# {}\n\n", describe(small), fault);
    }

    const Options& options_;
    std::vector<CompileOptions> configurations_;
    std::optional<Program> replayed_;
    Progress* progress_ = nullptr;
    Checker checker_;
};

int run(const Options& options) {
    if (options.help) {
        fmt::print("{}", usage);
    } else if (options.list) {
        for (const CompileOptions& configuration : matching_configurations(options.config))
            fmt::print("{}\n", test::describe(configuration));
    } else if (Campaign campaign(options); options.print) {
        for (uint64_t i = 0; i < options.count; ++i)
            fmt::print("# seed {}\n{}\n", options.first + i, describe(campaign.sample(options.first + i)));
    } else if (campaign.run() != 0) {
        return 1;
    }
    return 0;
}

}  // namespace
}  // namespace heddle::fuzz

int main(int argc, char** argv) {
    try {
        return heddle::fuzz::run(heddle::fuzz::read_options(argc, argv));
    } catch (const std::exception& error) {
        std::fprintf(stderr, "heddle-fuzz: %s\n", error.what());
        return 2;
    }
}
