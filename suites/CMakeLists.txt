delcheck_library(suites PUBLIC delcheck::harness PRIVATE nlohmann_json::nlohmann_json)
