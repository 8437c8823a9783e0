#pragma once

#include <string>
#include <vector>

#include "tests/support/command.h"

namespace delcheck {

class ModelCommandTest : public CommandTest {
 protected:
  // `options` are the delegate's, as KEY=VALUE.
  CommandResult Check(const std::string& model, const std::string& delegate,
                      const std::vector<std::string>& options = {},
                      const std::vector<std::string>& flags = {}) const {
    std::vector<std::string> arguments = {"model", model, delegate, "--jobs", "2"};
    for (const std::string& option : options)
      arguments.insert(arguments.end(), {"--option", option});
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    return Delcheck(arguments);
  }

  // The node of each finding, or "null".
  std::vector<std::string> NamedNodes() const {
    std::vector<std::string> nodes(Rules().size());
    for (size_t i = 0; i < nodes.size(); ++i) {
      nodes[i] = Field("/findings/" + std::to_string(i) + "/node");
    }
    return nodes;
  }
};

}  // namespace delcheck
