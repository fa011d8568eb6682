#include "support/files.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <memory>
#include <random>

#include "ir/error.h"

namespace heddle {
namespace {

namespace fs = std::filesystem;

struct Close {
    void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, Close>;

[[noreturn]] void fail_to(std::string_view verb, const std::string& path) {
    throw Error(fmt::format("cannot {} {}: {}", verb, path, std::generic_category().message(errno)));
}

}  // namespace

std::string read_file(const std::string& path, size_t limit) {
    const File file(std::fopen(path.c_str(), "rbe"));
    if (!file) fail_to("read", path);
    const auto check_size = [&](size_t size) {
        if (size > limit) throw Error(fmt::format("{} is larger than the limit of {} bytes", path, limit));
    };
    std::string contents;
    if (fs::is_regular_file(path)) {
        check_size(fs::file_size(path));
        contents.reserve(fs::file_size(path));
    }
    std::array<char, 1 << 16> chunk{};
    while (const size_t count = std::fread(chunk.data(), 1, chunk.size(), file.get())) {
        check_size(contents.size() + count);
        contents.append(chunk.data(), count);
    }
    if (std::ferror(file.get()) != 0) fail_to("read", path);
    return contents;
}

std::string extension(const std::string& path) {
    std::string text = fs::path(path).extension();
    std::ranges::transform(text, text.begin(), [](unsigned char c) { return std::tolower(c); });
    return text;
}

OutputFiles::~OutputFiles() {
    for (const Pending& file : pending_) std::remove(file.temporary.c_str());
}

void OutputFiles::write(const std::string& path, std::initializer_list<std::string_view> parts) {
    std::error_code absent;
    const fs::file_status status = fs::status(path, absent);
    File file;
    if (fs::exists(status) && !fs::is_regular_file(status)) {
        // A device or a pipe must not be replaced.
        file.reset(std::fopen(path.c_str(), "wbe"));
    } else {
        const fs::path place = fs::exists(status) ? fs::canonical(path) : fs::path(path);
        // A process that was killed may have left one behind, and had the same id.
        const fs::path temporary =
            place.parent_path() / fmt::format(".heddle-{}-{:x}", gettid(), std::random_device()());
        pending_.push_back({temporary, place});
        file.reset(std::fopen(temporary.c_str(), "wbxe"));
        if (!file) pending_.pop_back();
        if (file && fs::exists(status)) fs::permissions(temporary, status.permissions());
    }
    if (!file) fail_to("write", path);
    for (const std::string_view part : parts) {
        if (!part.empty() && std::fwrite(part.data(), part.size(), 1, file.get()) != 1) fail_to("write", path);
    }
    if (std::fclose(file.release()) != 0) fail_to("write", path);
}

void OutputFiles::commit() {
    for (const Pending& file : pending_) {
        if (std::rename(file.temporary.c_str(), file.place.c_str()) != 0) fail_to("write", file.place);
    }
    pending_.clear();
}

}  // namespace heddle
