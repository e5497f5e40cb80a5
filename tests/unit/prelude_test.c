/* The library is compiled on first use, so nothing else would find a mistake in an operator that no test calls. */
#include <check.h>
#include <stdio.h>

#include "frontend/module.h"
#include "import/aten/aten.h"

static bool compile_overload(Compiler *compiler, Definition *definition, TypeKind generic)
{
    const Signature *signature = definition_signature(compiler, definition);
    if (!signature) return false;
    for (int i = 0; i < signature->count; i++) {
        Formal *formal = &signature->formals[i];
        if (formal->default_syntax && !formal_default(compiler, definition, formal)) return false;
    }
    if (definition->op) return true;
    const Type *sample = signature->is_generic ? type_simple(generic) : NULL;
    const Function *function = compile_definition(compiler, definition, &(Bindings){.types = {sample, sample, sample}});
    return function && function_verify(function, compiler->err);
}

/* A failure spoils a compiler, so each overload that fails costs a new one. */
static int count_failures(Arena *arena, Compiler **compiler, const char *name)
{
    int failures = 0;
    for (size_t i = 0; i < library_find(*compiler, name)->count; i++) {
        Definition *definition = library_find(*compiler, name)->items[i];
        if (!names_equal(definition->name, name) || compile_overload(*compiler, definition, TYPE_INT)) continue;
        /* Some generic functions take only weights of several kinds. */
        *compiler = compiler_new(arena, (*compiler)->err);
        ck_assert_ptr_nonnull(*compiler);
        if (compile_overload(*compiler, library_find(*compiler, name)->items[i], TYPE_TENSOR)) continue;
        Text report = {0};
        error_write_report((*compiler)->err, &report);
        fprintf(stderr, "in %s: %s", name, text_string(&report));
        text_free(&report);
        *compiler = compiler_new(arena, (*compiler)->err);
        ck_assert_ptr_nonnull(*compiler);
        failures++;
    }
    return failures;
}

START_TEST(every_schema_parses_and_every_function_compiles)
{
    Arena arena = {0};
    Error err;
    Compiler *compiler = compiler_new(&arena, &err);
    ck_assert_msg(compiler, "%s", err.message);
    NameTable names = compiler->operators;
    int failures = 0;
    for (size_t i = 0; i < names.capacity; i++) {
        if (names.slots[i].name) failures += count_failures(&arena, &compiler, names.slots[i].name);
    }
    arena_free(&arena);
    ck_assert_int_eq(failures, 0);
}
END_TEST

/* Its arguments are of the widest types that the row allows, and nothing else is known of them. */
static bool compile_row(Compiler *compiler, const Definition *row)
{
    const Signature *signature = row->signature;
    Function *function = function_new(compiler->arena, row->name, NULL, 0, compiler->err);
    ck_assert_ptr_nonnull(function);
    Lowering fn = lowering_new(compiler, function, view_of_module(&compiler->prelude));
    const Type *sample = type_simple(TYPE_INT);
    Arguments args = {0};
    for (int i = 0; i < signature->count; i++) {
        const Formal *formal = &signature->formals[i];
        const Type *type =
            type_substitute(fn.arena, formal->type, &(Bindings){.types = {sample, sample, sample}}, fn.err);
        Var *value = formal->literal ? lower_expression(&fn, formal->literal, NULL)
                                     : block_add_param(function, function->body, type, fn.err);
        ck_assert(arguments_push(&fn, &args,
                                 (Argument){.keyword = formal->keyword_only ? formal->name : NULL, .value = value}));
    }
    return aten_call(&fn, row->name, &args);
}

START_TEST(every_row_of_the_aten_table_compiles)
{
    Arena arena = {0};
    Error err;
    Compiler *compiler = compiler_new(&arena, &err);
    ck_assert_msg(compiler && aten_index(compiler, INT32_MAX, RULES_EXACT), "%s", err.message);
    int failures = 0;
    for (size_t i = 0; i < compiler->aten.capacity; i++) {
        const char *name = compiler->aten.slots[i].name;
        const Overloads *rows = NULL;
        ck_assert_msg(!name || aten_rows(compiler, name, &rows), "%s: %s", name, err.message);
        for (size_t j = 0; rows && j < rows->count; j++) {
            if (compile_row(compiler, rows->items[j])) continue;
            fprintf(stderr, "in row %zu of %s: %s\n", j, name, err.message);
            failures++;
        }
    }
    arena_free(&arena);
    ck_assert_int_eq(failures, 0);
}
END_TEST

START_TEST(the_list_of_operators_has_only_public_names)
{
    Text list = {0};
    Error err;
    ck_assert_msg(module_list_operators(&list, &err), "%s", err.message);
    ck_assert_ptr_nonnull(strstr(list.data, "\ntorch.select(self: Tensor, dim: int, index: int) -> Tensor\n"));
    ck_assert_ptr_nonnull(strstr(list.data, "\nF.softmax("));
    ck_assert_ptr_null(strstr(list.data, "\nprim."));
    ck_assert_ptr_null(strstr(list.data, "\ntorch._"));
    text_free(&list);
}
END_TEST

Suite *prelude_suite(void)
{
    Suite *suite = suite_create("prelude");
    TCase *cases = tcase_create("prelude");
    tcase_set_timeout(cases, 60);
    tcase_add_test(cases, every_schema_parses_and_every_function_compiles);
    tcase_add_test(cases, every_row_of_the_aten_table_compiles);
    tcase_add_test(cases, the_list_of_operators_has_only_public_names);
    suite_add_tcase(suite, cases);
    return suite;
}
