#include "harness/cases/secrets.h"

#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/str_split.h"
#include "base/text.h"

namespace delcheck {
namespace {

// "apiKey" and "API-KEY" give "api" and "key".
std::vector<std::string> WordsOf(const std::string& name) {
  std::string spaced;
  for (size_t i = 0; i < name.size(); ++i) {
    if (i > 0 && absl::ascii_isupper(name[i]) && absl::ascii_islower(name[i - 1])) spaced += ' ';
    spaced += absl::ascii_isalpha(name[i]) ? absl::ascii_tolower(name[i]) : ' ';
  }
  return absl::StrSplit(spaced, ' ', absl::SkipEmpty());
}

// By its last word, since "key_size" and "token_file" are about a credential, and are none.
bool NamesCredential(const std::string& name) {
  constexpr const char* kEndings[] = {
      "key",           "token",    "secret",     "password",    "passwd", "pwd",
      "passphrase",    "passcode", "credential", "credentials", "creds",  "auth",
      "authorization", "bearer",   "cookie",     "license",     "licence"};
  constexpr const char* kWords[] = {"pass", "pw", "pin", "pat", "psk", "jwt", "sig", "otp"};
  constexpr const char* kFillers[] = {"value", "string", "str",  "hex",  "base",
                                      "b",     "id",     "code", "data", "v"};
  std::vector<std::string> words = WordsOf(name);
  while (!words.empty() && absl::c_linear_search(kFillers, words.back())) words.pop_back();
  return !words.empty() && (absl::c_linear_search(kWords, words.back()) ||
                            absl::c_any_of(kEndings, [&](const char* end) {
                              return absl::EndsWith(words.back(), end);
                            }));
}

// As the best-known services begin theirs.
bool HasFormOfCredential(const std::string& word) {
  constexpr size_t kShortest = 16;
  constexpr const char* kBeginnings[] = {"sk-",    "sk_", "ghp_", "gho_", "ghs_", "github_pat_",
                                         "glpat-", "xox", "hf_",  "AKIA", "AIza", "eyJ"};
  return word.size() >= kShortest && absl::c_any_of(kBeginnings, [&](const char* start) {
           return absl::StartsWith(word, start);
         });
}

}  // namespace

Secrets::Secrets(const RunConfig& config) {
  Add(config.delegate.options);
  if (config.partner) Add(config.partner->options);
  AddThoseWithin(absl::StrJoin(config.compile_command, " "), "compiler");
  AddThoseWithin(absl::StrJoin(config.reset_command, " "), "reset");
}

void Secrets::Add(const DelegateOptions& options) {
  for (const auto& [key, value] : options) {
    if (NamesCredential(key) || absl::StrContains(value, "PRIVATE KEY-----")) {
      Add(value, key);
    } else {
      AddThoseWithin(value, key);
    }
  }
}

// Such as in "user=me;password=x", "--token x", JSON, or "https://me:x@host".
void Secrets::AddThoseWithin(const std::string& text, const std::string& name) {
  const std::vector<std::string> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n=:;,&?\"'{}"), absl::SkipEmpty());
  for (size_t i = 0; i < words.size(); ++i) {
    if (HasFormOfCredential(words[i])) Add(words[i], name);
    if (i == 0 || absl::StrContains(words[i - 1], '/') || !NamesCredential(words[i - 1])) continue;
    if (!NamesCredential(words[i]) || i + 1 == words.size() || WordsOf(words[i]).size() > 1)
      Add(words[i], words[i - 1]);
  }
  for (size_t at = text.find("://"); at != std::string::npos; at = text.find("://", at + 1)) {
    const std::string place = text.substr(at + 3, text.find_first_of("/ ", at + 3) - at - 3);
    if (const size_t end = place.rfind('@'); end != std::string::npos)
      Add(place.substr(0, end), name);
  }
}

void Secrets::Add(const std::string& value, const std::string& name) {
  // "use_auth=1" is a switch, and masking every 1 would leave no message readable.
  constexpr size_t kShortest = 4;
  bool flag = false;
  if (value.size() < kShortest || absl::SimpleAtob(value, &flag)) return;
  std::string variable = "DELCHECK_" + absl::AsciiStrToUpper(absl::StrJoin(WordsOf(name), "_"));
  if (absl::c_any_of(variables_, [&](const auto& each) { return each.second == variable; })) {
    absl::StrAppend(&variable, "_", variables_.size() + 1);
  }
  variables_.emplace(value, variable);
}

std::string Secrets::Mask(const std::string& text) const {
  std::map<std::string, std::string> masks;
  for (const auto& [value, variable] : variables_) masks[value] = "***";
  return absl::StrReplaceAll(text, masks);
}

void Secrets::Mask(DelegateOptions& options) const {
  for (auto& [key, value] : options) value = Mask(value);
}

std::string Secrets::AskingShellWord(const std::string& text) const {
  // No argument holds a NUL, so that sets the variables apart from the text between them.
  std::map<std::string, std::string> marks;
  for (const auto& [value, variable] : variables_) marks[value] = '\0' + variable + '\0';
  std::string word;
  bool is_variable = false;
  for (const absl::string_view part : absl::StrSplit(absl::StrReplaceAll(text, marks), '\0')) {
    if (is_variable) absl::StrAppend(&word, "\"${", part, ":?}\"");
    if (!is_variable && !part.empty()) word += ShellWord(std::string(part));
    is_variable = !is_variable;
  }
  return word;
}

}  // namespace delcheck
