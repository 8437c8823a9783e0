// The two functions that an external delegate plugin exports.
#pragma once

#include <cstddef>

struct TfLiteDelegate;

extern "C" {

// Returns null on failure. `report_error` may be null, and so may the arrays when `count` is 0.
__attribute__((visibility("default"))) TfLiteDelegate* tflite_plugin_create_delegate(
    const char* const* keys, const char* const* values, size_t count,
    void (*report_error)(const char*));

// Must accept null: the Python loader calls it after a failed creation.
__attribute__((visibility("default"))) void tflite_plugin_destroy_delegate(
    TfLiteDelegate* delegate);
}
