// Commands and their order. The driver has no thread of its own: a command runs in the call that makes it ready, which
// is its clEnqueue call unless it waits for a user event or for a command that another thread is running.
#pragma once
#include <array>
#include <list>
#include <span>

#include "drivers/opencl/context.h"

namespace heddle::opencl {

struct Event;

struct Queue : Object<Queue, _cl_command_queue, CL_INVALID_COMMAND_QUEUE> {
    Queue(Context& owner, cl_command_queue_properties bits, std::vector<cl_queue_properties> list);

    const Ref<Context> context;
    const cl_command_queue_properties flags;
    const std::vector<cl_queue_properties> properties;

    std::list<Ref<Event>> unfinished;
    Event* barrier = nullptr;  // the latest of them that all later commands wait for
};

struct Event : Object<Event, _cl_event, CL_INVALID_EVENT> {
    Event(Context& owner, Ref<Queue> in, cl_command_type command);

    void run();     // once it waits for nothing; and then every command that this makes ready
    cl_int wait();  // gives the status with which it ended

    const Ref<Context> context;
    const Ref<Queue> queue;  // null for a user event
    const cl_command_type type;

    struct Follower {
        Ref<Event> event;
        bool shares_failure;  // it named this one in its wait list
    };
    struct Callback {
        cl_int status;
        void (*function)(cl_event, cl_int, void*);
        void* user_data;
    };

    cl_int status;
    std::array<cl_ulong, CL_QUEUED + 1> times{};  // at which it reached each status, if the queue profiles
    std::function<void()> work;
    unsigned unmet = 1;  // the events that it still waits for, and its own clEnqueue call until that is sure to succeed
    bool doomed = false;
    // Lists, whose nodes move without allocating: a command must be able to end when memory has run out.
    std::list<Follower> followers;
    std::list<Callback> callbacks;
    std::list<Ref<Event>>::iterator place;  // in Queue::unfinished
};

// What all the clEnqueue calls have in common.
class Order {
public:
    Order(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event);

    Queue& queue() const { return queue_; }
    Context& context() const { return *queue_.context; }
    void require_same(const Ref<Context>& other) const { require(other.get() == &context(), CL_INVALID_CONTEXT); }

    // The work may be empty. It must hold a reference to each object that it uses.
    void submit(cl_command_type type, std::function<void()> work, bool blocking = false);

private:
    Queue& queue_;
    const std::span<const cl_event> waits_;
    cl_event* const event_;
};

}  // namespace heddle::opencl
