#include "frontend/opencl_c/record.h"

#include <fmt/core.h>
#include <sys/socket.h>
#include <xxhash.h>

#include <algorithm>
#include <cerrno>

#include "ir/error.h"

namespace heddle::opencl_c {
namespace {

constexpr size_t digest_bytes = 32;

// Repeats a send or a receive until it has moved `size` bytes.
template <class Move>
bool move_all(size_t size, Move move) {
    for (size_t done = 0; done < size;) {
        const ssize_t count = move(done);
        if (count == 0 || (count < 0 && errno != EINTR)) return false;
        done += std::max<ssize_t>(count, 0);
    }
    return true;
}

bool receive(int socket, char* bytes, size_t size) {
    return move_all(size, [&](size_t done) { return recv(socket, bytes + done, size - done, 0); });
}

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

std::string_view as_text(std::span<const uint32_t> words) {
    return {reinterpret_cast<const char*>(words.data()), words.size_bytes()};
}

std::vector<uint32_t> as_words(std::string_view bytes) {
    if (bytes.size() % sizeof(uint32_t) != 0)
        throw Error(fmt::format("invalid SPIR-V: {} bytes are not a whole module", bytes.size()));
    std::vector<uint32_t> words(bytes.size() / sizeof(uint32_t));
    bytes.copy(reinterpret_cast<char*>(words.data()), bytes.size());
    return words;
}

bool send_record(int socket, const Record& record) {
    const std::string bytes = pack({pack(record)});
    return move_all(bytes.size(),
                    [&](size_t done) { return send(socket, &bytes[done], bytes.size() - done, MSG_NOSIGNAL); });
}

std::optional<Record> receive_record(int socket) {
    uint64_t size = 0;
    if (!receive(socket, reinterpret_cast<char*>(&size), sizeof size)) return std::nullopt;
    std::string bytes(size, '\0');
    if (!receive(socket, bytes.data(), size)) return std::nullopt;
    return unpack(bytes);
}

}  // namespace heddle::opencl_c
