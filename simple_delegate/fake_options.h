// Fakes made from text, as a plugin's options or `--option` give it.
#pragma once

#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "interpreter_shim/runtime/runtime_options.h"
#include "simple_delegate/simple_delegate.h"

namespace delcheck {

using FakeOptions = std::vector<std::pair<std::string, std::string>>;

// docs/libraries.md lists the keys. An unknown key or value is refused; of a repeated key, the last
// value counts.
absl::StatusOr<FakeConfig> ParseFakeOptions(const FakeOptions& options);

// `fake:simple`, in this process.
absl::StatusOr<DelegatePtr> CreateSimpleDelegate(const FakeOptions& options);

namespace fake {

// The values of options. An error says what was expected.
absl::StatusOr<bool> ParseSwitch(const std::string& text);
absl::StatusOr<int> ParseCount(const std::string& text);

// `status`, with the option that caused it in front of its message.
absl::Status BlameOption(const std::string& key, const std::string& value,
                         const absl::Status& status);

DelegatePtr ToDelegatePtr(std::unique_ptr<SimpleDelegate> delegate);

// The bodies of a plugin's two functions.
TfLiteDelegate* CreateForPlugin(absl::StatusOr<DelegatePtr> (*create)(const FakeOptions&),
                                const char* const* keys, const char* const* values, size_t count,
                                void (*report_error)(const char*));
void Destroy(TfLiteDelegate* delegate);

}  // namespace fake
}  // namespace delcheck
