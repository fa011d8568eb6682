#include "frontend/opencl_c/helper_process.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <link.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstring>
#include <memory>
#include <mutex>

#include "ir/error.h"

namespace heddle::opencl_c {
namespace {

constexpr unsigned most_requests = 256;  // for one helper, since LLVM does not free all that it allocates

[[noreturn]] void fail_to_start(int error) {
    throw Error(fmt::format("cannot start the OpenCL C compiler {}: {}", helper_path().string(),
                            std::generic_category().message(error)));
}

struct Descriptor {
    explicit Descriptor(int opened) : number(opened) {
        if (number < 0) fail_to_start(errno);
    }
    ~Descriptor() { close(number); }
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;

    const int number;
};

// In a session of its own, so that the terminal's signals are the host's affair, and with none of the host's files.
pid_t spawn(int socket, int messages) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, socket, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, messages, STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSID);
    std::string path = helper_path(), version(protocol_version);
    const std::array<char*, 3> arguments{path.data(), version.data(), nullptr};
    pid_t process = 0;
    const int error = posix_spawn(&process, path.c_str(), &actions, &attributes, arguments.data(), environ);
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (error != 0) fail_to_start(error);
    return process;
}

class Helper {
public:
    Helper() {
        std::array<int, 2> ends{};
        if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
        socket_.emplace(ends[0]);
        const Descriptor far_end(ends[1]);
        messages_.emplace(memfd_create("heddle-opencl-c", MFD_CLOEXEC));
        process_ = spawn(far_end.number, messages_->number);
    }
    ~Helper() {
        if (is_ours()) stop();
    }
    Helper(const Helper&) = delete;
    Helper& operator=(const Helper&) = delete;

    bool is_ours() const { return host_ == getpid(); }  // false after a fork
    bool is_worn() const { return requests_ >= most_requests; }

    std::optional<Record> ask(const Record& request) {
        ++requests_;
        return send_record(socket_->number, request) ? receive_record(socket_->number) : std::nullopt;
    }

    std::string obituary() {
        const int status = stop();
        std::string text(4096, '\0');
        text.resize(std::max<ssize_t>(pread(messages_->number, text.data(), text.size(), 0), 0));
        return fmt::format(
            "{}the OpenCL C compiler {} died ({})", text, helper_path().string(),
            WIFSIGNALED(status) ? strsignal(WTERMSIG(status)) : fmt::format("exit status {}", WEXITSTATUS(status)));
    }

private:
    // The helper ends when its input does.
    int stop() {
        int status = 0;
        shutdown(socket_->number, SHUT_RDWR);
        if (process_ != 0) TEMP_FAILURE_RETRY(waitpid(process_, &status, 0));
        process_ = 0;
        return status;
    }

    const pid_t host_ = getpid();
    std::optional<Descriptor> socket_, messages_;
    pid_t process_ = 0;
    unsigned requests_ = 0;
};

class IdleHelpers {
public:
    std::unique_ptr<Helper> take() {
        const std::scoped_lock lock(mutex_);
        std::erase_if(helpers_, [](const auto& helper) { return !helper->is_ours(); });
        if (helpers_.empty()) return nullptr;
        std::unique_ptr<Helper> helper = std::move(helpers_.back());
        helpers_.pop_back();
        return helper;
    }

    void give(std::unique_ptr<Helper> helper) {
        if (helper->is_worn()) return;
        const std::scoped_lock lock(mutex_);
        helpers_.push_back(std::move(helper));
    }

private:
    std::mutex mutex_;
    std::vector<std::unique_ptr<Helper>> helpers_;
};

// Never destroyed: a host may build programs while it exits.
IdleHelpers& idle_helpers() {
    static auto* helpers = new IdleHelpers;
    return *helpers;
}

std::filesystem::path find_helper() {
    Dl_info symbol;
    link_map* object = nullptr;
    dladdr1(reinterpret_cast<void*>(&find_helper), &symbol, reinterpret_cast<void**>(&object), RTLD_DL_LINKMAP);
    const auto self = std::filesystem::weakly_canonical(*object->l_name != '\0' ? object->l_name : "/proc/self/exe");
    return self.parent_path().parent_path() / "libexec/heddle-opencl-c";
}

}  // namespace

const std::filesystem::path& helper_path() {
    static const auto* path = new std::filesystem::path(find_helper());
    return *path;
}

Record ask_helper(const Record& request) {
    std::unique_ptr<Helper> helper = idle_helpers().take();
    std::optional<Record> reply = helper ? helper->ask(request) : std::nullopt;
    if (!reply) {  // a helper that was idle may have been killed, through no fault of this request
        helper = std::make_unique<Helper>();
        reply = helper->ask(request);
    }
    if (!reply || reply->size() != answer::fields) throw Error(helper->obituary());
    idle_helpers().give(std::move(helper));
    return std::move(*reply);
}

void stop_helpers() {
    while (idle_helpers().take()) {
    }
}

}  // namespace heddle::opencl_c
