#include "frontend/opencl_c/protocol.h"

#include <sys/socket.h>

#include <algorithm>
#include <cerrno>

namespace heddle::opencl_c {
namespace {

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
