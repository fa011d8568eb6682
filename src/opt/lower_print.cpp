#include "opt/lower_print.h"

#include <utility>

#include "ir/slots.h"
#include "opt/rewriter.h"

namespace heddle {
namespace {

class PrintLowering final : public Rewriter {
public:
    PrintLowering(const Program& source, PrintTable& table)
        : Rewriter(source),
          sites_(table.sites),
          buffer_(b.add_memory({.space = Space::buffer, .slot = table.slot, .disjoint = true})) {}

private:
    void visit(Value v) override {
        if (in[v].op != Op::print) return copy(v);
        std::vector<Value> record{b.i32(static_cast<uint32_t>(sites_.size()))};
        PrintSite& site = sites_.emplace_back(PrintSite{.format = in[v].low()});
        for (const Value operand : in.chain(v)) {
            const Value value = map[operand];
            record.push_back(b.type(value) == Type::b1 ? b.select(value, b.i32(1), b.i32(0)) : value);
            site.words += print_words(site.types.emplace_back(b.type(record.back())));
        }
        const Value reserved = b.atomic(Op::atomic_add, {buffer_}, b.constant(Type::i64, site.words));
        const Value start = b.convert(Op::trunc, Type::i32, b.op_imm(Op::umin, reserved, limits::buffer_bytes));
        // Bounds checks drop what is past the end.
        uint32_t word = print_header_words;
        for (const Value value : record) {
            b.store({buffer_, start, 4, 4 * word}, value);
            word += print_words(b.type(value));
        }
        const Value size = b.append({.op = Op::buffer_size, .type = Type::i32, .imm = buffer_});
        map[v] = b.op(Op::ule, b.op_imm(Op::add, start, word), b.op_imm(Op::lshr, size, 2));
    }

    std::vector<PrintSite>& sites_;
    const MemoryId buffer_;
};

}  // namespace

PrintTable lower_print(Program& p) {
    PrintTable table{.slot = count_slots(p), .strings = std::exchange(p.strings, {})};
    if (p.uses(Op::print)) p = PrintLowering(p, table).run();
    return table;
}

}  // namespace heddle
