delcheck_library(simple_delegate PUBLIC delcheck::graphs)
