/* What the passes and the tape take for granted about every operator's record. */
#include <check.h>
#include <stdio.h>

#include "ops/prelude_files.h"
#include "runtime/op.h"

#define REQUIRE(op, condition) ck_assert_msg(condition, "%s: %s", (op)->schema, #condition)

static bool have_same_name(const Op *a, const Op *b)
{
    return strncmp(a->schema, b->schema, op_name_length(a) + 1) == 0;
}

START_TEST(an_id_stands_for_all_overloads_of_one_name)
{
    for (OpId id = ID_NONE + 1; id < ID_COUNT; id++) {
        const Op *first = op_find(id);
        ck_assert_msg(first, "no operator has id %d", id);
        for (size_t i = 0; i < op_count(); i++) {
            const Op *op = op_at(i);
            if (op->id == id || have_same_name(op, first)) REQUIRE(op, op->id == id && have_same_name(op, first));
        }
    }
}
END_TEST

START_TEST(columns_agree)
{
    const unsigned of_primitives = OP_POINTWISE | OP_READS_NUMBER | OP_ADDS_DIM | OP_MAKES_NESTED | OP_DETACHES;
    for (size_t i = 0; i < op_count(); i++) {
        const Op *op = op_at(i);
        REQUIRE(op, !op->builtin != !op->primitive);
        if (op->builtin) REQUIRE(op, !op->nested && !op->derivative && !(op->flags & of_primitives));
        if (op->primitive) REQUIRE(op, !op->over_lanes && !op->gate);
        if (op->dims) REQUIRE(op, op->nested && strstr(op->schema, "dim"));
        if (op->flags & OP_TAKES_PREFIXES) REQUIRE(op, op->over_lanes);
        if (op->flags & OP_DETACHES) REQUIRE(op, !op->derivative);
        REQUIRE(op, __builtin_popcount(op->flags & (OP_POINTWISE | OP_AUTOGRAD | OP_READS_NUMBER)) <= 1);
    }
}
END_TEST

static bool prelude_has_derivative(const char *name)
{
    char start[64];
    snprintf(start, sizeof start, "def _d_%s_", name + strspn(name, "_"));
    for (Source file = {0}; prelude_next(&file);) {
        if (strstr(file.text, start)) return true;
    }
    return false;
}

/* Those of the two variadic operators are in grad/rules.c. */
START_TEST(a_named_derivative_is_in_the_prelude)
{
    for (size_t i = 0; i < op_count(); i++) {
        const Op *op = op_at(i);
        if (op->derivative && op->id != ID_SUBSCRIPT && op->id != ID_ASSIGN_SUBSCRIPT)
            REQUIRE(op, prelude_has_derivative(op->derivative));
    }
}
END_TEST

Suite *op_table_suite(void)
{
    Suite *suite = suite_create("op_table");
    TCase *cases = tcase_create("op_table");
    tcase_add_test(cases, an_id_stands_for_all_overloads_of_one_name);
    tcase_add_test(cases, columns_agree);
    tcase_add_test(cases, a_named_derivative_is_in_the_prelude);
    suite_add_tcase(suite, cases);
    return suite;
}
