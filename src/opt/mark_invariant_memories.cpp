#include "opt/passes.h"

namespace heddle {

void mark_invariant_memories(Program& p) {
    std::vector<bool> changes(p.memories.size() + 1);  // by overlap class
    for (const Inst& inst : p.insts) {
        if (is_access(inst.op) && (inst.op != Op::load || (inst.flags & flag::volatile_) != 0))
            changes[p.overlap_class(inst.memory)] = true;
    }
    for (size_t id = 0; id < p.memories.size(); ++id) {
        if (p.memories[id].space == Space::buffer) p.memories[id].invariant = !changes[p.overlap_class(id)];
    }
}

}  // namespace heddle
