delcheck_library(testing PUBLIC delcheck::workflows delcheck::fp16_delegate GTest::gmock
                 PRIVATE Eigen3::Eigen)
delcheck_optimize_lightly(*.cc)
