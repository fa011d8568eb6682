#include "runtime/print_buffer.h"

#include <algorithm>
#include <cstdio>
#include <cstring>

#include "runtime/print_format.h"

namespace heddle {
namespace {

constexpr size_t largest_write = 1 << 16;

void write_out(std::string& text) {
    // A kernel has nobody to tell that standard output is closed.
    static_cast<void>(std::fwrite(text.data(), 1, text.size(), stdout));
    static_cast<void>(std::fflush(stdout));
    text.clear();
}

}  // namespace

// Only the header is cleared, so pages that no record reaches are never touched.
PrintBuffer::PrintBuffer(uint32_t bytes)
    : capacity_(std::min(bytes, 1U << 30) / 4),
      words_(std::make_unique_for_overwrite<uint32_t[]>(print_header_words + capacity_)) {
    std::fill_n(words_.get(), print_header_words, 0);
}

void PrintBuffer::flush(const PrintTable& table, std::string* printed) const {
    uint64_t reserved = 0;
    std::memcpy(&reserved, words_.get(), sizeof reserved);
    std::span<const uint32_t> rest(words_.get() + print_header_words, std::min<uint64_t>(reserved, capacity_));
    std::string pending;
    std::vector<PrintedValue> values;
    while (!rest.empty() && table.sites.at(rest[0]).words <= rest.size()) {
        const PrintSite& site = table.sites[rest[0]];
        rest = rest.subspan(1);
        values.clear();
        for (const Type type : site.types) {
            std::memcpy(&values.emplace_back(PrintedValue{type}).bits, rest.data(), byte_width(type));
            rest = rest.subspan(print_words(type));
        }
        append_formatted(printed != nullptr ? *printed : pending, table.strings[site.format], values, table.strings);
        if (pending.size() >= largest_write) write_out(pending);
    }
    if (!pending.empty()) write_out(pending);
    if (reserved > capacity_ && printed == nullptr)
        static_cast<void>(
            std::fputs("heddle: the print buffer is full, so some of a kernel's output is lost\n", stderr));
}

}  // namespace heddle
