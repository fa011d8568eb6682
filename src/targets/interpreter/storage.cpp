#include "targets/interpreter/storage.h"

#include <algorithm>

#include "ir/error.h"

namespace heddle {
namespace {

// A use in a loop that the definition is outside of lasts to the end of that loop.
std::vector<Value> find_last_uses(const Program& program) {
    std::vector<Value> last_use(program.size());
    std::vector<Value> loops;
    for (Value v = 1; v < program.size(); ++v) {
        last_use[v] = v;
        for (const Value operand : program.operands(v)) {
            const auto outermost = std::ranges::upper_bound(loops, operand);
            last_use[operand] = std::max(last_use[operand], outermost == loops.end() ? v : program[*outermost].end());
        }
        if (program[v].op == Op::loop) loops.push_back(v);
        if (!loops.empty() && program[loops.back()].end() == v) loops.pop_back();
    }
    return last_use;
}

}  // namespace

Storage assign_storage(const Program& program) {
    Storage storage{.places = std::vector<Place>(program.size()), .constants = {0}};
    for (Value v = 1; v < program.size(); ++v) {
        if (!program.is_constant(v)) continue;
        storage.places[v].first = static_cast<uint32_t>(storage.constants.size());
        storage.constants.push_back(program[v].imm);
    }
    storage.words = storage.constants.size();

    const std::vector<Value> last_use = find_last_uses(program);
    std::vector<Value> first_to_die(program.size()), next_to_die(program.size());
    std::vector<uint32_t> vacant;
    for (Value v = 1; v < program.size(); ++v) {
        const bool unused_phi = program[v].op == Op::phi && last_use[v] == v;
        if (program[v].type != Type::none && !is_leaf(program[v].op) && !unused_phi) {
            if (vacant.empty()) {
                ensure(storage.words + program.group_items() <= ~0U, "too many values are live at once");
                vacant.push_back(static_cast<uint32_t>(storage.words));
                storage.words += program.group_items();
            }
            storage.places[v] = {.first = vacant.back(), .item_mask = ~0U};
            vacant.pop_back();
            next_to_die[v] = first_to_die[last_use[v]];
            first_to_die[last_use[v]] = v;
        }
        for (Value dead = first_to_die[v]; dead != 0; dead = next_to_die[dead]) {
            vacant.push_back(storage.places[dead].first);
        }
    }
    return storage;
}

}  // namespace heddle
