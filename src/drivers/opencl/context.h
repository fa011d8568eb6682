#pragma once
#include <condition_variable>
#include <functional>
#include <map>
#include <memory>
#include <vector>

#include "drivers/opencl/object.h"
#include "runtime/allocation.h"

namespace heddle::opencl {

// Calls its functions when it is destroyed, the latest first.
struct Farewells {
    Farewells() = default;
    ~Farewells();
    Farewells(const Farewells&) = delete;
    Farewells& operator=(const Farewells&) = delete;

    std::vector<std::function<void()>> calls;
};

struct Context : Object<Context, _cl_context, CL_INVALID_CONTEXT> {
    using Notify = void (*)(const char*, const void*, size_t, void*);

    Context(const cl_context_properties* list, Notify callback, void* data);

    // Tells the application why a call is about to fail: through its callback, or else on standard error.
    void report(const char* message) const;

    const std::vector<cl_context_properties> properties;
    const Notify notify;
    void* const user_data;

    // Guards what changes in the context, its queues, events and memory objects. No command or callback runs under it.
    std::mutex mutex;
    std::condition_variable event_ended;
    std::map<const void*, std::unique_ptr<Allocation>> shared_memory;
    Farewells farewells;
};

}  // namespace heddle::opencl
