// Keeps the answers of source compilers on disk. Any number of processes may share a folder, and any failure is only a
// miss.
#pragma once
#include <filesystem>
#include <map>

#include "frontend/cache/record.h"

namespace heddle::cache {

// The fields of the record that a compiler answers with.
namespace answer {
enum : size_t {
    spirv,         // empty after a failure
    log,           //
    dependencies,  // from Dependencies::packed
    fields
};
}

// The paths that a compiler tries, each with a fingerprint of what is there.
class Dependencies {
public:
    void note(const std::string& path);  // before the compiler looks there
    std::string packed() const;

private:
    std::map<std::string, std::string> fingerprints_;
};

// For a key: it changes when the program is replaced.
std::string identity_of(const std::filesystem::path& compiler);

bool mentions_clock(std::string_view text);  // __DATE__, __TIME__ or __TIMESTAMP__

class Entry {
public:
    // The folder is cut into shards, so that a writer has few files to look at when it makes room.
    static constexpr size_t shards = 64, shard_bytes = 4 << 20;

    Entry(const std::filesystem::path& folder, std::string_view key);

    std::optional<Record> load() const;  // only if every dependency is as it was
    void store(const Record& reply) const;

private:
    const std::string digest_;
    const std::filesystem::path path_;
};

}  // namespace heddle::cache
