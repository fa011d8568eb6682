// What must be known before translating: the functions that an entry point reaches, how they use each variable,
// and which values outlive the region that defines them. Each function is looked at once.
#pragma once
#include <deque>

#include "frontend/spirv/structure.h"

namespace heddle::spirv {

struct Function {
    Plan plan;
    std::vector<Id> escaping{};  // values that are used after their region has ended
    bool finished = false;
};

// Of a variable, or of what a parameter points to.
struct Usage {
    bool used = false;
    bool indexed = false;  // by something other than a constant
    bool written = false;  // other than with `constant`
    Id constant = 0;       // the one constant that is stored to the whole of it; in OpenCL, a variable that holds it
};

class Analysis {
public:
    Analysis(Binary& binary, Id entry_point);  // looks at nothing if that is 0

    const Function& function(Id id) const { return *facts_[id].function; }
    const Usage& usage(Id variable) const { return facts_[variable].usage; }
    const Blocks& blocks() const { return blocks_; }

private:
    struct Facts {
        Function* function = nullptr;
        Id root = 0;          // of a pointer: the variable or parameter that it points into
        bool moved = false;   // it may point past the start of its root
        uint32_t region = 0;  // that defines it, until it is found to escape
        Usage usage{};
    };

    Function* start(Id id);
    void finish(Function& function);
    void scan_block(Function& function, const Block& block, uint32_t region);
    void note_use(Function& function, Id id);
    void note_pointers(const Instruction& inst);
    void note_addresses(const Instruction& inst);
    void note_chain(const Instruction& inst);
    void note_copy(Id to, Id from);
    void note_escape(Id value);
    void note_store(Id pointer, Id value, bool is_whole_constant);
    void note_call(const Instruction& inst);
    Id root(Id pointer) const { return facts_[pointer].root != 0 ? facts_[pointer].root : pointer; }
    Usage& touch(Id pointer);

    Binary& binary_;
    Blocks blocks_;
    ById<Facts> facts_;
    std::deque<Function> functions_;
    std::vector<bool> region_ended_{false};
    uint32_t first_region_ = 0;  // of the function being scanned
};

}  // namespace heddle::spirv
