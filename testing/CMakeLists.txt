delcheck_library(testing PUBLIC delcheck::suites GTest::gmock)
