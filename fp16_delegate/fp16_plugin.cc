// The plugin that the command line loads as `fake:fp16`.
#include "fp16_delegate/fp16_delegate.h"
#include "interpreter_shim/abi/plugin.h"

TfLiteDelegate* tflite_plugin_create_delegate(const char* const* keys, const char* const* values,
                                              size_t count, void (*report_error)(const char*)) {
  return delcheck::fake::CreateForPlugin(delcheck::CreateFp16Delegate, keys, values, count,
                                         report_error);
}

void tflite_plugin_destroy_delegate(TfLiteDelegate* delegate) { delcheck::fake::Destroy(delegate); }
