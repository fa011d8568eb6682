// The frame of a scalar function is 64-bit cells: these, then the other parameters, then its arrays.
// A coroutine is a function void(uint64_t* frame), whose argument is a second such frame that outlives the call.
// It has yielded if it leaves a state other than zero there.
#pragma once
#include <cstdint>

namespace heddle::detail {

enum Cell : uint8_t { own_address_cell, result_cell, state_cell, first_parameter_cell };

}  // namespace heddle::detail
