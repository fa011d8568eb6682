// The code that records a finding.
#pragma once
#include <map>

#include "checks/checks.h"
#include "lang/value.h"

namespace heddle {

class Recorder {
public:
    Recorder(Builder& builder, CheckTable& table) : b_(builder), table_(table) {}

    uint32_t number(const CheckSite& site);

    // A value of 0 leaves its field as it is.
    struct Details {
        const Inst* access = nullptr;
        Value other = 0, other_site = 0;
    };
    void record_if(lang::Bool is_faulty, const CheckSite& site, const Details& details);

private:
    Builder& b_;
    CheckTable& table_;
    MemoryId findings_ = 0;
    std::map<CheckSite, uint32_t> numbers_;
};

}  // namespace heddle
