#include "drivers/opencl/boundary.h"

#include <cstdio>
#include <new>

namespace heddle::opencl {

void* Graveyard::take(size_t size) {
    constexpr size_t least_graves = 64;
    const std::scoped_lock lock(mutex_);
    if (graves_.size() <= least_graves) return ::operator new(size);
    void* oldest = graves_.front();
    graves_.pop_front();
    return oldest;
}

void Graveyard::give(void* object) noexcept {
    new (object) Header;
    guarded([&] {
        const std::scoped_lock lock(mutex_);
        graves_.push_back(object);
    });
}

void Answer::give(size_t room, void* value, size_t* size) const {
    require(!value || room >= bytes.size(), CL_INVALID_VALUE);
    if (value) bytes.copy(static_cast<char*>(value), bytes.size());
    if (size) *size = bytes.size();
}

Answer answer_bytes(const void* bytes, size_t size) { return {std::string(static_cast<const char*>(bytes), size)}; }

Answer answer_text(std::string_view text) { return {std::string(text) + '\0'}; }

cl_int report_exception() noexcept {
    try {
        throw;
    } catch (const Failure& failure) {
        return failure.code;
    } catch (const std::bad_alloc&) {
        return CL_OUT_OF_HOST_MEMORY;
    } catch (const std::exception& error) {
        std::fprintf(stderr, "heddle: %s\n", error.what());
    } catch (...) {
        std::fputs("heddle: unknown exception\n", stderr);
    }
    return CL_OUT_OF_RESOURCES;
}

}  // namespace heddle::opencl
