delcheck_library(simple_delegate PUBLIC delcheck::graphs PRIVATE Eigen3::Eigen)
delcheck_plugin(delcheck_fake_simple SOURCES simple_plugin.cc PRIVATE delcheck::simple_delegate)
