// Reduces a failing sample to a small one.
#pragma once
#include <functional>

#include "random/fuzz/sample.h"

namespace heddle::fuzz {

// Makes those of the sample's safe edits after which it still fails, and keeps as few launches as it can.
Sample shrink(const Sample& sample, const std::function<bool(const Sample&)>& fails);

}  // namespace heddle::fuzz
