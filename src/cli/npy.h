// NumPy's .npy format, versions 1 to 3, as numpy.lib.format describes it.
#pragma once
#include "cli/array.h"

namespace heddle::cli {

bool is_npy(std::string_view contents);

// Takes numbers and bools in either byte order, and in C or Fortran order. Throws an Error for anything else.
Array parse_npy(std::string_view contents);

// What comes before the array's bytes in a file.
std::string npy_header(const Array& array);

}  // namespace heddle::cli
