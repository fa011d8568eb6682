#include "ir/error.h"

#include <string>

namespace heddle {

void internal_error(const char* reason) { throw Error(std::string("internal error: ") + reason); }

}  // namespace heddle
