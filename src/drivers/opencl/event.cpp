#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"

namespace heddle::opencl {
namespace {

using Ready = std::list<Event::Follower>;

bool is_profiled(const Event& event) { return event.queue && (event.queue->flags & CL_QUEUE_PROFILING_ENABLE) != 0; }

void call(Event& event, const Event::Callback& callback, cl_int status) {
    callback.function(&event, status < 0 ? status : callback.status, callback.user_data);
}

template <class T, class Test>
void move_if(std::list<T>& from, std::list<T>& to, Test test) {
    for (auto next = from.begin(); next != from.end();) {
        if (const auto item = next++; test(*item)) to.splice(to.end(), from, item);
    }
}

void retire(Event& event, Ready& ready) {
    for (const Event::Follower& follower : event.followers)
        follower.event->doomed |= event.status < 0 && follower.shares_failure;
    move_if(event.followers, ready, [](const Event::Follower& follower) { return --follower.event->unmet == 0; });
    event.followers.clear();
    if (event.queue) {
        if (event.queue->barrier == &event) event.queue->barrier = nullptr;
        event.queue->unfinished.erase(event.place);
    }
    event.context->event_ended.notify_all();
}

// Statuses count down from CL_QUEUED to CL_COMPLETE, and errors lie below that. The caller holds a reference.
void advance(Event& event, cl_int status, Ready& ready) {
    std::list<Event::Callback> due;
    {
        const std::scoped_lock lock(event.context->mutex);
        require(event.status > CL_COMPLETE, CL_INVALID_OPERATION);
        if (status >= CL_COMPLETE && is_profiled(event))
            std::fill(&event.times[status], &event.times[event.status], clock_ns());
        event.status = status;
        move_if(event.callbacks, due, [&](const Event::Callback& callback) { return callback.status >= status; });
        if (status <= CL_COMPLETE) retire(event, ready);
    }
    for (const Event::Callback& callback : due) call(event, callback, status);
}

void run_one(Event& event, Ready& ready) {
    cl_int outcome = CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST;
    if (!event.doomed) {
        advance(event, CL_RUNNING, ready);
        outcome = event.work ? guarded(std::ref(event.work)) : CL_COMPLETE;
    }
    event.work = nullptr;  // by the time that it is seen to end, it holds no memory object
    advance(event, outcome, ready);
}

// A loop, since a chain of commands may be longer than the stack is deep.
void run_all(Ready& ready) {
    for (; !ready.empty(); ready.pop_front()) run_one(*ready.front().event, ready);
}

Ref<Event> create_user_event(Context& context) { return Ref<Event>::make(context, Ref<Queue>(), CL_COMMAND_USER); }

void set_user_event_status(Event& event, cl_int status) {
    require(event.type == CL_COMMAND_USER, CL_INVALID_EVENT);
    require(status <= CL_COMPLETE, CL_INVALID_VALUE);
    const Ref<Event> kept(event);  // a callback may release it
    Ready ready;
    advance(event, status, ready);
    run_all(ready);
}

void wait_for_events(cl_uint count, const cl_event* list) {
    require(count != 0 && list, CL_INVALID_VALUE);
    std::vector<Ref<Event>> events;
    for (cl_event handle : std::span(list, count)) {
        events.emplace_back(Event::from(handle));
        require(events.back()->context.get() == events[0]->context.get(), CL_INVALID_CONTEXT);
    }
    bool failed = false;
    for (const Ref<Event>& event : events) failed |= event->wait() < 0;
    require(!failed, CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST);
}

void set_event_callback(Event& event, cl_int status, void (*function)(cl_event, cl_int, void*), void* user_data) {
    require(function && status >= CL_COMPLETE && status <= CL_SUBMITTED, CL_INVALID_VALUE);
    const Event::Callback callback{status, function, user_data};
    std::unique_lock lock(event.context->mutex);
    const cl_int current = event.status;
    if (current > status) return event.callbacks.push_back(callback);
    lock.unlock();
    call(event, callback, current);
}

Answer get_event_info(Event& event, cl_event_info name) {
    const std::scoped_lock lock(event.context->mutex);
    switch (name) {
    case CL_EVENT_COMMAND_QUEUE: return answer<cl_command_queue>(event.queue.get());
    case CL_EVENT_CONTEXT: return answer<cl_context>(event.context.get());
    case CL_EVENT_COMMAND_TYPE: return answer<cl_command_type>(event.type);
    case CL_EVENT_COMMAND_EXECUTION_STATUS: return answer<cl_int>(event.status);
    case CL_EVENT_REFERENCE_COUNT: return answer<cl_uint>(event.references);
    }
    throw Failure(CL_INVALID_VALUE);
}

Answer get_event_profiling_info(Event& event, cl_profiling_info name) {
    const std::scoped_lock lock(event.context->mutex);
    require(is_profiled(event) && event.status == CL_COMPLETE, CL_PROFILING_INFO_NOT_AVAILABLE);
    switch (name) {
    case CL_PROFILING_COMMAND_QUEUED: return answer<cl_ulong>(event.times[CL_QUEUED]);
    case CL_PROFILING_COMMAND_SUBMIT: return answer<cl_ulong>(event.times[CL_SUBMITTED]);
    case CL_PROFILING_COMMAND_START: return answer<cl_ulong>(event.times[CL_RUNNING]);
    case CL_PROFILING_COMMAND_END:
    case CL_PROFILING_COMMAND_COMPLETE: return answer<cl_ulong>(event.times[CL_COMPLETE]);
    }
    throw Failure(CL_INVALID_VALUE);
}

}  // namespace

Event::Event(Context& owner, Ref<Queue> in, cl_command_type command)
    : context(owner), queue(std::move(in)), type(command), status(queue ? CL_QUEUED : CL_SUBMITTED) {
    if (is_profiled(*this)) times[CL_QUEUED] = clock_ns();
}

void Event::run() {
    Ready ready;
    run_one(*this, ready);
    run_all(ready);
}

cl_int Event::wait() {
    std::unique_lock lock(context->mutex);
    context->event_ended.wait(lock, [this] { return status <= CL_COMPLETE; });
    return status;
}

void add_event_entries(cl_icd_dispatch& table) {
    table.clCreateUserEvent = entry<create_user_event>;
    table.clSetUserEventStatus = entry<set_user_event_status>;
    table.clRetainEvent = entry<retain<Event>>;
    table.clReleaseEvent = entry<release<Event>>;
    table.clWaitForEvents = entry<wait_for_events>;
    table.clSetEventCallback = entry<set_event_callback>;
    table.clGetEventInfo = entry<get_event_info>;
    table.clGetEventProfilingInfo = entry<get_event_profiling_info>;
}

}  // namespace heddle::opencl
