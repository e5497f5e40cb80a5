#include "rewritten.h"

#include <check.h>
#include <stdio.h>
#include <string.h>

#include "batch/transform/transform.h"
#include "frontend/module.h"
#include "ir/print.h"

enum { MAX_ROLES = 8 };

static const char imports[] =
    "import torch\nfrom torch import Tensor\nfrom typing import Dict, List, Optional, Tuple\n";

/* Names alone, since ids shift with every change to the compiler. */
static void write_use(const Var *var, Text *out)
{
    if (var_is_constant(var)) {
        plain_notation.write_use(var, out);
    } else {
        text_printf(out, "%s%s", var->varying ? "~" : "", var->name ? var->name : "_");
    }
}

static const char *keyword(const Node *node)
{
    return node->kind == NODE_IF && node->divergent ? "split" : plain_notation.keyword(node);
}

static void take_text(Text *text, char *buffer, size_t size)
{
    ck_assert(!text->failed);
    snprintf(buffer, size, "%s", text_string(text));
    text_free(text);
}

static void describe(const BatchProgram *program, Rewritten *result)
{
    Notation notation = {write_use, write_use, keyword, plain_notation.remark};
    Text text = {0};
    if (program->setup) function_write_as(program->setup, &notation, &text);
    take_text(&text, result->setup, sizeof result->setup);
    function_write_as(program->body, &notation, &text);
    take_text(&text, result->body, sizeof result->body);
    batch_program_write(program, &text);
    take_text(&text, result->emitted, sizeof result->emitted);
}

void rewrite_source(Rewritten *result, const char *source, const char *roles, bool hoist)
{
    Text text = {0};
    text_printf(&text, "%s%s", imports, source);
    Source file = {.name = "test.ts", .text = text.data, .length = text.length};
    Error err;
    Module *module = module_parse(&file, &err);
    const Function *entry = module ? module_entry(module, "forward", &err) : NULL;
    ck_assert_msg(entry, "%s", err.message);
    ck_assert_int_eq(entry->param_count, strlen(roles));

    Role given[MAX_ROLES];
    for (int i = 0; roles[i]; i++)
        given[i] = roles[i] == 'v' ? ROLE_VARYING : roles[i] == 's' ? ROLE_SHARED : ROLE_DEFAULT;
    Arena arena = {0};
    BatchProgram program;
    TransformOptions options = {.optimize = true, .hoist = hoist};
    ck_assert_msg(batch_transform(&arena, entry, given, options, &program, &err), "%s", err.message);
    describe(&program, result);
    arena_free(&arena);
    module_free(module);
    text_free(&text);
}

int occurrences(const char *text, const char *part)
{
    int count = 0;
    for (const char *at = strstr(text, part); at; at = strstr(at + 1, part))
        count++;
    return count;
}

bool comes_before(const char *text, const char *first, const char *second)
{
    const char *a = strstr(text, first), *b = strstr(text, second);
    return a && b && a < b;
}
