// The print buffer of one launch.
#pragma once
#include <memory>

#include "ir/launch.h"
#include "opt/lower_print.h"

namespace heddle {

class PrintBuffer {
public:
    explicit PrintBuffer(uint32_t bytes);

    BufferRange range() const { return {words_.get(), 4 * (print_header_words + capacity_)}; }

    // Formats the records: onto `printed`, or if that is null to standard output.
    void flush(const PrintTable& table, std::string* printed) const;

private:
    const size_t capacity_;  // in words
    const std::unique_ptr<uint32_t[]> words_;
};

}  // namespace heddle
