#include "ir/print.h"

#include "ir/call_graph.h"
#include "runtime/fused.h"
#include "runtime/module_slots.h"
#include "runtime/value/format.h"

enum { INDENT = 4 };

typedef struct {
    const Notation *notation;
    Text *out;
} Printer;

static void write_constant(Value value, Text *out)
{
    Error ignored;
    if (!format_repr(NULL, value, out, &ignored)) out->failed = true;
}

static void write_plain_use(const Var *var, Text *out)
{
    if (var_is_constant(var)) {
        write_constant(var->node->constant, out);
    } else {
        text_printf(out, "%s%%%d", var->name ? var->name : "", var->id);
    }
}

static void write_plain_definition(const Var *var, Text *out)
{
    write_plain_use(var, out);
    text_puts(out, ": ");
    type_write(var->type, out);
}

static const char *plain_keyword(const Node *node)
{
    static const char *const words[] = {
        [NODE_IF] = "if",         [NODE_LOOP] = "loop",
        [NODE_EXIT] = "break",    [NODE_CONTINUE] = "continue",
        [NODE_RETURN] = "return", [NODE_UNREACHABLE] = "unreachable",
    };
    return node->kind == NODE_EXIT && node->target->kind == NODE_IF ? "yield" : words[node->kind];
}

static const char *no_remark(const Node *node)
{
    (void)node;
    return NULL;
}

const Notation plain_notation = {write_plain_use, write_plain_definition, plain_keyword, no_remark};

static void write_vars(Printer *printer, void (*write)(const Var *, Text *), Var *const *vars, int count)
{
    for (int i = 0; i < count; i++) {
        if (i > 0) text_puts(printer->out, ", ");
        write(vars[i], printer->out);
    }
}

static void write_arguments(Printer *printer, const Node *node)
{
    text_putc(printer->out, '(');
    write_vars(printer, printer->notation->write_use, node->inputs, node->input_count);
    text_putc(printer->out, ')');
}

/* A loop is named after its depth among loops. */
static void write_label(Printer *printer, const Node *loop)
{
    int depth = 0;
    for (const Node *node = loop; node; node = node->parent->owner)
        depth += node->kind == NODE_LOOP;
    text_printf(printer->out, " L%d", depth);
}

/* Arguments are a0, a1, ...; the results of earlier steps are t0, t1, ... */
static void write_fused(const Fused *fused, Text *out)
{
    for (int s = 0; s < fused->count; s++) {
        const FusedStep *step = &fused->steps[s];
        if (s + 1 < fused->count) text_printf(out, "t%d = ", s);
        if (s + 1 == fused->count && fused->first_steps > 0) text_printf(out, "t%d, ", fused->first_steps - 1);
        text_printf(out, "%s(", pointwise_name(step->op));
        for (int i = 0; i < pointwise_arity(step->op); i++) {
            bool is_step = step->inputs[i] >= FUSED_MAX_ARGS;
            text_printf(out, "%s%c%d", i ? ", " : "", is_step ? 't' : 'a', step->inputs[i] - is_step * FUSED_MAX_ARGS);
        }
        text_puts(out, s + 1 < fused->count ? "); " : ")");
    }
}

static void write_operator(Printer *printer, const Node *node)
{
    text_append(printer->out, node->op->schema, op_name_length(node->op));
    bool is_fused = node->op->primitive && node->data;
    if (is_fused || node->op->id == ID_ISINSTANCE || node->op->id == ID_HAS_KIND) {
        text_putc(printer->out, '[');
        if (is_fused) {
            write_fused(node->data, printer->out);
        } else {
            type_write(node->data, printer->out);
        }
        text_putc(printer->out, ']');
    }
    if (node->op->id == ID_ATTRIBUTE) text_printf(printer->out, "[%s]", ((const Attribute *)node->data)->name);
    write_arguments(printer, node);
}

static void write_loop_header(Printer *printer, const Node *loop)
{
    write_label(printer, loop);
    text_putc(printer->out, '(');
    for (int i = 0; i < loop->input_count; i++) {
        if (i > 0) text_puts(printer->out, ", ");
        printer->notation->write_definition(loop->blocks[0]->params[i], printer->out);
        text_puts(printer->out, " = ");
        printer->notation->write_use(loop->inputs[i], printer->out);
    }
    text_putc(printer->out, ')');
}

static void write_control(Printer *printer, const Node *node)
{
    text_puts(printer->out, printer->notation->keyword(node));
    if (node->kind == NODE_LOOP) {
        write_loop_header(printer, node);
    } else if (node->target && node->target->kind == NODE_LOOP) {
        write_label(printer, node->target);
        write_arguments(printer, node);
    } else if (node->input_count > 0) {
        text_putc(printer->out, ' ');
        write_vars(printer, printer->notation->write_use, node->inputs, node->input_count);
    }
    if (node->block_count > 0) text_putc(printer->out, ':');
}

static void write_line(Printer *printer, const Node *node)
{
    write_vars(printer, printer->notation->write_definition, node->outputs, node->output_count);
    if (node->output_count > 0) text_puts(printer->out, " = ");
    if (node->kind == NODE_OP) {
        write_operator(printer, node);
    } else if (node->kind == NODE_CALL || node->kind == NODE_CAST) {
        if (node_is_mapped(node)) text_puts(printer->out, "vmap ");
        text_puts(printer->out, node->kind == NODE_CALL ? node->callee->name : "cast");
        write_arguments(printer, node);
    } else {
        write_control(printer, node);
    }
    const char *remark = printer->notation->remark(node);
    if (remark) text_printf(printer->out, "  # %s", remark);
    text_putc(printer->out, '\n');
}

static bool is_idle_arm(const Block *block)
{
    return block->first->kind == NODE_EXIT && block->first->target == block->owner && block->first->input_count == 0;
}

static void write_block(Printer *printer, const Block *block, int depth)
{
    for (const Node *node = block->first; node; node = node->next) {
        if (node->kind == NODE_CONSTANT) continue;
        text_repeat(printer->out, ' ', (size_t)depth * INDENT);
        write_line(printer, node);
        if (node->block_count > 0) write_block(printer, node->blocks[0], depth + 1);
        if (node->block_count < 2 || is_idle_arm(node->blocks[1])) continue;
        text_repeat(printer->out, ' ', (size_t)depth * INDENT);
        text_puts(printer->out, "else:\n");
        write_block(printer, node->blocks[1], depth + 1);
    }
}

static void write_result(const Function *function, Text *out)
{
    text_puts(out, ") -> ");
    if (function->yields) {
        text_puts(out, "Iterator[");
        type_write(function->result->items[0], out);
        text_putc(out, ']');
    } else {
        type_write(function->result ? function->result : type_simple(TYPE_ANY), out);
    }
}

void function_write_as(const Function *function, const Notation *notation, Text *out)
{
    Printer printer = {notation, out};
    CallGraph graph = {0};
    Error ignored;
    if (!call_graph_add(&graph, function, &ignored)) out->failed = true;
    for (int i = 0; i < graph.count; i++) {
        const Function *next = graph.functions[i];
        text_printf(out, "%sdef %s(", i ? "\n" : "", next->name);
        write_vars(&printer, notation->write_definition, next->body->params, next->param_count);
        write_result(next, out);
        text_puts(out, ":\n");
        write_block(&printer, next->body, 1);
    }
    call_graph_free(&graph);
}

void function_write(const Function *function, Text *out)
{
    function_write_as(function, &plain_notation, out);
}

/* A default that takes work to make is shown as in a stub file. */
static void write_default(const Function *default_value, Text *out)
{
    const Node *last = default_value->body->last;
    const Node *source = last->kind == NODE_RETURN ? last->inputs[0]->node : NULL;
    while (source && source->kind == NODE_CAST)
        source = source->inputs[0]->node;
    text_puts(out, " = ");
    if (source && source->kind == NODE_CONSTANT) {
        write_constant(source->constant, out);
    } else {
        text_puts(out, "...");
    }
}

void function_write_signature(const Function *function, Text *out)
{
    text_printf(out, "%s(", function->name);
    for (int i = 0; i < function->param_count; i++) {
        const Parameter *param = &function->params[i];
        if (i > 0) text_puts(out, ", ");
        if (param->keyword_only && (i == 0 || !param[-1].keyword_only)) text_puts(out, "*, ");
        text_printf(out, "%s: ", param->name);
        type_write(param->type, out);
        if (param->default_value) write_default(param->default_value, out);
    }
    write_result(function, out);
}
