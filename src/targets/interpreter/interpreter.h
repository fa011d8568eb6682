// The reference interpreter: the oracle of the tests, and the fallback on a CPU that has no back end.
#pragma once
#include <memory>

#include "ir/launch.h"

namespace heddle {

// Runs the program of one work-item, with or without variables, once its math has been expanded.
class Interpreter {
public:
    explicit Interpreter(Program program);
    ~Interpreter();
    Interpreter(const Interpreter&) = delete;
    Interpreter& operator=(const Interpreter&) = delete;

    // Runs the groups whose ids are in the box. Any number of threads may call it at once.
    void run(const Launch& launch, const Box& groups) const;

private:
    struct Prepared;
    std::unique_ptr<const Prepared> prepared_;
};

}  // namespace heddle
