// What a build with AddressSanitizer cannot test.
#pragma once

#include <string>

#include "absl/base/config.h"
#include "gtest/gtest.h"

#ifdef ABSL_HAVE_ADDRESS_SANITIZER
#define SKIP_IF_SANITIZER_HIDES(rule_id)      \
  if (std::string(rule_id) == "leak.mapping") \
  GTEST_SKIP() << "the sanitizer keeps freed blocks mapped"
#else
#define SKIP_IF_SANITIZER_HIDES(rule_id) static_cast<void>(rule_id)
#endif
