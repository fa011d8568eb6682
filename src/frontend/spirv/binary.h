// The words of a module, with an index of where each id is defined and how it is decorated.
#pragma once
#include <span>
#include <vector>

#include "frontend/spirv/refusals.h"

namespace heddle::spirv {

using Id = uint32_t;
using Words = std::span<const uint32_t>;

inline constexpr uint32_t undefined_component = 0xffffffff;  // of OpVectorShuffle

struct Instruction {
    spv::Op op = spv::Op::OpNop;
    Id type = 0, result = 0;
    uint32_t next = 0;  // the word at which the following instruction starts
    Words operands{};   // what comes after the type and the result

    size_t size() const { return operands.size(); }
    uint32_t operator[](size_t i) const {
        check(i < operands.size(), "an instruction has too few operands");
        return operands[i];
    }
    Words from(size_t i) const {
        check(i <= operands.size(), "an instruction has too few operands");
        return operands.subspan(i);
    }
    template <class Enum>
    Enum as(size_t i) const {
        return static_cast<Enum>((*this)[i]);
    }
    Words without_literals() const;         // the operands, less the literals of the commonest instructions
    std::string_view text(size_t i) const;  // the string that starts at this operand
};

// Whether the work-items that run it together may notice each other.
constexpr bool is_cooperative(spv::Op op) {
    using enum spv::Op;
    return op == OpControlBarrier || (op >= OpGroupAsyncCopy && op <= OpGroupSMax) ||
           (op >= OpGroupNonUniformElect && op <= OpGroupNonUniformQuadSwap) || op == OpGroupNonUniformRotateKHR;
}

// What the reader needs of the decorations and the name of an id or a struct's member.
struct Decorations {
    enum Mark : uint8_t { buffer_block, row_major, restrict, volatile_, no_contraction, packed, saturated, imported };
    enum Number : uint8_t {
        built_in,
        spec_id,
        set,
        binding,
        offset,
        array_stride,
        matrix_stride,
        rounding,
        number_count
    };

    uint8_t marks = 0, given = 0, attributes = 0;  // a bit for each mark, each number and each attribute
    uint32_t numbers[number_count]{};
    std::string_view name{};

    bool has(Mark mark) const { return (marks >> mark & 1) != 0; }
    bool has(Number number) const { return (given >> number & 1) != 0; }
    bool has(spv::FunctionParameterAttribute which) const {
        return (attributes >> static_cast<unsigned>(which) & 1) != 0;
    }
    uint32_t operator[](Number number) const { return numbers[number]; }
    void add(Words decoration);
    void add(const Decorations& group);
};

class Binary {
public:
    explicit Binary(Words words);  // checks the header
    void index();                  // checks that the words split into instructions, and defines each id once

    static constexpr uint32_t first = 5;
    uint32_t first_function() const { return first_function_; }

    // Reads the instruction at this word, and makes it the place of any error.
    Instruction visit(uint32_t at) { return decode(place_ = at); }
    void leave() { place_ = 0; }
    std::string place() const;

    // Ids may be sparse, so tables go by number. Number 0 stands for any id that the module doesn't define.
    uint32_t numbers() const { return static_cast<uint32_t>(records_.size()); }
    uint32_t number(Id id) const { return id < number_of_.size() ? number_of_[id] : 0; }
    uint32_t position(Id id) const { return records_[number(id)].position; }
    Instruction definition(Id id) const;

    const Decorations& decorations(Id id) const { return decorations_[records_[number(id)].decorations]; }
    void decorate_members(Id structure, std::span<Decorations> members) const;

    bool is_constant(Id id) const;
    void leave_specialisation_open() { is_open_ = true; }  // is_constant is then false for specialisation constants
    bool is_glsl_std(Id set) const { return set == glsl_std_; }
    bool is_opencl_std(Id set) const { return set == opencl_std_; }
    bool is_opencl() const { return is_opencl_; }  // its pointers are addresses, and its control flow has no structure
    bool has_variable_pointers() const { return has_variable_pointers_; }

private:
    struct Record {
        uint32_t position = 0, decorations = 0, last_member_note = 0;
    };
    struct MemberNote {
        uint32_t member = 0, previous = 0;
        Decorations decorations{};
    };

    Instruction decode(uint32_t at) const;
    Record& record(Id id);
    Decorations& decorations_to_edit(Id id);
    Decorations& add_member_note(Id structure, uint32_t member);
    void note(const Instruction& inst);

    Words words_;
    uint32_t place_ = 0, first_function_ = 0;
    Id glsl_std_ = 0, opencl_std_ = 0;
    bool is_opencl_ = false, has_variable_pointers_ = false, is_open_ = false;
    std::vector<uint32_t> number_of_;
    std::vector<Record> records_{1};
    std::vector<Decorations> decorations_{1};
    std::vector<MemberNote> member_notes_{1};
};

// A T for each id. Whatever the module fails to define shares one, so never define an id that it doesn't.
template <class T>
class ById {
public:
    explicit ById(const Binary& binary) : binary_(&binary), items_(binary.numbers()) {}
    T& operator[](Id id) { return items_[binary_->number(id)]; }
    const T& operator[](Id id) const { return items_[binary_->number(id)]; }

private:
    const Binary* binary_;
    std::vector<T> items_;
};

}  // namespace heddle::spirv
