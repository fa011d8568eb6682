// Keeps the helper's answers on disk. Any number of processes may share a folder, and any failure is only a miss.
#pragma once
#include <filesystem>

#include "frontend/opencl_c/record.h"

namespace heddle::opencl_c {

// What a compiler would find at a path. Empty if that cannot be told, or if the text depends on the clock.
std::string fingerprint(const std::string& path);

bool mentions_clock(std::string_view text);  // __DATE__, __TIME__ or __TIMESTAMP__

class CacheEntry {
public:
    // The folder is cut into shards, so that a writer has few files to look at when it makes room.
    static constexpr size_t shards = 64, shard_bytes = 4 << 20;

    CacheEntry(const std::filesystem::path& folder, std::string_view key);

    std::optional<Record> load() const;  // only if every dependency is as it was
    void store(const Record& reply) const;

private:
    const std::string digest_;
    const std::filesystem::path path_;
};

}  // namespace heddle::opencl_c
