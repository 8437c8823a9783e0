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
#include "absl/strings/strip.h"
#include "base/digest.h"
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

bool IsCredentialWord(absl::string_view word) {
  constexpr const char* kEndings[] = {
      "key",           "token",    "secret",     "password",    "passwd", "pwd",
      "passphrase",    "passcode", "credential", "credentials", "creds",  "auth",
      "authorization", "bearer",   "cookie",     "license",     "licence"};
  constexpr absl::string_view kWords[] = {"pass", "pw", "pin", "pat", "psk", "jwt", "sig", "otp"};
  return absl::c_linear_search(kWords, word) ||
         absl::c_any_of(kEndings, [&](const char* end) { return absl::EndsWith(word, end); });
}

// "key_size" and "token_file" are about a credential, and are none. Nor is the number of
// "max_tokens".
bool IsCredential(const std::string& name, absl::string_view value) {
  constexpr const char* kFillers[] = {"value", "string", "str",  "hex",  "base",
                                      "b",     "id",     "code", "data", "v"};
  constexpr const char* kAspects[] = {"file",   "path",   "dir",    "folder", "size",
                                      "length", "type",   "mode",   "name",   "format",
                                      "layout", "method", "server", "url"};
  std::vector<std::string> words = WordsOf(name);
  while (!words.empty() && absl::c_linear_search(kFillers, words.back())) words.pop_back();
  if (words.empty() || absl::c_linear_search(kAspects, words.back())) return false;
  double number = 0;
  return IsCredentialWord(words.back()) ||
         (!absl::SimpleAtod(value, &number) && absl::c_any_of(words, [](const std::string& word) {
           return IsCredentialWord(word) || IsCredentialWord(absl::StripSuffix(word, "s"));
         }));
}

// The value of which `word`, a part of `text`, is the beginning.
std::string ValueAt(const std::string& text, absl::string_view word) {
  const size_t start = word.data() - text.data();
  const bool is_quoted = start > 0 && absl::StrContains("\"'", text[start - 1]);
  size_t end =
      is_quoted ? text.find(text[start - 1], start) : text.find_first_of(" \t\n;,&\"'}", start);
  while (is_quoted && end != std::string::npos && text[end - 1] == '\\')
    end = text.find(text[end], end + 1);
  return text.substr(start, end - start);
}

// As the best-known services begin theirs.
bool HasFormOfCredential(absl::string_view word) {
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
    if (IsCredential(key, value) || absl::StrContains(value, "PRIVATE KEY-----")) {
      Add(value, key, key + "=");
    } else {
      AddThoseWithin(value, key);
    }
  }
}

// Such as in "user=me;password=x", "--token x", JSON, "me:x@host" or "https://x@host".
void Secrets::AddThoseWithin(const std::string& text, const std::string& name) {
  const std::vector<absl::string_view> words =
      absl::StrSplit(text, absl::ByAnyChar(" \t\n=:;,&?\"'{}"), absl::SkipEmpty());
  const auto is_scheme = [](absl::string_view word) {
    return word == "Basic" || absl::EqualsIgnoreCase(word, "bearer") || word == "Token";
  };
  for (size_t i = 0; i < words.size(); ++i) {
    if (HasFormOfCredential(words[i])) Add(std::string(words[i]), name);
    if (i == 0 || (is_scheme(words[i]) && i + 1 < words.size())) continue;
    const std::string before(words[i - 1]);
    if (absl::StrContains(before, '/') || absl::StartsWith(words[i], "--")) continue;
    if (is_scheme(before) || IsCredential(before, words[i])) Add(ValueAt(text, words[i]), before);
  }
  for (size_t at = text.find('@'); at != std::string::npos; at = text.find('@', at + 1)) {
    const size_t start = text.find_last_of("/ =;,\"'", at) + 1;
    const std::string login = text.substr(start, at - start);
    const bool is_in_url = absl::EndsWith(text.substr(0, start), "://");
    if (is_in_url || absl::StrContains(login, ':')) Add(login, name);
    if (const size_t colon = login.find(':'); colon != std::string::npos)
      Add(login.substr(colon + 1), name);
  }
}

void Secrets::Add(const std::string& value, const std::string& name, const std::string& prefix) {
  // "use_auth=1" is a switch, and masking every "abc" would leave no message readable.
  constexpr size_t kShortest = 4;
  constexpr const char* kSwitches[] = {"on", "off", "none", "auto"};
  bool flag = false;
  const bool is_short = value.size() < kShortest;
  if (value.size() < 2 || (is_short && prefix.empty()) || absl::SimpleAtob(value, &flag) ||
      absl::c_linear_search(kSwitches, value)) {
    return;
  }
  std::string variable = "DELCHECK_" + absl::AsciiStrToUpper(absl::StrJoin(WordsOf(name), "_"));
  if (absl::c_any_of(secrets_,
                     [&](const auto& each) { return each.second.variable == variable; })) {
    absl::StrAppend(&variable, "_", secrets_.size() + 1);
  }
  const std::string kept = is_short ? prefix : "";
  secrets_.emplace(kept + value, Secret{kept, variable});
}

std::string Secrets::Mask(const std::string& text) const {
  std::map<std::string, std::string> masks;
  for (const auto& [value, secret] : secrets_) masks[value] = secret.prefix + "***";
  return absl::StrReplaceAll(text, masks);
}

void Secrets::Mask(DelegateOptions& options) const {
  for (auto& [key, value] : options)
    value = secrets_.count(absl::StrCat(key, "=", value)) > 0 ? "***" : Mask(value);
}

std::string Secrets::Fingerprint() const {
  // For a shorter value, even three digits would narrow the search.
  constexpr size_t kShortest = 8;
  std::string values;
  for (const auto& [value, secret] : secrets_) {
    if (secret.prefix.empty() && value.size() >= kShortest) values += value;
  }
  return values.empty() ? "" : Digest(values).substr(0, 3);
}

std::string Secrets::AskingShellWord(const std::string& text) const {
  // No argument holds a NUL, so that sets the variables apart from the text between them.
  std::map<std::string, std::string> marks;
  for (const auto& [value, secret] : secrets_)
    marks[value] = secret.prefix + '\0' + secret.variable + '\0';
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
