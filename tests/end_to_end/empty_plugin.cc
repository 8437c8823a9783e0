// A shared library that is no delegate.
extern "C" __attribute__((visibility("default"))) int Answer() { return 42; }
