#include "harness/report/provenance.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_split.h"

namespace delcheck {

void Provenance::Add(const Provenance& shard) {
  if (date.empty() || (!shard.date.empty() && shard.date < date)) date = shard.date;
  const std::vector<std::string> versions = absl::StrSplit(version, " and ");
  if (!shard.version.empty() && !absl::c_linear_search(versions, shard.version))
    absl::StrAppend(&version, version.empty() ? "" : " and ", shard.version);
  for (const Machine& machine : shard.machines) {
    const auto is_it = [&machine](const Machine& known) {
      return known.name == machine.name && known.Text() == machine.Text();
    };
    if (absl::c_none_of(machines, is_it)) machines.push_back(machine);
  }
  if (delegate_file.empty()) delegate_file = shard.delegate_file;
  sha256.insert(shard.sha256.begin(), shard.sha256.end());
}

std::string Provenance::DelegateSha256() const {
  const auto found = sha256.find(delegate_file);
  return found == sha256.end() ? "" : found->second;
}

}  // namespace delcheck
