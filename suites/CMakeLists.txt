delcheck_library(suites PUBLIC delcheck::harness)
