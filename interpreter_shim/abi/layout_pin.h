// Compile-time checks of a struct against the layout that TFLite has on 64-bit Linux.
#pragma once

#include <cstddef>

#define DELCHECK_PIN_SIZE(type, size) static_assert(sizeof(type) == (size))
#define DELCHECK_PIN_FIELD(type, field, offset) static_assert(offsetof(type, field) == (offset))
