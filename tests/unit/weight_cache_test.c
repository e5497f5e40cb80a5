/* Weights that come again in a new value. A value's own elements have packed copies only if a call packed them. */
#include <check.h>
#include <string.h>

#include "api/values.h"
#include "runtime/backend/backend.h"

enum { SIDE = 512 }; /* A small matrix is multiplied as it lies. */

static float rows[SIDE * SIDE], weight[SIDE * SIDE], elsewhere[SIDE * SIDE];

static tsi_view square(float *data)
{
    static const int64_t shape[] = {SIDE, SIDE};
    return (tsi_view){data, TSI_DEVICE_CPU, .ndim = 2, .code = TSI_CODE_FLOAT, .bits = 32, .lanes = 1, .shape = shape};
}

static tsi_value *lent(float *data)
{
    tsi_view view = square(data);
    return tsi_tensor(&view, NULL, NULL);
}

static tsi_value *copied(float *data)
{
    tsi_view view = square(data);
    return tsi_tensor_copy(&view);
}

static tsi_value *batch_of_one(tsi_model *model, const char *method, const tsi_value *shared, const tsi_value *options)
{
    tsi_value *examples = tsi_append(tsi_list(), tsi_put(tsi_dict(), "x", lent(rows)));
    tsi_value *results = tsi_batch(model, method, examples, shared, options);
    tsi_value *result = tsi_retain(tsi_item(results, 0));
    tsi_release(results);
    tsi_release(examples);
    return result;
}

/* Takes over the tensor, and checks the product's last element. */
static bool is_packed_by_call(tsi_model *model, bool as_batch, tsi_value *tensor, float expected)
{
    tsi_value *arguments = tsi_put(tsi_dict(), "w", tsi_put(tsi_dict(), "weight", tensor));
    if (!as_batch) arguments = tsi_put(arguments, "x", lent(rows));
    tsi_value *product = (as_batch ? batch_of_one : tsi_call)(model, NULL, arguments, NULL);
    ck_assert_int_eq(tsi_kind_of(product), TSI_TENSOR);
    ck_assert_float_eq(((const float *)tsi_as_tensor(product)->data)[SIDE * SIDE - 1], expected);
    bool is_packed = derived_first(&tensor->elements->storage->derived) != NULL;
    tsi_release(product);
    tsi_release(arguments);
    return is_packed;
}

START_TEST(weights_are_packed_again_only_if_they_changed)
{
    bool as_batch = _i;
    tsi_model *model = tsi_load("tests/library/functions.ts", NULL, NULL);
    rows[SIDE * SIDE - 1] = 1;
    weight[SIDE * SIDE - 1] = 2;
    ck_assert(is_packed_by_call(model, as_batch, lent(weight), 2));
    ck_assert(!is_packed_by_call(model, as_batch, lent(weight), 2));
    ck_assert(!is_packed_by_call(model, as_batch, lent(weight), 2));
    weight[SIDE * SIDE - 1] = 3;
    ck_assert(is_packed_by_call(model, as_batch, lent(weight), 3));

    /* Memory that was lent for an earlier call is not looked at again. */
    memcpy(elsewhere, weight, sizeof weight);
    weight[SIDE * SIDE - 1] = 4;
    ck_assert(is_packed_by_call(model, as_batch, copied(elsewhere), 3));
    ck_assert(!is_packed_by_call(model, as_batch, copied(elsewhere), 3));
    ck_assert(!is_packed_by_call(model, as_batch, lent(elsewhere), 3));
    tsi_unload(model);
}
END_TEST

/* As with a file that is read anew for each call. */
START_TEST(the_librarys_own_memory_outlasts_its_value)
{
    tsi_model *model = tsi_load("tests/library/functions.ts", NULL, NULL);
    rows[SIDE * SIDE - 1] = 1;
    weight[SIDE * SIDE - 1] = 2;
    tsi_value *arguments = tsi_put(tsi_dict(), "x", lent(weight));
    for (int turn = 0; turn < 3; turn++)
        ck_assert(is_packed_by_call(model, false, tsi_call(model, "same", arguments, NULL), 2) == (turn == 0));
    tsi_release(arguments);
    tsi_unload(model);
}
END_TEST

Suite *weight_cache_suite(void)
{
    Suite *suite = suite_create("weight_cache");
    TCase *cases = tcase_create("weight_cache");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, weights_are_packed_again_only_if_they_changed, 0, 2);
    tcase_add_test(cases, the_librarys_own_memory_outlasts_its_value);
    suite_add_tcase(suite, cases);
    return suite;
}
