// What a Code holds.
#pragma once
#include "compiler/options.h"
#include "heddle/code.h"
#include "ir/program.h"

namespace heddle::detail {

class Compiled {
public:
    Compiled(Module source, const Options& options);
    virtual ~Compiled() = default;
    Compiled(const Compiled&) = delete;
    Compiled& operator=(const Compiled&) = delete;

    const std::string& name() const { return source_.interface.name; }
    std::string ir() const;
    std::string assembly() const;

protected:
    virtual std::string machine_code() const = 0;
    virtual bool has_work_items() const = 0;

    const Module source_;
    const CompileOptions options_;
};

// Runs `make`, and puts the name in front of an Error that it throws.
template <class Make>
auto naming(const std::string& name, const Make& make) {
    try {
        return make();
    } catch (const Error& error) {
        throw Error(name + ": " + error.what());
    }
}

}  // namespace heddle::detail
