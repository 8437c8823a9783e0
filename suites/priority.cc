#include "suites/priority.h"

#include <algorithm>
#include <map>
#include <string>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_split.h"

namespace delcheck {
namespace {

// "in=1x5x7x3" becomes "in=1xnxnxn", and "stride_w=2" "stride_w=n". Defects come with a rank, a
// sign or a size of one far more often than with a particular number.
std::string WithoutMagnitudes(absl::string_view word) {
  std::string plain;
  for (size_t i = 0; i < word.size(); ++i) {
    const bool starts_number =
        absl::ascii_isdigit(word[i]) && i > 0 && absl::StrContains("=x-", word[i - 1]);
    size_t end = i + 1;
    while (starts_number && end < word.size() && absl::ascii_isdigit(word[end])) ++end;
    plain += starts_number && (end > i + 1 || word[i] > '1') ? 'n' : word[i];
    i = end - 1;
  }
  return plain;
}

// The words of ids, and what another case with each is still worth.
class Vocabulary {
 public:
  std::vector<int> WordsOf(const std::string& id) {
    std::vector<int> words;
    for (const absl::string_view text :
         absl::StrSplit(id, absl::ByAnyChar("/,:"), absl::SkipEmpty())) {
      if (absl::StartsWith(text, "data=")) continue;  // A hash, which says nothing.
      const std::string word = WithoutMagnitudes(text);
      const auto [entry, is_new] = numbers_.try_emplace(word, static_cast<int>(worth_.size()));
      if (is_new) worth_.push_back(FirstWorth(word));
      words.push_back(entry->second);
    }
    return words;
  }

  double Worth(const std::vector<int>& words) const {
    double sum = 0;
    for (const int word : words) sum += worth_[word];
    return sum;
  }

  void Use(const std::vector<int>& words) {
    constexpr double kWorthOfRepeat = 0.25;
    for (const int word : words) worth_[word] *= kWorthOfRepeat;
  }

 private:
  // Shapes and lists of operators differ in nearly every id, and would crowd out the options and
  // the kinds of case.
  static double FirstWorth(const std::string& word) {
    const bool is_shape = absl::StrContains(word, "xn") || absl::StrContains(word, "x1");
    return is_shape || absl::ascii_isupper(word.front()) ? 0.25 : 1;
  }

  std::unordered_map<std::string, int> numbers_;
  std::vector<double> worth_;
};

// What a case of the suite costs, over the suite's share of the time. The cost is about how many
// partitions such a case compiles. The shares follow the public defect reports, half of which are
// about one operator.
double Spacing(const std::string& suite) {
  if (suite == "numeric") return 1 / 0.5;
  if (suite == "partitioning") return 4 / 0.18;
  if (suite == "networks") return 1 / 0.25;
  if (suite == "sizes") return 1 / 0.15;
  if (suite == "lifecycle") return 2 / 0.2;
  if (suite == "fallback" || suite == "pairwise") return 2 / 0.06;
  return 1;  // The user's own cases.
}

// A case that is declined compiles nothing.
constexpr double kCostOfDeclining = 0.01;

}  // namespace

void PutVariedFirst(size_t count, std::vector<PlannedCase>& plan) {
  Vocabulary vocabulary;
  std::vector<std::vector<int>> words;
  words.reserve(plan.size());
  for (const PlannedCase& planned : plan) words.push_back(vocabulary.WordsOf(planned.label.id));

  std::vector<PlannedCase> ordered;
  ordered.reserve(plan.size());
  std::vector<bool> taken(plan.size());
  for (size_t best = 0; ordered.size() < std::min(count + 1, plan.size());) {
    taken[best] = true;
    ordered.push_back(std::move(plan[best]));
    vocabulary.Use(words[best]);
    double most = -1;
    for (size_t i = 0; i < plan.size(); ++i) {
      const double worth = taken[i] ? -1 : vocabulary.Worth(words[i]);
      if (worth > most) std::tie(best, most) = std::pair(i, worth);
    }
  }
  for (size_t i = 0; i < plan.size(); ++i) {
    if (!taken[i]) ordered.push_back(std::move(plan[i]));
  }
  plan = std::move(ordered);
}

std::vector<PlannedCase> MergeByValue(std::vector<std::vector<PlannedCase>> plans,
                                      const std::vector<CaseResult>& probed) {
  std::unordered_map<std::string, double> places;  // Below zero.
  std::map<std::pair<std::string, std::string>, bool> claimed;
  for (size_t i = 0; i < probed.size(); ++i) {
    const CaseLabel& label = probed[i].label;
    places[label.id] = -static_cast<double>(probed.size() - i);
    if (!label.op.empty())
      claimed[{label.op, label.type}] |= probed[i].outcome != Outcome::kDeclined;
  }

  std::multimap<double, PlannedCase*> ordered;
  for (std::vector<PlannedCase>& plan : plans) {
    double position = 0;
    for (PlannedCase& planned : plan) {
      const CaseLabel& label = planned.label;
      const auto place = places.find(label.id);
      ordered.emplace(place == places.end() ? position : place->second, &planned);
      if (place != places.end()) continue;
      const auto claim = claimed.find({label.op, label.type});
      const bool declined = claim != claimed.end() && !claim->second;
      position += Spacing(SuiteOf(label.id)) * (declined ? kCostOfDeclining : 1);
    }
  }
  std::vector<PlannedCase> merged;
  merged.reserve(ordered.size());
  for (const auto& [position, planned] : ordered) merged.push_back(std::move(*planned));
  return merged;
}

}  // namespace delcheck
