/* json_write.h: host values as JSON, on one line. Floats read back exactly. */
#pragma once

#include "runtime/value/value.h"

enum { MAX_RESULT_DEPTH = 1000 };

bool json_write_value(Value value, Text *out, Error *err);
/* A dict's key as plain text, without quotes. */
bool write_key_text(Value key, Text *out, Error *err);

void json_write_string(const char *bytes, size_t length, Text *out); /* Bytes that are not UTF-8 become U+FFFD. */
void json_write_int(int64_t number, Text *out);
void json_write_float(double number, Text *out);
void json_write_element(DType dtype, const char *element, Text *out);
void json_write_sizes(const Tensor *tensor, Text *out);
