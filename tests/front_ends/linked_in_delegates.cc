// Right and wrong delegates for float32 NEG, linked into a program with GoogleTest's own main.
#include <memory>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "interpreter_shim/abi/plugin.h"
#include "testing/delegate_suites.h"

namespace {

template <typename T, typename = void>
constexpr bool kIsDefined = false;
template <typename T>
constexpr bool kIsDefined<T, std::void_t<decltype(sizeof(T))>> = true;
static_assert(!kIsDefined<TfLiteDelegate>, "that would clash with TFLite's own headers");

delcheck::LinkedDelegateFactory Doing(const char* what) {
  return [what] {
    const char* key = "does";
    return std::shared_ptr<TfLiteDelegate>(tflite_plugin_create_delegate(&key, &what, 1, nullptr),
                                           tflite_plugin_destroy_delegate);
  };
}

delcheck::SuiteSettings Quick(std::vector<std::string> suites, std::vector<std::string> ops = {}) {
  delcheck::SuiteSettings settings;
  settings.level = "quick";
  settings.suites = std::move(suites);
  settings.ops = std::move(ops);
  return settings;
}

delcheck::SuiteSettings WithBaseline() {
  delcheck::SuiteSettings settings = Quick({"numeric"}, {"NEG"});
  settings.baseline = "baseline.txt";
  return settings;
}

INSTANTIATE_DELCHECK_SUITES(Crashes, Doing("crash"), Quick({"numeric"}, {"NEG"}));
INSTANTIATE_DELCHECK_SUITES(Miscomputes, Doing("miscompute"), Quick({"numeric"}, {"NEG"}));
INSTANTIATE_DELCHECK_SUITES(Excused, Doing("miscompute"), WithBaseline());
INSTANTIATE_DELCHECK_SUITES(Idle, Doing("claim-nothing"), Quick({"numeric"}));
INSTANTIATE_DELCHECK_SUITES(Absent, Doing("find-no-device"), Quick({"lifecycle"}));
INSTANTIATE_DELCHECK_SUITES(Demanding, Doing("no harm"), Quick({"numeric"}, {"NEG", "ADD", "NEG"}));
INSTANTIATE_DELCHECK_SUITES(Misspelt, Doing("no harm"), Quick({"life cycle", ""}));
INSTANTIATE_DELCHECK_SUITES(Correct, Doing("no harm"), Quick({}));
INSTANTIATE_DELCHECK_SUITES(Unset, Doing("no harm"));

}  // namespace
