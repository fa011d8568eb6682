#include "frontend/spirv/geometry.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <bit>

#include "lang/value.h"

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

    void measure() { t.define(inst, length(operand(0)).value); }

    void distance() {
        const Floats from = operand(0), to = operand(1, from.size());
        const Values difference = map(from.size(), [&](size_t i) { return from[i] - to[i]; });
        t.define(inst, length({from.b, difference, from.flags}).value);
    }

    void cross() {
        const Floats x = operand(0, 3), y = operand(1, 3);
        define(3, [&](size_t i) {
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
    case GLSLstd450Length: operation.measure(); break;
    case GLSLstd450Distance: operation.distance(); break;
    case GLSLstd450Cross: operation.cross(); break;
    case GLSLstd450Normalize: operation.normalize(); break;
    case GLSLstd450FaceForward: operation.face_forward(); break;
    case GLSLstd450Reflect: operation.reflect(); break;
    case GLSLstd450Refract: operation.refract(); break;
    default: return false;
    }
    return true;
}

}  // namespace heddle::spirv
