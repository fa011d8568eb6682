// What every OpenCL object has: a handle that can be checked, and a count of references.
#pragma once
#include <CL/cl.h>

#include <atomic>
#include <deque>
#include <exception>
#include <mutex>
#include <utility>

struct _cl_icd_dispatch;

namespace heddle::opencl {

// Thrown to make the current call return `code`, which says all that there is to say.
struct Failure : std::exception {
    explicit Failure(cl_int error) : code(error) {}
    cl_int code;
};

inline void require(bool holds, cl_int error) {
    if (!holds) throw Failure(error);
}

extern const _cl_icd_dispatch dispatch_table;

struct Header {
    const _cl_icd_dispatch* dispatch = &dispatch_table;  // the loader calls through an object's first word
    cl_int kind = 0;                                     // the error for a bad handle of its type; 0 once it is gone
    std::atomic<cl_uint> references = 1;
};

// Memory for the objects of one type. It is never freed, and is used again as late as may be, so that a call on a
// handle that was released reaches the driver and gets its error.
class Graveyard {
public:
    void* take(size_t size);
    void give(void* object) noexcept;

private:
    std::mutex mutex_;
    std::deque<void*> graves_;
};

template <class Self, class Opaque, cl_int invalid>
struct Object : Opaque {
    using Handle = Opaque*;

    static Self& from(Handle handle, cl_int error = invalid) {
        require(handle && handle->dispatch == &dispatch_table && handle->kind == invalid, error);
        return *static_cast<Self*>(handle);
    }

    static void* operator new(size_t size) { return graveyard().take(size); }
    static void operator delete(void* object) { graveyard().give(object); }

private:
    friend Self;
    Object() { this->kind = invalid; }

    static Graveyard& graveyard() {
        static auto* graves = new Graveyard;  // objects may be released while the process exits
        return *graves;
    }
};

template <class T>
void retain(T& object) {
    ++object.references;
}

template <class T>
void release(T& object) {
    if (--object.references == 0) delete &object;
}

// One reference to an object, or null.
template <class T>
class Ref {
public:
    Ref() = default;
    Ref(T& object) : object_(&object) { retain(object); }
    Ref(const Ref& other) : object_(other.object_) {
        if (object_) retain(*object_);
    }
    Ref(Ref&& other) noexcept : object_(std::exchange(other.object_, nullptr)) {}
    Ref& operator=(Ref other) noexcept {
        std::swap(object_, other.object_);
        return *this;
    }
    ~Ref() {
        if (object_) release(*object_);
    }

    template <class... Arguments>
    static Ref make(Arguments&&... arguments) {
        Ref made;
        made.object_ = new T(std::forward<Arguments>(arguments)...);
        return made;
    }

    T* get() const { return object_; }
    T* operator->() const { return object_; }
    T& operator*() const { return *object_; }
    explicit operator bool() const { return object_ != nullptr; }

    T* hand_over() { return std::exchange(object_, nullptr); }  // to the caller of the API

private:
    T* object_ = nullptr;
};

}  // namespace heddle::opencl

struct _cl_platform_id : heddle::opencl::Header {};
struct _cl_device_id : heddle::opencl::Header {};
struct _cl_context : heddle::opencl::Header {};
struct _cl_command_queue : heddle::opencl::Header {};
struct _cl_event : heddle::opencl::Header {};
struct _cl_mem : heddle::opencl::Header {};
struct _cl_sampler : heddle::opencl::Header {};
struct _cl_program : heddle::opencl::Header {};
struct _cl_kernel : heddle::opencl::Header {};
