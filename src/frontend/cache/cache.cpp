#include "frontend/cache/cache.h"

#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>

#include "ir/error.h"
#include "support/files.h"

namespace heddle::cache {
namespace {

namespace fs = std::filesystem;

constexpr size_t most_header_bytes = size_t{1} << 28;
constexpr size_t block_bytes = 4096;  // the least that a file takes on disk

// An entry under another's name is damaged too.
std::string format_of(const std::string& digest) { return "heddle-cache 1 " + digest + "\n"; }

// Empty if what is at the path cannot be told, or if its text depends on the clock.
std::string fingerprint(const std::string& path) try {
    std::error_code absent;
    const fs::file_type type = fs::status(path, absent).type();
    if (type != fs::file_type::regular) return "type " + std::to_string(static_cast<int>(type));
    const std::string text = read_file(path, most_header_bytes);
    return mentions_clock(text) ? "" : digest(text);
} catch (const std::runtime_error&) {
    return "";
}

bool is_current(const Record& reply) {
    const Record dependencies = unpack(reply[answer::dependencies]);
    for (size_t i = 0; i + 1 < dependencies.size(); i += 2) {
        if (dependencies[i + 1].empty() || fingerprint(dependencies[i]) != dependencies[i + 1]) return false;
    }
    return true;
}

// Removes the files that were used least recently.
void make_room(const fs::path& shard, size_t wanted) {
    struct File {
        fs::file_time_type used;
        size_t bytes;
        fs::path path;
    };
    std::vector<File> files;
    for (const fs::directory_entry& entry : fs::directory_iterator(shard)) {
        std::error_code gone;
        File file{entry.last_write_time(gone), entry.file_size(gone), entry.path()};
        if (!gone) files.push_back(std::move(file));
    }
    std::ranges::sort(files, std::greater(), &File::used);
    for (const File& file : files) {
        wanted += std::max(file.bytes, block_bytes);
        if (wanted > Entry::shard_bytes) fs::remove(file.path);
    }
}

}  // namespace

bool mentions_clock(std::string_view text) {
    return text.find("__DATE__") != text.npos || text.find("__TIME") != text.npos;
}

void Dependencies::note(const std::string& path) {
    if (!fingerprints_.contains(path)) fingerprints_.emplace(path, fingerprint(path));
}

std::string Dependencies::packed() const {
    Record record;
    for (const auto& [path, found] : fingerprints_) record.insert(record.end(), {path, found});
    return pack(record);
}

std::string identity_of(const fs::path& compiler) {
    std::error_code missing;
    return fmt::format("{} {}", fs::file_size(compiler, missing),
                       fs::last_write_time(compiler, missing).time_since_epoch().count());
}

Entry::Entry(const fs::path& folder, std::string_view key)
    : digest_(digest(key)),
      path_(folder / std::to_string(std::stoul(digest_.substr(0, 2), nullptr, 16) % shards) / digest_) {}

std::optional<Record> Entry::load() const try {
    if (!fs::is_regular_file(path_)) return std::nullopt;
    std::optional<Record> reply = unseal(format_of(digest_), read_file(path_, shard_bytes));
    if (!reply || reply->size() != answer::fields || !is_current(*reply)) return std::nullopt;
    std::error_code read_only;
    fs::last_write_time(path_, fs::file_time_type::clock::now(), read_only);
    return reply;
} catch (const std::runtime_error&) {
    return std::nullopt;
}

void Entry::store(const Record& reply) const try {
    const std::string bytes = seal(format_of(digest_), reply);
    // The fingerprints were taken before the compiler read the files. If they still hold, they are of what it read.
    if (bytes.size() > shard_bytes || !is_current(reply)) return;
    const fs::path shard = path_.parent_path();
    fs::create_directories(shard.parent_path());
    mkdir(shard.c_str(), S_IRWXU);
    make_room(shard, bytes.size());
    OutputFiles files;
    files.write(path_, {bytes});
    files.commit();
} catch (const std::runtime_error&) {
    return;  // the next build will compile again
}

}  // namespace heddle::cache
