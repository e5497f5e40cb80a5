/* Dicts against a plain model: an array of keys in the order of insertion. */
#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/context.h"
#include "runtime/value/dict.h"

enum { KEYS = 300, STEPS = 30000 };

static Value new_dict(void)
{
    Error err;
    Value dict;
    ck_assert(list_new(NULL, VALUE_DICT, 0, &dict, &err));
    return dict;
}

static size_t position_of(const int64_t *keys, size_t count, int64_t key)
{
    size_t position = 0;
    while (position < count && keys[position] != key)
        position++;
    return position;
}

START_TEST(keeps_order_while_it_grows_and_shrinks)
{
    Error err;
    Value dict = new_dict();
    int64_t keys[KEYS];
    size_t count = 0;
    unsigned seed = 1;
    for (int step = 0; step < STEPS; step++) {
        int64_t key = (int64_t)(rand_r(&seed) % KEYS) << 40;
        size_t position = position_of(keys, count, key);
        Value *place = dict_find(dict.list, value_int(key));
        ck_assert_int_eq(place != NULL, position < count);
        if (place) ck_assert_int_eq(place[-1].i, key);
        bool is_draining = step / 3000 % 2 == 1;
        if (rand_r(&seed) % 100 < (is_draining ? 1 : 80)) {
            ck_assert(dict_set(dict.list, value_int(key), value_int(step), &err));
            if (position == count) keys[count++] = key;
        } else if (place) {
            dict_remove(dict.list, place);
            memmove(keys + position, keys + position + 1, (--count - position) * sizeof *keys);
        }
        ck_assert_uint_eq(dict_length(dict.list), count);
        if (count == 0) continue;
        ck_assert_int_eq(dict_entry(dict.list, 0)->i, keys[0]);
        position = rand_r(&seed) % count;
        if (step % 16 == 0) ck_assert_int_eq(dict_entry(dict.list, position)->i, keys[position]);
        if (step % 100 != 0) continue;
        dict_order(dict.list);
        for (size_t i = 0; i < count; i++)
            ck_assert_int_eq(dict.list->items[2 * i].i, keys[i]);
    }
    value_release(dict);
}
END_TEST

START_TEST(equal_numbers_are_one_key)
{
    Error err;
    Value dict = new_dict();
    for (int i = 0; i < 100; i++)
        ck_assert(dict_set(dict.list, value_float(i / 2.0), value_int(i), &err));
    ck_assert_int_eq(dict_find(dict.list, value_int(3))->i, 6);
    ck_assert_int_eq(dict_find(dict.list, value_float(-0.0))->i, 0);
    ck_assert_int_eq(dict_find(dict.list, value_float(3.5))->i, 7);
    ck_assert_ptr_null(dict_find(dict.list, value_float(3.25)));
    value_release(dict);
}
END_TEST

/* With a search in order, this would overrun the time limit by far. */
START_TEST(a_copy_of_a_large_dict_finds_keys_quickly)
{
    enum { LARGE = 200000 };
    Error err;
    Value dict = new_dict(), copy;
    int64_t stored = 0, found = 0;
    for (int64_t i = 0; i < LARGE; i++)
        stored += dict_set(dict.list, value_int(i * 4096), value_int(i), &err);
    ck_assert(list_copy(NULL, dict, &copy, &err));
    for (int64_t i = 0; i < LARGE; i++)
        found += dict_find(copy.list, value_int(i * 4096))->i == i;
    ck_assert_int_eq(stored, LARGE);
    ck_assert_int_eq(found, LARGE);
    value_release(copy);
    value_release(dict);
}
END_TEST

Suite *dict_suite(void)
{
    Suite *suite = suite_create("dict");
    TCase *tests = tcase_create("dict");
    tcase_set_timeout(tests, 20);
    tcase_add_test(tests, keeps_order_while_it_grows_and_shrinks);
    tcase_add_test(tests, equal_numbers_are_one_key);
    tcase_add_test(tests, a_copy_of_a_large_dict_finds_keys_quickly);
    suite_add_tcase(suite, tests);
    return suite;
}
