// The owner of command buffers or of descriptor sets.
#pragma once
#include <memory>
#include <unordered_map>

#include "vulkan_api.h"

namespace heddle::vulkan {

// Its objects come from the heap, so a pool never fills or fragments.
template <class T>
struct Pool {
    using Handle = decltype(handle(std::declval<T*>()));

    // Sets handles[i] to the object make(i). If one fails, all of them are null.
    template <class Make>
    void allocate(std::span<Handle> handles, Make make) {
        std::ranges::fill(handles, nullptr);
        try {
            for (size_t i = 0; i < handles.size(); ++i) {
                std::unique_ptr<T> object = make(i);
                const Handle name = handle(object.get());
                objects.emplace(name, std::move(object));
                handles[i] = name;
            }
        } catch (...) {
            free(handles);
            std::ranges::fill(handles, nullptr);
            throw;
        }
    }

    void free(std::span<const Handle> handles) {
        for (const Handle name : handles) objects.erase(name);
    }

    std::unordered_map<Handle, std::unique_ptr<T>> objects;
};

}  // namespace heddle::vulkan
