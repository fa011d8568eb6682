#include "support/stack.h"

#include <pthread.h>

#include <exception>
#include <new>

namespace heddle {

void run_with_stack(size_t bytes, const std::function<void()>& work) {
    struct Job {
        const std::function<void()>& work;
        std::exception_ptr thrown;
    } job{work, nullptr};
    const auto start = [](void* given) -> void* {
        Job& own = *static_cast<Job*>(given);
        try {
            own.work();
        } catch (...) {
            own.thrown = std::current_exception();
        }
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, bytes);
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, start, &job);
    pthread_attr_destroy(&attributes);
    if (error != 0) throw std::bad_alloc();
    pthread_join(thread, nullptr);
    if (job.thrown) std::rethrow_exception(job.thrown);
}

}  // namespace heddle
