// The conformance suites as GoogleTest tests, on the delegate as a part of this program.
#include <memory>

#include "interpreter_shim/abi/plugin.h"
#include "testing/delegate_suites.h"

namespace example {
namespace {

auto MakeDelegate() {
  return std::unique_ptr<TfLiteDelegate, void (*)(TfLiteDelegate*)>(
      tflite_plugin_create_delegate(nullptr, nullptr, 0, nullptr), tflite_plugin_destroy_delegate);
}

delcheck::SuiteSettings Settings() {
  delcheck::SuiteSettings settings;
  settings.level = EXAMPLE_LEVEL;
  return settings;
}

INSTANTIATE_DELCHECK_SUITES(Example, MakeDelegate, Settings());

}  // namespace
}  // namespace example
