delcheck_library(fp16_delegate PUBLIC delcheck::simple_delegate)
delcheck_plugin(delcheck_fake_fp16 SOURCES fp16_plugin.cc PRIVATE delcheck::fp16_delegate)
