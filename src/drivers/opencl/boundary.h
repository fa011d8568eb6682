// OpenCL's C conventions as C++. entry<f> is the C function for f, whose signature says which convention it follows:
//
//     void f(A...)                 cl_int (A...)
//     Answer f(A...)               cl_int (A..., size_t room, void* value, size_t* size)
//     Ref<T> f(A...)               handle (A..., cl_int* error)
//     void f(Order&, A...)         cl_int (queue, A..., cl_uint waits, const cl_event* wait_list, cl_event* event)
//     void* f(Order&, A...)        the same, but gives a pointer and has a last `cl_int* error`
//
// A reference to an object stands for a handle, which is checked. An exception becomes an error code.
#pragma once
#include <CL/cl_icd.h>

#include <span>
#include <string>
#include <vector>

#include "drivers/opencl/queue.h"

namespace heddle::opencl {

// What a query gives.
struct Answer {
    std::string bytes;

    void give(size_t room, void* value, size_t* size) const;
};

Answer answer_bytes(const void* bytes, size_t size);
Answer answer_text(std::string_view text);

template <class T>
Answer answer(std::type_identity_t<T> value) {
    return answer_bytes(&value, sizeof(T));
}

template <class Items>
Answer answer_list(const Items& items) {
    const std::span bytes = std::as_bytes(std::span(items));
    return answer_bytes(bytes.data(), bytes.size());
}

// Copies a list of names and values with the 0 that ends it. Gives nothing for a null list.
template <class T>
std::vector<T> copy_properties(const T* list, cl_int error_for_repeat) {
    size_t size = 0;
    for (; list && list[size] != 0; size += 2) {
        for (size_t earlier = 0; earlier < size; earlier += 2) require(list[earlier] != list[size], error_for_repeat);
    }
    return list ? std::vector<T>(list, list + size + 1) : std::vector<T>();
}

// The code that stands for the exception being handled. If it has a message, that goes to standard error.
cl_int report_exception() noexcept;

template <class Work>
cl_int guarded(Work work, cl_int* error = nullptr) noexcept {
    cl_int code = CL_SUCCESS;
    try {
        work();
    } catch (...) {
        code = report_exception();
    }
    if (error) *error = code;
    return code;
}

template <class T>
struct Parameter {
    using C = T;
    static T from(T value) { return value; }
};

template <class T>
struct Parameter<T&> {
    using C = typename T::Handle;
    static T& from(C handle) { return T::from(handle); }
};

template <auto f>
struct Entry;

template <class... A, void (*f)(A...)>
    requires(!(std::is_same_v<A, Order&> || ...))
struct Entry<f> {
    static cl_int call(typename Parameter<A>::C... a) noexcept {
        return guarded([&] { f(Parameter<A>::from(a)...); });
    }
};

template <class... A, Answer (*f)(A...)>
struct Entry<f> {
    static cl_int call(typename Parameter<A>::C... a, size_t room, void* value, size_t* size) noexcept {
        return guarded([&] { f(Parameter<A>::from(a)...).give(room, value, size); });
    }
};

template <class T, class... A, Ref<T> (*f)(A...)>
struct Entry<f> {
    static typename T::Handle call(typename Parameter<A>::C... a, cl_int* error) noexcept {
        T* made = nullptr;
        guarded([&] { made = f(Parameter<A>::from(a)...).hand_over(); }, error);
        return made;
    }
};

template <class... A, void (*f)(Order&, A...)>
struct Entry<f> {
    static cl_int call(cl_command_queue queue, typename Parameter<A>::C... a, cl_uint waits, const cl_event* wait_list,
                       cl_event* event) noexcept {
        return guarded([&] {
            Order order(queue, waits, wait_list, event);
            f(order, Parameter<A>::from(a)...);
        });
    }
};

template <class... A, void* (*f)(Order&, A...)>
struct Entry<f> {
    static void* call(cl_command_queue queue, typename Parameter<A>::C... a, cl_uint waits, const cl_event* wait_list,
                      cl_event* event, cl_int* error) noexcept {
        void* pointer = nullptr;
        const auto work = [&] {
            Order order(queue, waits, wait_list, event);
            pointer = f(order, Parameter<A>::from(a)...);
        };
        guarded(work, error);
        return pointer;
    }
};

template <auto f>
inline constexpr auto entry = &Entry<f>::call;

// Each file puts its own entry points in the table.
void add_device_entries(cl_icd_dispatch& table);
void add_context_entries(cl_icd_dispatch& table);
void add_queue_entries(cl_icd_dispatch& table);
void add_event_entries(cl_icd_dispatch& table);
void add_memory_entries(cl_icd_dispatch& table);
void add_transfer_entries(cl_icd_dispatch& table);
void add_svm_entries(cl_icd_dispatch& table);
void add_image_entries(cl_icd_dispatch& table);
void add_sampler_entries(cl_icd_dispatch& table);
void add_program_entries(cl_icd_dispatch& table);
void add_kernel_entries(cl_icd_dispatch& table);
void add_launch_entries(cl_icd_dispatch& table);

}  // namespace heddle::opencl
