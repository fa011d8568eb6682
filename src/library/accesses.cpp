// Loads, stores and atomics of the public types.
#include <algorithm>
#include <bit>
#include <numeric>

#include "library/trace.h"

namespace heddle::detail {
namespace {

using lang::UInt;

// Memory holds a bool as a byte.
unsigned stored_bits(Scalar scalar) { return 8 * byte_width(describe(scalar).type); }

UInt to_bits(Trace& t, Handle handle) {
    const Typed x = t.read(handle);
    const Type type = int_type(stored_bits(x.scalar));
    if (x.scalar == Scalar::boolean) return {t.b, t.b.select(x.value, t.b.constant(type, 1), t.b.constant(type, 0))};
    return UInt(lang::convert(Op::bitcast, type, x));
}

Handle from_bits(Trace& t, Scalar scalar, UInt bits) {
    if (scalar == Scalar::boolean) return t.make(scalar, bits != 0);
    return t.make(scalar, lang::convert(Op::bitcast, describe(scalar).type, bits));
}

UInt join(Trace& t, std::span<const Handle> fields, unsigned width) {
    UInt word = to_bits(t, fields[0]).resize(width);
    for (size_t i = 1; i < fields.size(); ++i)
        word = word | (to_bits(t, fields[i]).resize(width) << (i * width / fields.size()));
    return word;
}

void split(Trace& t, UInt word, Scalar scalar, std::span<Handle> fields) {
    const unsigned width = stored_bits(scalar);
    for (size_t i = 0; i < fields.size(); ++i) fields[i] = from_bits(t, scalar, (word >> (i * width)).resize(width));
}

// Narrow channels that fill a word move as that word.
int channels_in_word(const Trace& t, const Place& place, Scalar scalar, int count) {
    const int channels = std::clamp<int>(static_cast<int>(32 / stored_bits(scalar)), 1, count);
    return count != 3 && t.is_aligned(place, channels * stored_bits(scalar) / 8) ? channels : 1;
}

Place after(Place place, unsigned bits) {
    place.offset += bits / 8;
    return place;
}

}  // namespace

void reinterpret(const Handle* from, int from_count, Scalar type, Handle* to, int to_count) {
    Trace& t = Trace::current();
    const int joined = std::max(from_count / to_count, 1), parts = std::max(to_count / from_count, 1);
    for (int i = 0; i < std::min(from_count, to_count); ++i) {
        const UInt word = join(t, std::span(from + (i * joined), joined), parts * stored_bits(type));
        split(t, word, type, std::span(to + (i * parts), parts));
    }
}

void load(const Place& place, Scalar type, Handle* values, int count) {
    Trace& t = Trace::current();
    const Value first = t.b.program().size();
    const int channels = channels_in_word(t, place, type, count);
    for (int i = 0; i < count; i += channels) {
        const Place at = after(place, i * stored_bits(type));
        if (channels == 1 && type != Scalar::boolean) {
            values[i] = t.make(type, t.access(Op::load, describe(type).type, at));
        } else {
            split(t, {t.b, t.access(Op::load, int_type(channels * stored_bits(type)), at)}, type,
                  std::span(values + i, channels));
        }
    }
    t.note_speculation(first);
}

void store(const Place& place, const Handle* values, int count) {
    Trace& t = Trace::current();
    const Scalar type = t.scalar_of(values[0]);
    const int channels = channels_in_word(t, place, type, count);
    for (int i = 0; i < count; i += channels) {
        const Value word = channels == 1 && type != Scalar::boolean
                               ? t.read(values[i]).value
                               : join(t, std::span(values + i, channels), channels * stored_bits(type)).value;
        t.access(Op::store, t.b.type(word), after(place, i * stored_bits(type)), word);
    }
}

Handle atomic(Atomic operation, const Place& place, Handle value, Handle expected) {
    Trace& t = Trace::current();
    const Typed x = t.read(value);
    if (operation == Atomic::add && is_float(x.type()))
        return t.make(x.scalar, t.access(Op::atomic_fadd, x.type(), place, x.value));
    const Op ops[] = {Op::atomic_add,
                      Op::atomic_and,
                      Op::atomic_or,
                      Op::atomic_xor,
                      x.is_signed() ? Op::atomic_smin : Op::atomic_umin,
                      x.is_signed() ? Op::atomic_smax : Op::atomic_umax,
                      Op::atomic_swap,
                      Op::atomic_cas};
    const UInt bits = to_bits(t, value);
    const Value compared = operation == Atomic::compare_exchange ? t.read(expected).value : 0;
    return from_bits(t, x.scalar,
                     {t.b, t.access(ops[static_cast<uint8_t>(operation)], bits.type(), place, bits.value, compared)});
}

Handle as_index(Handle integer) {
    Trace& t = Trace::current();
    const Typed x = t.read(integer);
    // All that is negative or too large becomes the largest index, which no memory has.
    if (x.width() == 64) return t.make(Scalar::u32, min(UInt(x), UINT32_MAX).resize(32));
    return t.make(Scalar::u32, x.is_signed() ? lang::Int(x).resize(32).value : UInt(x).resize(32).value);
}

Handle element_count(Handle memory, uint32_t element_bytes) {
    Trace& t = Trace::current();
    return t.make(Scalar::i32, UInt(t.b, t.size_in_bytes(memory)) / element_bytes);
}

Handle address_of(Handle memory) {
    Trace& t = Trace::current();
    return t.make(Scalar::address, t.address_of(memory));
}

Handle address_of_place(const Place& place) {
    Trace& t = Trace::current();
    if (place.memory.kernel != 0) throw Error("only what a Pointer leads to has an address");
    return t.make(Scalar::address, UInt(t.read(place.index)) + place.offset);
}

Place element_at(const Place& array, Handle index, uint32_t count, uint32_t element_bytes) {
    Trace& t = Trace::current();
    const UInt inner(t.read(index));
    Place place = array;
    if (array.memory.kernel == 0) {
        place.index = t.make(Scalar::address, UInt(t.read(array.index)) + (inner.resize(64) * element_bytes));
        return place;
    }
    const bool is_first = array.index.kernel == 0;
    const UInt outer = is_first ? UInt(t.b, t.b.i32(0)) : UInt(t.read(array.index));
    place.scale = is_first ? element_bytes : std::gcd(array.scale, element_bytes);
    place.index = t.make(Scalar::u32, (outer * (array.scale / place.scale)) + (inner * (element_bytes / place.scale)));
    // The second test keeps the product from wrapping back into bounds.
    lang::Bool inside = (inner < count) & (outer <= limits::buffer_bytes / array.scale);
    if (array.condition.kernel != 0) inside = inside & lang::Bool(t.read(array.condition));
    place.condition = t.make(Scalar::boolean, inside);
    return place;
}

void copy_bytes(const Place& to, const Place& from, uint32_t bytes, uint32_t alignment) {
    Trace& t = Trace::current();
    const unsigned width = 8 * std::min(alignment, 8U);
    std::vector<Value> words(8 * size_t{bytes} / width);
    for (unsigned i = 0; i < words.size(); ++i) words[i] = t.access(Op::load, int_type(width), after(from, i * width));
    for (unsigned i = 0; i < words.size(); ++i) t.access(Op::store, int_type(width), after(to, i * width), words[i]);
}

Handle call_host(const HostFunction& function, Scalar result, std::initializer_list<Handle> arguments) {
    const Place place = Trace::current().call_host(function, arguments);
    Handle value;
    if (result != Scalar::none) load(place, result, &value, 1);
    return value;
}

Handle declare_array(Storage storage, size_t count, size_t element_bytes, const void* data) {
    return Trace::current().declare_array(storage, count, element_bytes, data);
}
Handle declare_buffer(std::string_view name, Scalar contents, bool is_const) {
    return Trace::current().declare_buffer(name, contents, is_const);
}
Place declare_shape(uint32_t element_bytes) { return Trace::current().declare_shape(element_bytes); }
Place declare_uniform(std::string_view name, Scalar type, uint32_t bytes) {
    return Trace::current().declare_uniform(name, type, bytes);
}
void fence() { Trace::current().b.fence(); }

}  // namespace heddle::detail
