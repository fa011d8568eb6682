#include "drivers/opencl/queue.h"

#include "drivers/opencl/boundary.h"
#include "drivers/opencl/device.h"

namespace heddle::opencl {
namespace {

void follow(Event& earlier, Event& later, bool shares_failure) {
    if (earlier.status > CL_COMPLETE) {
        earlier.followers.push_back({later, shares_failure});
        ++later.unmet;
    } else if (earlier.status < 0 && shares_failure) {
        later.doomed = true;
    }
}

Ref<Queue> create_queue(Context& context, Device&, cl_command_queue_properties flags) {
    require((flags & ~queue_properties) == 0, CL_INVALID_VALUE);
    return Ref<Queue>::make(context, flags, std::vector<cl_queue_properties>());
}

Ref<Queue> create_queue_with_properties(Context& context, Device&, const cl_queue_properties* list) {
    std::vector<cl_queue_properties> properties = copy_properties(list, CL_INVALID_VALUE);
    cl_command_queue_properties flags = 0;
    bool has_size = false;
    for (size_t i = 0; i + 1 < properties.size(); i += 2) {
        require(properties[i] == CL_QUEUE_PROPERTIES || properties[i] == CL_QUEUE_SIZE, CL_INVALID_VALUE);
        if (properties[i] == CL_QUEUE_PROPERTIES) flags = properties[i + 1];
        has_size |= properties[i] == CL_QUEUE_SIZE;
    }
    constexpr cl_command_queue_properties on_device = CL_QUEUE_ON_DEVICE | CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE;
    require((flags & on_device) != on_device, CL_INVALID_QUEUE_PROPERTIES);
    require((flags & ~queue_properties) == 0 && !has_size, CL_INVALID_VALUE);
    return Ref<Queue>::make(context, flags, std::move(properties));
}

Answer get_queue_info(Queue& queue, cl_command_queue_info name) {
    switch (name) {
    case CL_QUEUE_CONTEXT: return answer<cl_context>(queue.context.get());
    case CL_QUEUE_DEVICE: return answer<cl_device_id>(&the_device());
    case CL_QUEUE_REFERENCE_COUNT: return answer<cl_uint>(queue.references);
    case CL_QUEUE_PROPERTIES: return answer<cl_command_queue_properties>(queue.flags);
    case CL_QUEUE_PROPERTIES_ARRAY: return answer_list(queue.properties);
    case CL_QUEUE_DEVICE_DEFAULT: return answer<cl_command_queue>(nullptr);
    case CL_QUEUE_SIZE: throw Failure(CL_INVALID_COMMAND_QUEUE);  // only a queue on the device has one
    }
    throw Failure(CL_INVALID_VALUE);
}

void flush(Queue&) {}  // no command is held back

void finish(Queue& queue) {
    if (const std::scoped_lock lock(queue.context->mutex); queue.unfinished.empty()) return;
    Order(&queue, 0, nullptr, nullptr).submit(CL_COMMAND_MARKER, {}, true);
}

template <cl_command_type type>
void enqueue_no_work(Order& order) {
    order.submit(type, {});
}

void enqueue_marker(Queue& queue, cl_event* event) {
    require(event, CL_INVALID_VALUE);
    Order(&queue, 0, nullptr, event).submit(CL_COMMAND_MARKER, {});
}

void enqueue_barrier(Queue& queue) { Order(&queue, 0, nullptr, nullptr).submit(CL_COMMAND_BARRIER, {}); }

void enqueue_wait_for_events(Queue& queue, cl_uint count, const cl_event* events) {
    require(count != 0 && events, CL_INVALID_VALUE);
    for (cl_event event : std::span(events, count)) Event::from(event);
    Order(&queue, count, events, nullptr).submit(CL_COMMAND_BARRIER, {});
}

}  // namespace

Queue::Queue(Context& owner, cl_command_queue_properties bits, std::vector<cl_queue_properties> list)
    : context(owner), flags(bits), properties(std::move(list)) {}

Order::Order(cl_command_queue queue, cl_uint waits, const cl_event* wait_list, cl_event* event)
    : queue_(Queue::from(queue)), waits_(wait_list, wait_list ? waits : 0), event_(event) {
    require((waits == 0) == (wait_list == nullptr), CL_INVALID_EVENT_WAIT_LIST);
    for (cl_event earlier : waits_) require_same(Event::from(earlier, CL_INVALID_EVENT_WAIT_LIST).context);
}

void Order::submit(cl_command_type type, std::function<void()> work, bool blocking) {
    auto event = Ref<Event>::make(context(), queue_, type);
    event->work = std::move(work);
    const bool in_order = (queue_.flags & CL_QUEUE_OUT_OF_ORDER_EXEC_MODE_ENABLE) == 0;
    bool ready = false;
    {
        const std::scoped_lock lock(context().mutex);
        for (cl_event earlier : waits_) follow(*static_cast<Event*>(earlier), *event, true);
        if (!in_order && waits_.empty() && (type == CL_COMMAND_MARKER || type == CL_COMMAND_BARRIER)) {
            for (const Ref<Event>& earlier : queue_.unfinished) follow(*earlier, *event, false);
        } else if (queue_.barrier) {
            follow(*queue_.barrier, *event, false);
        }
        event->place = queue_.unfinished.insert(queue_.unfinished.end(), event);
        if (in_order || type == CL_COMMAND_BARRIER) queue_.barrier = event.get();
        ready = --event->unmet == 0;
    }
    if (ready) event->run();
    // A program that takes no event would otherwise never learn that its command failed.
    if (blocking || (ready && !event->doomed)) {
        const cl_int status = event->wait();
        require(status == CL_COMPLETE, status);
    }
    if (event_) *event_ = event.hand_over();
}

void add_queue_entries(cl_icd_dispatch& table) {
    table.clCreateCommandQueue = entry<create_queue>;
    table.clCreateCommandQueueWithProperties = entry<create_queue_with_properties>;
    table.clRetainCommandQueue = entry<retain<Queue>>;
    table.clReleaseCommandQueue = entry<release<Queue>>;
    table.clGetCommandQueueInfo = entry<get_queue_info>;
    table.clFlush = entry<flush>;
    table.clFinish = entry<finish>;
    table.clEnqueueMarkerWithWaitList = entry<enqueue_no_work<CL_COMMAND_MARKER>>;
    table.clEnqueueBarrierWithWaitList = entry<enqueue_no_work<CL_COMMAND_BARRIER>>;
    table.clEnqueueMarker = entry<enqueue_marker>;
    table.clEnqueueBarrier = entry<enqueue_barrier>;
    table.clEnqueueWaitForEvents = entry<enqueue_wait_for_events>;
}

}  // namespace heddle::opencl
