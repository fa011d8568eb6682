#include "frontend/cache/record.h"

#include <fmt/core.h>
#include <xxhash.h>

#include "ir/error.h"

namespace heddle::cache {
namespace {

constexpr size_t digest_bytes = 32;

}  // namespace

std::string pack(const Record& record) {
    std::string bytes;
    for (const std::string& field : record) {
        const uint64_t size = field.size();
        bytes.append(reinterpret_cast<const char*>(&size), sizeof size).append(field);
    }
    return bytes;
}

Record unpack(std::string_view bytes) {
    const auto take = [&](size_t size) {
        if (size > bytes.size()) throw Error("a record is cut short");
        const std::string_view first = bytes.substr(0, size);
        bytes.remove_prefix(size);
        return first;
    };
    Record record;
    while (!bytes.empty()) {
        uint64_t size = 0;
        take(sizeof size).copy(reinterpret_cast<char*>(&size), sizeof size);
        record.emplace_back(take(size));
    }
    return record;
}

std::string seal(std::string_view format, const Record& record) {
    const std::string body = pack(record);
    return std::string(format) + digest(body) + body;
}

std::optional<Record> unseal(std::string_view format, std::string_view bytes) {
    if (!bytes.starts_with(format) || bytes.size() < format.size() + digest_bytes) return std::nullopt;
    const std::string_view body = bytes.substr(format.size() + digest_bytes);
    if (bytes.substr(format.size(), digest_bytes) != digest(body)) return std::nullopt;
    return unpack(body);
}

std::string digest(std::string_view bytes) {
    const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
    return fmt::format("{:016x}{:016x}", hash.high64, hash.low64);
}

}  // namespace heddle::cache
