// The plugin that the command line loads as `fake:simple`.
#include "interpreter_shim/abi/plugin.h"
#include "simple_delegate/fake_options.h"

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  return delcheck::fake::CreateForPlugin(delcheck::CreateSimpleDelegate, keys, values, count,
                                         report_error);
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) { delcheck::fake::Destroy(delegate); }
