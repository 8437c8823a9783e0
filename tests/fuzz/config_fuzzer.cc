// A config file, and the settings in it.
#include <vector>

#include "cli/config_file.h"
#include "tests/fuzz/fuzzer.h"
#include "workflows/settings.h"

int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  std::vector<delcheck::Flag> flags;
  for (const delcheck::Setting& setting : delcheck::AllSettings()) flags.push_back(setting.flag);
  delcheck::Arguments arguments;
  if (!delcheck::cli::ReadConfigFile(delcheck::AsFile("delcheck.toml", data, size), flags, {},
                                     arguments)
           .ok())
    return 0;
  const auto config = delcheck::ParseSettings(arguments);
  if (config.ok()) delcheck::PrintSettings(*config, delcheck::kDecides);
  return 0;
}
