#include "support/cpu.h"

#include <fstream>

namespace heddle {

std::string cpu_field(std::string_view name) {
    std::ifstream file("/proc/cpuinfo");
    for (std::string line; std::getline(file, line);) {
        const size_t colon = line.find(": ");
        if (line.starts_with(name) && colon != line.npos) return line.substr(colon + 2);
    }
    return "unknown";
}

}  // namespace heddle
