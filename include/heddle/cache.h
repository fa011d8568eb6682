// Compiled code, kept by the state that it was built from.
#pragma once
#include <memory>

#include "heddle/detail/scalar.h"
#include "heddle/error.h"

namespace heddle::detail {

// Cache without its types, which keeps containers and locks out of this header.
class HEDDLE_EXPORT AnyCache {
public:
    using Object = std::shared_ptr<const void>;
    struct Keys {
        bool (*less)(const void*, const void*);
        Object (*copy)(const void*);
    };

    AnyCache(size_t capacity, Keys keys);
    ~AnyCache();

    // `make` sets `made`.
    Object get(const void* key, Callback make, const Object& made);
    size_t size() const;
    void clear();

private:
    struct State;
    std::unique_ptr<State> state_;
};

}  // namespace heddle::detail

namespace heddle {

// Keeps the `capacity` entries that were used last. Any number of threads may use it at once. Key needs operator<,
// which `auto operator<=>(const Key&) const = default` gives; T is a kernel, a function or anything else that copies.
template <class Key, class T>
class Cache {
public:
    explicit Cache(size_t capacity) : cache_(capacity, {less, copy}) {}

    // Calls make() if the key has no entry, while holding no lock. Other threads that want the same key wait for it.
    // If it throws, nothing is kept. What it gives stays valid after its entry is dropped.
    template <class Make>
    T get(const Key& key, Make&& make) {
        Object made;
        return *static_cast<const T*>(cache_.get(&key, [&] { made = std::make_shared<T>(make()); }, made).get());
    }

    size_t size() const { return cache_.size(); }
    void clear() { cache_.clear(); }

private:
    using Object = detail::AnyCache::Object;

    static bool less(const void* a, const void* b) { return *static_cast<const Key*>(a) < *static_cast<const Key*>(b); }
    static Object copy(const void* key) { return std::make_shared<Key>(*static_cast<const Key*>(key)); }

    detail::AnyCache cache_;
};

}  // namespace heddle
