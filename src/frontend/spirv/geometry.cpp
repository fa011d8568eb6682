#include "frontend/spirv/geometry.h"

#include <spirv/unified1/GLSL.std.450.h>
#include <spirv/unified1/OpenCL.std.h>

#include <bit>
#include <cmath>

#include "builtins/numeric.h"

namespace heddle::spirv {
namespace {

using lang::Float;

// A vector, or a matrix column by column.
struct Floats {
    Builder* b;
    Values scalars;
    uint8_t flags;

    size_t size() const { return scalars.size(); }
    Float operator[](size_t i) const { return {*b, scalars[i], flags}; }
};

Float dot(const Floats& x, const Floats& y) {
    Float sum = x[0] * y[0];
    for (size_t i = 1; i < x.size(); ++i) sum = sum + x[i] * y[i];
    return sum;
}

Float length(const Floats& x) { return x.size() == 1 ? abs(x[0]) : sqrt(dot(x, x)); }

Float rsqrt(Float x) { return Float(lang::apply(Op::rsqrt, {{x}})); }

Float greatest_magnitude(const Floats& x) {
    Float greatest = abs(x[0]);
    for (size_t i = 1; i < x.size(); ++i) greatest = max(greatest, abs(x[i]));
    return greatest;
}

// A power of two that brings a vector to where its squares neither overflow nor vanish, or its inverse.
Float range_factor(Float greatest, bool inverse) {
    const int bias = greatest.exponent_bias(), sign = inverse ? -1 : 1;
    const Float up =
        select(greatest < std::ldexp(1, -bias / 3), std::ldexp(1, sign * bias * 3 / 4), greatest.constant(1));
    return select(greatest > std::ldexp(1, bias / 3), std::ldexp(1, -sign * bias * 3 / 4), up);
}

// The determinant of the rows and columns in two bit sets, by Laplace's expansion. The builder merges repeated minors.
Float minor_of(const Floats& matrix, unsigned order, unsigned rows, unsigned columns) {
    const unsigned column = std::countr_zero(columns);
    const auto term = [&](unsigned row) {
        const Float entry = matrix[(column * order) + row];
        return std::has_single_bit(rows)
                   ? entry
                   : entry * minor_of(matrix, order, rows ^ (1U << row), columns ^ (1U << column));
    };
    Float sum = term(std::countr_zero(rows));
    bool subtract = true;
    for (unsigned rest = rows & (rows - 1); rest != 0; rest &= rest - 1, subtract = !subtract) {
        const Float next = term(std::countr_zero(rest));
        sum = subtract ? sum - next : sum + next;
    }
    return sum;
}

// One instruction's operands and result, which all have the same type of float.
class Operation {
public:
    Operation(Translator& translator, const Instruction& instruction, size_t first_operand)
        : t(translator), inst(instruction), first_(first_operand) {}

    void multiply(size_t rows) {
        const Floats left = operand(0), right = operand(1);
        check(rows != 0 && left.size() % rows == 0 && right.size() % (left.size() / rows) == 0,
              "a product's sizes do not match");
        const size_t inner = left.size() / rows;
        define(right.size() / inner * rows, [&](size_t i) {
            const auto term = [&](size_t k) { return left[(k * rows) + (i % rows)] * right[(i / rows * inner) + k]; };
            Float sum = term(0);
            for (size_t k = 1; k < inner; ++k) sum = sum + term(k);
            return sum;
        });
    }

    void transpose() {
        const DataType& type = t.result_type(inst);
        check(type.kind == DataType::matrix, "a result has the wrong type");
        const size_t rows = type.element->count;
        const Floats matrix = operand(0, type.scalars);
        define(matrix.size(), [&](size_t i) { return matrix[(i % rows * type.count) + (i / rows)]; });
    }

    void determinant_or_inverse(bool inverse) {
        const Floats matrix = operand(0);
        const unsigned order = matrix.size() == 4 ? 2 : matrix.size() == 9 ? 3 : 4, all = (1U << order) - 1;
        check(matrix.size() == size_t{order} * order, "a matrix is not square");
        const Float determinant = minor_of(matrix, order, all, all);
        if (!inverse) return t.define(inst, determinant.value);
        const Float scale = 1.0 / determinant;
        define(matrix.size(), [&](size_t i) {
            const size_t column = i / order, row = i % order;
            const Float entry = minor_of(matrix, order, all ^ (1U << column), all ^ (1U << row)) * scale;
            return (row + column) % 2 == 0 ? entry : -entry;
        });
    }

    // `careful` asks for OpenCL's whole range and special values.
    void measure(bool careful) { define_length(operand(0), careful); }

    void distance(bool careful) {
        const Floats from = operand(0), to = operand(1, from.size());
        define_length(derive(from, [&](size_t i) { return from[i] - to[i]; }), careful);
    }

    // OpenCL's may have a fourth component.
    void cross(size_t size) {
        const Floats x = operand(0, size), y = operand(1, size);
        define(size, [&](size_t i) {
            if (i == 3) return x[0].constant(0);
            const size_t j = (i + 1) % 3, k = (i + 2) % 3;
            const Float forward = x[j] * y[k];
            return forward - y[j] * x[k];
        });
    }

    void normalize() {
        const Floats x = operand(0);
        const Float scale = rsqrt(dot(x, x));
        define(x.size(), [&](size_t i) { return x[i] * scale; });
    }

    // A vector of zeros stays as it is. In one with infinities, only they count.
    void normalize_or_keep(bool careful) {
        const Floats given = operand(0);
        Floats x = careful ? widened(given) : given;
        if (careful) {
            const Float greatest = greatest_magnitude(x), factor = range_factor(greatest, false);
            const Float finite_factor = select(isinf(greatest), 0, factor);
            x = derive(x, [&](size_t i) { return select(isinf(x[i]), copysign(1, x[i]), x[i] * finite_factor); });
        }
        const Float square = dot(x, x), scale = select(square == 0, 1, rsqrt(square));
        define(x.size(), [&](size_t i) { return (x[i] * scale).resize(given[0].width()); });
    }

    void face_forward() {
        const Floats normal = operand(0), incident = operand(1, normal.size());
        const lang::Bool faces = dot(operand(2, normal.size()), incident) < 0.0;
        define(normal.size(), [&](size_t i) { return select(faces, normal[i], -normal[i]); });
    }

    void reflect() {
        const Floats incident = operand(0), normal = operand(1, incident.size());
        const Float depth = 2.0 * dot(normal, incident);
        define(incident.size(), [&](size_t i) { return incident[i] - depth * normal[i]; });
    }

    // Eta alone may have another width.
    void refract() {
        const Floats incident = operand(0), normal = operand(1, incident.size());
        const Float given = Float(*incident.b, t.number(inst[first_ + 2], is_float)).resize(incident[0].width());
        const Float eta(*incident.b, given.value, incident.flags), cosine = dot(normal, incident);
        const Float sine_squared = 1.0 - cosine * cosine;
        const Float k = 1.0 - eta * eta * sine_squared;
        const Float root = sqrt(k);
        const Float depth = eta * cosine + root;
        define(incident.size(), [&](size_t i) {
            const Float along = eta * incident[i];
            const Float refracted = along - depth * normal[i];
            return select(k < 0.0, 0.0, refracted);
        });
    }

private:
    Floats operand(size_t i, size_t size = 0) {
        const Values scalars = t.numbers(inst[first_ + i]);
        const Type type = t.builder().type(scalars[0]);
        check(is_float(type) && type == t.result_type(inst).only && (size == 0 || size == scalars.size()),
              "an operand has the wrong type");
        return {&t.builder(), scalars, t.float_flags(inst)};
    }

    template <class Component>
    Values map(size_t size, const Component& component) {
        const std::span<Value> scalars = t.room(size);
        for (size_t i = 0; i < size; ++i) scalars[i] = component(i).value;
        return scalars;
    }

    template <class Component>
    Floats derive(const Floats& like, const Component& component) {
        return {like.b, map(like.size(), component), like.flags};
    }

    Floats widened(const Floats& x) {
        return derive(x, [&](size_t i) { return x[i].resize(std::max(x[i].width(), 32U)); });
    }

    void define_length(const Floats& given, bool careful) {
        if (!careful || given.size() == 1) return t.define(inst, length(given).value);
        const Floats x = widened(given);
        const Float greatest = greatest_magnitude(x), factor = range_factor(greatest, false);
        const Float scaled = length(derive(x, [&](size_t i) { return x[i] * factor; }));
        t.define(inst, (scaled * range_factor(greatest, true)).resize(given[0].width()).value);
    }

    template <class Component>
    void define(size_t size, const Component& component) {
        t.define(inst, map(size, component));
    }

    Translator& t;
    const Instruction& inst;
    const size_t first_;
};

}  // namespace

bool translate_linear_algebra(Translator& t, const Instruction& inst) {
    using enum spv::Op;
    Operation operation(t, inst, 0);
    switch (inst.op) {
    case OpDot:
    case OpVectorTimesMatrix: operation.multiply(1); break;
    case OpMatrixTimesVector: operation.multiply(t.result_type(inst).count); break;
    case OpMatrixTimesMatrix:
    case OpOuterProduct: operation.multiply(t.result_type(inst).part(0).count); break;
    case OpTranspose: operation.transpose(); break;
    default: return false;
    }
    return true;
}

bool translate_geometry(Translator& t, const Instruction& inst) {
    Operation operation(t, inst, 2);
    switch (inst[1]) {
    case GLSLstd450Determinant: operation.determinant_or_inverse(false); break;
    case GLSLstd450MatrixInverse: operation.determinant_or_inverse(true); break;
    case GLSLstd450Length: operation.measure(false); break;
    case GLSLstd450Distance: operation.distance(false); break;
    case GLSLstd450Cross: operation.cross(3); break;
    case GLSLstd450Normalize: operation.normalize(); break;
    case GLSLstd450FaceForward: operation.face_forward(); break;
    case GLSLstd450Reflect: operation.reflect(); break;
    case GLSLstd450Refract: operation.refract(); break;
    default: return false;
    }
    return true;
}

bool translate_opencl_geometry(Translator& t, const Instruction& inst) {
    using namespace OpenCLLIB;
    Operation operation(t, inst, 2);
    const bool careful = t.float_flags(inst) == 0 && inst[1] < Fast_distance;
    switch (inst[1]) {
    case Cross: operation.cross(t.result_type(inst).count == 4 ? 4 : 3); break;
    case Distance:
    case Fast_distance: operation.distance(careful); break;
    case Length:
    case Fast_length: operation.measure(careful); break;
    case Normalize:
    case Fast_normalize: operation.normalize_or_keep(careful); break;
    default: return false;
    }
    return true;
}

}  // namespace heddle::spirv
