delcheck_library(fp16_delegate PUBLIC delcheck::simple_delegate)
