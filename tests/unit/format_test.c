/* Printing, where a script cannot easily reach: extreme floats, cycles and depth. The texts are Python's. */
#include <check.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "ops/builtins/builtin.h"
#include "runtime/value/format.h"

static const struct {
    double number;
    const char *text;
} floats[] = {
    {0.0, "0.0"},
    {-0.0, "-0.0"},
    {100.0, "100.0"},
    {0.1 + 0.2, "0.30000000000000004"},
    {0.0001, "0.0001"},
    {0.00001234, "1.234e-05"},
    {9999999999999998.0, "9999999999999998.0"},
    {1e16, "1e+16"},
    {1e23, "1e+23"},
    {0x1p-1074, "5e-324"},
    {0x1p-44, "5.684341886080802e-14"},
    {0x1.fffffffffffffp1023, "1.7976931348623157e+308"},
    {-INFINITY, "-inf"},
    {-NAN, "nan"},
};

START_TEST(floats_print_as_in_python)
{
    Text text = {0};
    format_float(floats[_i].number, &text);
    ck_assert_str_eq(text_string(&text), floats[_i].text);
    text_free(&text);
}
END_TEST

START_TEST(floats_read_back_exactly)
{
    Text text = {0};
    uint64_t bits = 1;
    for (int i = 0; i < 20000; i++) {
        bits = bits * 6364136223846793005u + 1442695040888963407u;
        double number;
        memcpy(&number, &bits, sizeof number);
        text_clear(&text);
        format_float(number, &text);
        ck_assert(isnan(number) || strtod(text_string(&text), NULL) == number);
    }
    text_free(&text);
}
END_TEST

START_TEST(a_list_that_holds_itself_is_cut_short)
{
    Error err;
    Text text = {0};
    Value one = value_int(1), list;
    ck_assert(container_of(NULL, VALUE_LIST, &one, 1, &list, &err) && list_push(list.list, list, &err));
    ck_assert(format_repr(NULL, list, &text, &err));
    ck_assert_str_eq(text_string(&text), "[1, [...]]");
    value_release(list.list->items[--list.list->count]);
    value_release(list);
    text_free(&text);
}
END_TEST

START_TEST(a_very_deep_value_is_an_error)
{
    Error err;
    Text text = {0};
    Value value = value_none();
    for (int depth = 0; depth < 100 * MAX_VALUE_DEPTH; depth++) {
        Value inner = value;
        ck_assert(container_of(NULL, VALUE_LIST, &inner, 1, &value, &err));
        value_release(inner);
    }
    ck_assert(!format_repr(NULL, value, &text, &err));
    ck_assert_str_eq(err.message, "cannot print a value nested more than 200 deep");
    value_release(value);
    text_free(&text);
}
END_TEST

Suite *format_suite(void)
{
    Suite *suite = suite_create("format");
    TCase *tests = tcase_create("format");
    tcase_set_timeout(tests, 20);
    tcase_add_loop_test(tests, floats_print_as_in_python, 0, COUNT_OF(floats));
    tcase_add_test(tests, floats_read_back_exactly);
    tcase_add_test(tests, a_list_that_holds_itself_is_cut_short);
    tcase_add_test(tests, a_very_deep_value_is_an_error);
    suite_add_tcase(suite, tests);
    return suite;
}
