delcheck_library(base PUBLIC absl::status absl::statusor absl::strings absl::str_format
                 PRIVATE nlohmann_json::nlohmann_json Threads::Threads)
