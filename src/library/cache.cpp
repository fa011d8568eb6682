#include "heddle/cache.h"

#include <condition_variable>
#include <list>
#include <map>
#include <mutex>
#include <thread>

namespace heddle::detail {

// Values are destroyed with the lock released, as their destructors are the caller's.
struct AnyCache::State {
    struct Entry {
        Object key, value;  // there is no value while it is being made
        std::thread::id maker;
    };
    using Entries = std::list<Entry>;

    // Moves the entries that were used longest ago to `dropped`.
    void shrink_to(size_t size, Entries& dropped) {
        while (ready.size() > size) {
            places.erase(ready.back().key.get());
            dropped.splice(dropped.end(), ready, std::prev(ready.end()));
        }
    }

    const size_t capacity;
    const Keys keys;
    std::mutex mutex{};
    std::condition_variable changed{};
    Entries ready{}, pending{};  // the first of `ready` was used last
    std::map<const void*, Entries::iterator, decltype(Keys::less)> places{keys.less};
};

AnyCache::AnyCache(size_t capacity, Keys keys) : state_(new State{capacity, keys}) {}
AnyCache::~AnyCache() = default;

AnyCache::Object AnyCache::get(const void* key, Callback make, const Object& made) {
    State& s = *state_;
    State::Entries dropped;
    std::unique_lock lock(s.mutex);
    for (auto found = s.places.find(key); found != s.places.end(); found = s.places.find(key)) {
        if (found->second->value) {
            s.ready.splice(s.ready.begin(), s.ready, found->second);
            return s.ready.front().value;
        }
        if (found->second->maker == std::this_thread::get_id())
            throw Error("a cache was asked for the entry that it is making");
        s.changed.wait(lock);
    }
    const auto entry = s.pending.insert(s.pending.end(), {s.keys.copy(key), nullptr, std::this_thread::get_id()});
    const auto place = s.places.emplace(entry->key.get(), entry).first;
    lock.unlock();
    try {
        make();
    } catch (...) {
        lock.lock();
        s.places.erase(place);
        s.pending.erase(entry);
        s.changed.notify_all();
        throw;
    }
    lock.lock();
    entry->value = made;
    s.ready.splice(s.ready.begin(), s.pending, entry);
    s.shrink_to(s.capacity, dropped);
    s.changed.notify_all();
    return made;
}

size_t AnyCache::size() const {
    const std::scoped_lock lock(state_->mutex);
    return state_->ready.size();
}

void AnyCache::clear() {
    State::Entries dropped;
    const std::scoped_lock lock(state_->mutex);
    state_->shrink_to(0, dropped);
}

}  // namespace heddle::detail
