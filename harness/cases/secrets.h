// Values among the settings that look like credentials, which nothing that is written may hold.
#pragma once

#include <map>
#include <string>

#include "harness/cases/delegate_spec.h"
#include "harness/cases/run_config.h"

namespace delcheck {

class Secrets {
 public:
  explicit Secrets(const DelegateOptions& options) { Add(options); }
  // Those in the options of both delegates, and in the user's commands.
  explicit Secrets(const RunConfig& config);

  // With *** in the place of each.
  std::string Mask(const std::string& text) const;
  void Mask(DelegateOptions& options) const;
  // One word for a POSIX shell, which takes each from a variable and stops if that is not set.
  std::string AskingShellWord(const std::string& text) const;

  // Differs for nearly all other values, yet is too short to help in guessing one. May be empty.
  std::string Fingerprint() const;

  bool empty() const { return secrets_.empty(); }

 private:
  void Add(const DelegateOptions& options);
  void AddThoseWithin(const std::string& text, const std::string& name);
  void Add(const std::string& value, const std::string& name, const std::string& prefix = "");

  struct Secret {
    std::string prefix;  // A short value is known only after it.
    std::string variable;
  };

  std::map<std::string, Secret> secrets_;  // By the prefix and the value.
};

}  // namespace delcheck
