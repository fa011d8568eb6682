// Measures one kernel on one driver, in a folder that drivers.py has filled:
//
//     heddle-bench-runner vulkan|opencl SECONDS BUFFERS PICTURE(width output)... GROUP_SIZE(x y z) GROUPS(x y z)
//                         SCALAR_BITS...
//
// It reads kernel.API, empty.API and input.N, and writes output.N and a report of NAME VALUE lines.
#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <fstream>
#include <iostream>
#include <sstream>

#include "device.h"

namespace bench {
namespace {

struct Job {
    std::string api;
    double seconds = 0;
    Extent groups{};
    Signature signature;
    std::vector<std::string> inputs;
};

std::string slurp(const std::string& path) {
    std::ostringstream contents;
    if (!(contents << std::ifstream(path, std::ios::binary).rdbuf())) throw std::runtime_error("cannot read " + path);
    return std::move(contents).str();
}

Job parse_job(int argc, char** argv) {
    std::stringstream words;
    for (int i = 1; i < argc; ++i) words << argv[i] << ' ';
    Job job;
    size_t buffers = 0;
    words >> job.api >> job.seconds >> buffers;
    job.signature.pictures.resize(buffers);
    for (Picture& picture : job.signature.pictures) words >> picture.width >> picture.is_output;
    for (uint32_t& size : job.signature.group_size) words >> size;
    for (uint32_t& count : job.groups) words >> count;
    if (!words) throw std::runtime_error("this program is for bench/bench.py to run");
    for (uint32_t bits = 0; words >> bits;) job.signature.scalars.push_back(bits);
    for (size_t i = 0; i < buffers; ++i) {
        job.inputs.push_back(slurp("input." + std::to_string(i)));
        job.signature.buffer_sizes.push_back(job.inputs.back().size());
    }
    return job;
}

using Clock = std::chrono::steady_clock;

double milliseconds_since(Clock::time_point start) {
    return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
}

// The sorted times of at least `count` launches, which together take at least `seconds`.
std::vector<double> sample(Device& device, size_t count, double seconds) {
    std::vector<double> times;
    for (const auto begin = Clock::now(); times.size() < count || milliseconds_since(begin) < 1000 * seconds;) {
        const auto start = Clock::now();
        device.launch();
        times.push_back(milliseconds_since(start));
    }
    std::ranges::sort(times);
    return times;
}

struct Start {
    double compiled = 0, launched = 0;
};

// Some drivers finish compiling only at the first launch, so this goes on to launch one group.
Start start_kernel(Device& device, const std::string& code) {
    const auto start = Clock::now();
    device.compile(code);
    const double compiled = milliseconds_since(start);
    device.set_grid({1, 1, 1});
    device.launch();
    return {compiled, milliseconds_since(start)};
}

// VmRSS is the process's memory now, and VmHWM its peak.
double megabytes(const std::string& field) {
    const std::string status = slurp("/proc/self/status");
    return std::stod(status.substr(status.find(field) + field.size() + 1)) / 1024;
}

void measure(const Job& job) {
    const auto loading = Clock::now();
    const auto opened = (job.api == "vulkan" ? open_vulkan : open_opencl)(job.signature);
    Device& device = *opened;
    const auto fill_buffers = [&] {
        for (size_t i = 0; i < job.inputs.size(); ++i) device.write(i, job.inputs[i]);
    };
    fill_buffers();
    start_kernel(device, slurp("empty." + job.api));  // takes the driver's start-up out of the compile time
    const double resident = megabytes("VmRSS");
    const Start start = start_kernel(device, slurp("kernel." + job.api));
    const double first_result = milliseconds_since(loading);
    const double memory = megabytes("VmHWM") - resident;
    const std::vector<double> one_group = sample(device, job.seconds > 0 ? 11 : 1, job.seconds / 20);
    const double launch = one_group[one_group.size() / 2];
    const double compile = std::max(start.compiled, start.launched - launch);

    fill_buffers();
    device.set_grid(job.groups);
    const double first = compile + sample(device, 1, 0).front();
    for (size_t i = 0; i < job.inputs.size(); ++i) {
        const std::string path = "output." + std::to_string(i);
        if (!(std::ofstream(path, std::ios::binary) << device.read(i) << std::flush))
            throw std::runtime_error("cannot write " + path);
    }
    const double run = sample(device, job.seconds > 0 ? 2 : 1, job.seconds).front();

    std::ofstream("report") << "device " << device.name() << "\nrun " << run << "\ncompile " << compile << "\nfirst "
                            << first << "\nlaunch " << launch << "\nmemory " << memory << "\nstart " << first_result
                            << '\n';
}

}  // namespace
}  // namespace bench

int main(int argc, char** argv) {
    int status = 0;
    try {
        bench::measure(bench::parse_job(argc, argv));
    } catch (const std::exception& error) {
        std::cerr << error.what() << '\n';
        status = 1;
    }
    // A driver's threads may still be running, and its exit handlers are not part of the measurement.
    std::quick_exit(status);
}
