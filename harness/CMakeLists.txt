delcheck_library(harness
  PUBLIC delcheck::fp16_delegate
  PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml Threads::Threads ${CMAKE_DL_LIBS})
