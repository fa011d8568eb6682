// All of Heddle's embedded language. docs/tutorial.md introduces it, and docs/library.md is the reference.
#pragma once
#include "heddle/cache.h"
#include "heddle/coroutine.h"
#include "heddle/device.h"
#include "heddle/group.h"
#include "heddle/spirv.h"
