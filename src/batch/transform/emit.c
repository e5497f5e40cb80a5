/* The program as `tsi batch --emit` shows it: what varies is spelt out, and what is shared stays plain. */
#include "base/memory.h"
#include "batch/transform/transform.h"
#include "ir/print.h"

static const char legend[] =
    "# A plain value is shared by all examples. Of those that may differ:\n"
    "#   (x.data, x.mask, x.dims)  a tensor: all elements, each example's extents, and which dimensions differ\n"
    "#   Lanes[T]                  any other value: a T for each example\n"
    "# `split` runs each arm for its own examples, and `merge` brings them together again.\n\n";

/* Nothing is gained by showing the None that a write or a print gives as varying. */
static bool shows_as_varying(const Var *var)
{
    return var->varying && !var_is_constant(var) && var->type->kind != TYPE_NONE;
}

static void write_use(const Var *var, Text *out)
{
    if (!shows_as_varying(var) || var->type->kind != TYPE_TENSOR) {
        plain_notation.write_use(var, out);
        return;
    }
    static const char *const parts[] = {".data, ", ".mask, ", ".dims)"};
    text_putc(out, '(');
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        plain_notation.write_use(var, out);
        text_puts(out, parts[i]);
    }
}

static void write_definition(const Var *var, Text *out)
{
    if (!shows_as_varying(var)) {
        plain_notation.write_definition(var, out);
        return;
    }
    write_use(var, out);
    if (var->type->kind == TYPE_TENSOR) return;
    text_puts(out, ": Lanes[");
    type_write(var->type, out);
    text_putc(out, ']');
}

static const char *keyword(const Node *node)
{
    if (node->kind == NODE_IF && node->divergent) return "split";
    if (node->kind == NODE_EXIT && node->target->divergent) return node->target->kind == NODE_IF ? "merge" : "leave";
    return plain_notation.keyword(node);
}

static const char *remark(const Node *node)
{
    return node->kind == NODE_LOOP && node->divergent ? "examples leave one by one; the rest go on" : NULL;
}

void batch_program_write(const BatchProgram *program, Text *out)
{
    static const Notation notation = {write_use, write_definition, keyword, remark};
    text_puts(out, legend);
    if (program->setup) {
        text_puts(out, "# Runs once, for all batches.\n");
        function_write_as(program->setup, &notation, out);
        text_putc(out, '\n');
    }
    function_write_as(program->body, &notation, out);
}
