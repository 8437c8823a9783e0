delcheck_library(graphs PUBLIC delcheck::interpreter_shim)
