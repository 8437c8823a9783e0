delcheck_library(workflows PUBLIC delcheck::suites PRIVATE Threads::Threads)
