// All of Heddle's embedded language. docs/tutorial.md introduces it, and docs/library.md is the reference.
#pragma once
#if __cplusplus <= 201703L
#error "Heddle needs C++20: compile with -std=c++20"
#endif

#include "heddle/cache.h"
#include "heddle/coroutine.h"
#include "heddle/device.h"
#include "heddle/group.h"
#include "heddle/spirv.h"
