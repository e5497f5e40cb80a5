/* File formats at the level of bytes: what other programs write, and damaged files. */
#include <check.h>
#include <fcntl.h>
#include <float.h>
#include <math.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/memory.h"
#include "io/file.h"
#include "io/float32_text.h"
#include "io/json_write.h"
#include "io/npy.h"
#include "io/tensor_file.h"

static const struct {
    float number;
    const char *text;
} floats[] = {
    {0.1f, "0.1"},
    {-2.0f, "-2.0"},
    {1.0f / 3, "0.33333334"},
    {123.456f, "123.456"},
    {0.0001f, "0.0001"},
    {0.00001f, "1e-05"},
    {16777216.0f, "16777216.0"},
    {1e15f, "1000000000000000.0"},
    {1.5e16f, "1.5e+16"},
    {0x1p87f, "1.5474251e+26"},
    {FLT_MAX, "3.4028235e+38"},
    {FLT_MIN, "1.1754944e-38"},
    {FLT_TRUE_MIN, "1e-45"},
};

START_TEST(float32_has_its_shortest_text)
{
    Text text = {0};
    float32_write(floats[_i].number, &text);
    ck_assert_str_eq(text_string(&text), floats[_i].text);
    text_free(&text);
}
END_TEST

static double shortest_by_trial(float number)
{
    char text[32];
    for (int decimals = 0;; decimals++) {
        snprintf(text, sizeof text, "%.*e", decimals, number);
        if (strtof(text, NULL) == number) return strtod(text, NULL);
    }
}

START_TEST(float32_agrees_with_printf)
{
    Text text = {0};
    uint32_t bits = 1;
    int disagreements = 0;
    for (int i = 0; i < 30000; i++) {
        bits = bits * 1664525u + 1013904223u;
        float number;
        memcpy(&number, &bits, sizeof number);
        if (!isfinite(number)) continue;
        text_clear(&text);
        float32_write(number, &text);
        disagreements += strtod(text_string(&text), NULL) != shortest_by_trial(number);
    }
    ck_assert_int_eq(disagreements, 0);
    text_free(&text);
}
END_TEST

/* A file's header and elements, and the JSON or the error that it should give. */
typedef struct {
    const char *header, *elements;
    size_t size;
    const char *outcome;
} FileCase;

#define BYTES(literal) literal, sizeof literal - 1

static const FileCase npy_cases[] = {
    {"{'descr': '|i1', 'fortran_order': True, 'shape': (2, 3), }", BYTES("\1\4\2\5\3\6"), "[[1, 2, 3], [4, 5, 6]]"},
    {"{'descr': '>i2', 'fortran_order': False, 'shape': (2,), }", BYTES("\1\0\xFF\xFE"), "[256, -2]"},
    {"{'descr': '>f4', 'fortran_order': False, 'shape': (), }", BYTES("\x3F\xC0\0\0"), "[], \"data\": 1.5"},
    {"{'shape': (0L, 3L), 'fortran_order': True, 'descr': '<f8'}", BYTES(""), "[0, 3], \"data\": []"},
    {"{'descr': '|b1', 'fortran_order': False, 'shape': (2,), }", BYTES("\0\7"), "[false, true]"},
    {"{'descr': '>u4', 'fortran_order': False, 'shape': (1,), }", BYTES("\xFF\0\0\1"), "[4278190081]"},
    {"{'descr': '<u8', 'fortran_order': False, 'shape': (1,), }", BYTES("\1\0\0\0\0\0\0\x80"), "[9223372036854775809]"},
    {"{'descr': '|O', 'fortran_order': False, 'shape': (1,), }", BYTES("x"), "'O' is not supported"},
    {"{'descr': [('a', '<i4')], 'fortran_order': False, 'shape': (), }", BYTES("1234"), "structured"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (1099511627776,), }", BYTES("x"), "cut short"},
    {"{'descr': '<f8', 'fortran_order': False, 'shape': (2,", BYTES(""), "malformed"},
};

#define ENTRY(name, dtype, shape, offsets) \
    "\"" name "\":{\"dtype\":\"" dtype "\",\"shape\":" shape ",\"data_offsets\":" offsets "}"

static const FileCase safetensors_cases[] = {
    {"{" ENTRY("a", "U8", "[1]", "[0,1]") "," ENTRY("b", "I16", "[1]", "[1,3]") "}", BYTES("\7\2\1"), "[258]"},
    {"{\"__metadata__\":{}," ENTRY("a", "BF16", "[]", "[0,2]") "}", BYTES("\xC0\x3F"), "\"data\": 1.5"},
    {"{" ENTRY("a", "F32", "[2]", "[0,4]") "}", BYTES("1234"), "needs 8 bytes"},
    {"{" ENTRY("a", "U8", "[2]", "[3,5]") "}", BYTES("1234"), "cut short"},
    {"{" ENTRY("a", "U8", "[2]", "[-1,1]") "}", BYTES("1234"), "data_offsets"},
    {"{" ENTRY("a", "U8", "[-2]", "[0,2]") "}", BYTES("12"), "expected a size"},
    {"{" ENTRY("a", "U8", "[2]", "[0,2]") "," ENTRY("b", "U8", "[2]", "[0,2]") "}", BYTES("12"), "overlaps"},
    {"{" ENTRY("a", "U8", "[2]", "[1,3]") "," ENTRY("b", "U8", "[2]", "[0,2]") "}", BYTES("1234"), "'a' overlaps"},
    {"{" ENTRY("a", "F4", "[4]", "[0,2]") "," ENTRY("b", "U8", "[2]", "[1,3]") "}", BYTES("123"), "'b' overlaps"},
    {"{" ENTRY("a", "U8", "[1]", "[0,1]") "," ENTRY("b", "U8", "[0]", "[0,0]") "}", BYTES("\7"), "[7]"},
    {"{" ENTRY("a", "U8", "[1]", "[1,2]") "}", BYTES("12"), "1 of its bytes belong to no tensor"},
    {"{" ENTRY("a", "U16", "[1]", "[0,2]") "}", BYTES("\xFF\xFF"), "[65535]"},
    {"{\"a\":7}", BYTES(""), "tensor 'a': it has no dtype"},
};

static Text build_file(bool npy, const FileCase *file)
{
    Text bytes = {0};
    if (npy) text_append(&bytes, "\x93NUMPY\1\0", 8);
    text_putc(&bytes, (char)strlen(file->header));
    text_repeat(&bytes, '\0', npy ? 1 : 7);
    text_puts(&bytes, file->header);
    text_append(&bytes, file->elements, file->size);
    return bytes;
}

/* Parses the first `size` bytes, from an allocation of just that size, so that sanitizers see any overrun. */
static bool describe(bool npy, const Text *bytes, size_t size, Text *outcome)
{
    Error err;
    Storage *file = storage_new_host(size, &err);
    memcpy(file->data, bytes->data, size);
    Value value = value_none();
    Tensor *tensor = npy ? npy_parse(file->data, size, &err) : NULL;
    if (tensor) value = value_tensor(tensor);
    bool ok = (npy ? tensor != NULL : tensor_file_parse(file, "file", NULL, READ_WEIGHTS, &value, &err)) &&
              json_write_value(value, outcome, &err);
    if (!ok) text_puts(outcome, err.message);
    value_release(value);
    storage_release(file);
    return ok;
}

static void check_file(bool npy, const FileCase *file)
{
    Text bytes = build_file(npy, file), outcome = {0};
    describe(npy, &bytes, bytes.length, &outcome);
    ck_assert_msg(strstr(text_string(&outcome), file->outcome), "got %s", text_string(&outcome));
    for (size_t size = 0; size < bytes.length; size++)
        ck_assert_msg(!describe(npy, &bytes, size, &outcome), "accepted the first %zu bytes", size);
    text_free(&outcome);
    text_free(&bytes);
}

START_TEST(npy_files_are_read_or_refused)
{
    check_file(true, &npy_cases[_i]);
}
END_TEST

START_TEST(safetensors_files_are_read_or_refused)
{
    check_file(false, &safetensors_cases[_i]);
}
END_TEST

START_TEST(json_strings_are_always_valid)
{
    Text text = {0};
    json_write_string(BYTES("a\0\x1F\\\xFF\xC3\xA9\xC3"), &text);
    ck_assert_str_eq(text_string(&text), "\"a\\u0000\\u001f\\\\\\ufffd\xC3\xA9\\ufffd\"");
    text_free(&text);
}
END_TEST

enum { PIPED_BYTES = 1 << 20 };

static void *fill_pipe(void *fd)
{
    static const char zeros[PIPED_BYTES];
    Error err;
    bool ok = file_write_all(*(int *)fd, zeros, sizeof zeros, "a pipe", &err);
    close(*(int *)fd);
    return ok ? fd : NULL;
}

START_TEST(writing_waits_for_a_pipe_that_does_not_block)
{
    int ends[2];
    ck_assert(pipe(ends) == 0 && fcntl(ends[1], F_SETFL, O_NONBLOCK) == 0);
    pthread_t writer;
    ck_assert_int_eq(pthread_create(&writer, NULL, fill_pipe, &ends[1]), 0);
    char chunk[64];
    ssize_t total = 0;
    for (ssize_t count; (count = read(ends[0], chunk, sizeof chunk)) > 0;)
        total += count;
    void *succeeded;
    pthread_join(writer, &succeeded);
    close(ends[0]);
    ck_assert(succeeded && total == PIPED_BYTES);
}
END_TEST

Suite *io_suite(void)
{
    Suite *suite = suite_create("io");
    TCase *tests = tcase_create("io");
    tcase_set_timeout(tests, 30);
    tcase_add_loop_test(tests, float32_has_its_shortest_text, 0, COUNT_OF(floats));
    tcase_add_test(tests, float32_agrees_with_printf);
    tcase_add_loop_test(tests, npy_files_are_read_or_refused, 0, COUNT_OF(npy_cases));
    tcase_add_loop_test(tests, safetensors_files_are_read_or_refused, 0, COUNT_OF(safetensors_cases));
    tcase_add_test(tests, json_strings_are_always_valid);
    tcase_add_test(tests, writing_waits_for_a_pipe_that_does_not_block);
    suite_add_tcase(suite, tests);
    return suite;
}
