// Scalar routines that Yield values one at a time.
#pragma once
#include <iterator>

#include "heddle/detail/frame.h"
#include "heddle/function.h"

namespace heddle::inline api {

// One run of a coroutine. It keeps the code alive, may move between threads, and may be dropped at any time.
template <class T>
class Stream {
public:
    class Iterator {
    public:
        using value_type = T;
        using difference_type = ptrdiff_t;

        explicit Iterator(Stream& stream) : stream_(&stream), value_(stream.await()) {}

        const T& operator*() const { return *value_; }
        Iterator& operator++() { return value_ = stream_->await(), *this; }
        void operator++(int) { ++*this; }
        bool operator==(std::default_sentinel_t /*end*/) const { return !value_; }

    private:
        Stream* stream_;
        std::optional<T> value_;
    };

    Stream(const detail::EntryPoint& entry, std::initializer_list<detail::Number> arguments)
        : entry_(entry), frame_(std::make_unique<uint64_t[]>(entry.frame_cells)) {
        for (size_t cell = detail::first_parameter_cell; const detail::Number& argument : arguments)
            frame_[cell++] = argument.bits;
    }

    // Runs up to the next Yield. Gives nothing once the coroutine has returned, or a host function has thrown.
    std::optional<T> await() {
        // While the coroutine runs, the stream is empty: so it stays if a host function throws.
        std::unique_ptr<uint64_t[]> frame = std::move(frame_);
        if (!frame) return {};
        const auto resume = [&] { reinterpret_cast<void (*)(uint64_t*)>(entry_.address)(frame.get()); };
        entry_.calls_host ? detail::run_catching(resume) : resume();
        if (frame[detail::state_cell] == 0) return {};
        frame_ = std::move(frame);
        return detail::from_bits<T>(frame_[detail::result_cell]);
    }

    Iterator begin() { return Iterator(*this); }
    std::default_sentinel_t end() const { return {}; }

private:
    detail::EntryPoint entry_;
    std::unique_ptr<uint64_t[]> frame_;
};

template <class Signature>
class Coroutine;

template <class T, class... A>
class Coroutine<T(A...)> : public Code {
    static_assert(detail::HostScalar<T>, "a coroutine yields a C++ scalar, such as int32_t or float");

public:
    template <class Body>
    Coroutine(const Options& options, Body&& body)
        : Coroutine(detail::compile_coroutine(
              options, detail::scalar_of<T>,
              [&] { detail::with_parameters<Value<A>...>([&](Value<A>&... p) { body(p...); }); }, sizeof...(A))) {}

    // Nothing runs until the stream is asked for a value.
    Stream<T> operator()(A... arguments) const { return {entry_, {detail::number(arguments)...}}; }

private:
    explicit Coroutine(const detail::EntryPoint& entry) : Code(entry.compiled), entry_(entry) {}

    detail::EntryPoint entry_;
};

// T is the C++ type of what it yields.
template <class T, class Body>
auto compile_coroutine(const Options& options, Body body) {
    static_assert(std::is_void_v<typename detail::Prototype<Body>::Result>, "a coroutine returns nothing: use Yield");
    return [&]<class... P>(detail::List<P...>) {
        return Coroutine<T(detail::Host<P>...)>(options, body);
    }(typename detail::Prototype<Body>::Parameters{});
}
template <class T, class Body>
auto compile_coroutine(std::string_view name, Body body) {
    return compile_coroutine<T>(detail::named(name), std::move(body));
}

}  // namespace heddle::inline api
