// Halide pipelines, two registers wide. They are called directly and without assertions, as those compiled ahead of
// time can be, since Func::realize takes microseconds.
#include <Halide.h>

#include "peers.h"

namespace bench {
namespace {

using Halide::cast;
using Halide::Expr;

Expr bits_of(const Expr& pixel, int shift, int bits) { return (cast<uint32_t>(pixel) >> shift) & ((1 << bits) - 1); }
Expr field(const Expr& pixel, int shift, int bits) { return cast<float>(cast<int32_t>(bits_of(pixel, shift, bits))); }
Expr to_field(const Expr& x) { return cast<uint32_t>(cast<int32_t>(x + 0.5F)); }

Expr blend(Task task, const Expr& s, const Expr& t) {
    const Expr clear = 255 - (s >> 24), share = 1 - (field(s, 24, 8) * (1 / 255.0F));
    const auto scaled = [&](const Expr& pair) {
        const Expr rounded = ((pair & 0xff00ff) * clear) + 0x800080;
        return rounded + ((rounded >> 8) & 0xff00ff);
    };
    const auto channel = [&](int from, int shift, int bits) {
        const float most = (1 << bits) - 1;
        const Expr sum = (field(s, from, 8) * (1 / 255.0F)) + (field(t, shift, bits) * (1 / most) * share);
        return to_field(min(sum, 1.0F) * most) << shift;
    };
    if (task == Task::pairs) return s + (((scaled(t) >> 8) & 0xff00ff) | (scaled(t >> 8) & Expr(0xff00ff00U)));
    if (task == Task::blit) return cast<uint16_t>(channel(0, 11, 5) | channel(8, 5, 6) | channel(16, 0, 5));
    Expr result(0U);
    for (int shift = 0; shift < 32; shift += 8) {
        const Expr rounded = (bits_of(t, shift, 8) * clear) + 128;
        const Expr byte = task == Task::floats ? to_field(field(s, shift, 8) + (field(t, shift, 8) * share)) & 255
                                               : (rounded + (rounded >> 8)) >> 8;
        result = result | (byte << shift);
    }
    return task == Task::floats ? result : s + result;
}

Expr filter(const Expr& v, const Expr& x, const Expr& y) {
    const Expr grey =
        (sqrt(v) * (1 - (2 * (((x - 0.5F) * (x - 0.5F)) + ((y - 0.5F) * (y - 0.5F)))))) + (0.1F * abs(v - 0.5F));
    return cast<uint8_t>(clamp(cast<int32_t>((grey * 255) + 0.5F), 0, 255));
}

const Halide::Target& host() {
    using Halide::Target;
    static const Target target = Halide::get_host_target()
                                     .with_feature(Target::JIT)
                                     .with_feature(Target::NoAsserts)
                                     .with_feature(Target::NoBoundsQuery);
    return target;
}

}  // namespace

Runner halide_pipeline(Task task) {
    const Halide::Type source_type = Halide::UInt(task == Task::formula ? 8 : 32);
    const Halide::Type target_type = task == Task::blit ? Halide::UInt(16) : source_type;
    const Halide::ImageParam source(source_type, 2), before(target_type, 2);
    const Halide::Var x, y;
    Halide::Func f;
    f(x, y) = task != Task::formula
                  ? blend(task, source(x, y), before(x, y))
                  : filter(source(x, y) * (1 / 255.0F), x * (1.0F / source.width()), y * (1.0F / source.height()));
    f.vectorize(x, 2 * host().natural_vector_size<float>(), Halide::TailStrategy::GuardWithIf);
    const Halide::Module module = f.compile_to_module({source, before}, "run", host());
    const Halide::Internal::JITModule code(module, module.get_function_by_name("run"));
    const auto run =
        reinterpret_cast<int (*)(halide_buffer_t*, halide_buffer_t*, halide_buffer_t*)>(code.main_function());
    return [code, run, from = halide_type_t(source_type), to = halide_type_t(target_type)](const Pixels& pixels) {
        halide_dimension_t shape[] = {{0, pixels.width, 1}, {0, pixels.height, pixels.width}};
        halide_buffer_t in{0,     nullptr, static_cast<uint8_t*>(const_cast<void*>(pixels.source)), 0, from, 2,
                           shape, nullptr};
        halide_buffer_t out{0, nullptr, static_cast<uint8_t*>(pixels.target), 0, to, 2, shape, nullptr};
        run(&in, &out, &out);
    };
}

void compile_fifty_with_halide() {
    const Halide::ImageParam in(Halide::Float(32), 1);
    const Halide::Var x;
    Halide::Func f;
    f(x) = fifty_operations<Expr>(in(x));
    f.vectorize(x, host().natural_vector_size<float>(), Halide::TailStrategy::GuardWithIf).compile_jit(host());
}

}  // namespace bench
