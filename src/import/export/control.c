/* control.c: branches, loops and the like, whose operands are graphs. Each graph is lowered in place. */
#include "base/memory.h"
#include "import/export/importer.h"

static const json_t *input_at(const json_t *node, size_t position)
{
    return json_object_get(json_array_get(json_object_get(node, "inputs"), position), "arg");
}

/* The items of a list, or else the one value. */
static bool push_operands(Importer *im, const json_t *operand, Vars *vars)
{
    Var *var = lower_operand(im, operand);
    if (!var || var->type->kind != TYPE_LIST) return vars_push(&im->fn, vars, var);
    for (int i = 0; i < var->node->input_count; i++) {
        if (!vars_push(&im->fn, vars, var->node->inputs[i])) return false;
    }
    return true;
}

static bool push_inputs_from(Importer *im, const json_t *node, size_t first, Vars *vars)
{
    for (size_t i = first; input_at(node, i); i++) {
        if (!push_operands(im, input_at(node, i), vars)) return false;
    }
    return true;
}

static bool lower_body(Importer *im, const json_t *graph, const Vars *operands, Vars *results)
{
    const json_t *inputs = json_object_get(graph, "inputs"), *outputs = json_object_get(graph, "outputs");
    if (!graph || json_array_size(inputs) != (size_t)operands->count)
        return damaged(im, "a nested graph does not fit its operands");
    for (int i = 0; i < operands->count; i++) {
        if (!bind_operand(im, json_array_get(inputs, i), operands->items[i])) return false;
    }
    if (!note_uses(im, outputs) || !lower_nodes(im, graph)) return false;
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        if (!push_operands(im, json_array_get(outputs, i), results)) return false;
    }
    return true;
}

static const json_t *graph_of(const json_t *operand)
{
    return json_object_get(json_object_get(operand, "as_graph"), "graph");
}

static bool lower_nested(Importer *im, const json_t *operand, const Vars *operands, Vars *results)
{
    if (im->depth == MAX_GRAPH_DEPTH) return damaged(im, "its graphs are nested more than %d deep", MAX_GRAPH_DEPTH);
    GraphScope *outer = im->scope, inner = {0};
    Span span = im->fn.span;
    im->scope = &inner;
    im->depth++;
    bool ok = lower_body(im, graph_of(operand), operands, results);
    im->depth--;
    im->scope = outer;
    im->fn.span = span;
    return ok;
}

static bool bind_results(Importer *im, const json_t *node, const Vars *results)
{
    const json_t *outputs = json_object_get(node, "outputs");
    bool is_single = results->count == 1 && !json_object_get(json_array_get(outputs, 0), "as_tensors");
    return bind_outputs(im, node, is_single ? results->items[0] : emit_tuple(&im->fn, results->items, results->count));
}

static bool check_alike(Importer *im, const Vars *a, const Vars *b)
{
    bool alike = a->count == b->count;
    for (int i = 0; alike && i < a->count; i++)
        alike = type_equal(a->items[i]->type, b->items[i]->type);
    return alike || damaged(im, "the paths through a branch or loop give different types");
}

/* Goes on after an `if` or loop, whose exits give values like these. */
static bool leave_region(Importer *im, Node *region, const Vars *like, Vars *outputs)
{
    im->fn.block = region->parent;
    for (int i = 0; i < like->count; i++) {
        if (!vars_push(&im->fn, outputs, node_add_output(im->fn.function, region, like->items[i]->type, im->err)))
            return false;
    }
    return true;
}

static bool close_region(Importer *im, const json_t *node, Node *region, const Vars *like)
{
    Vars outputs = {0};
    return leave_region(im, region, like, &outputs) && bind_results(im, node, &outputs);
}

/* Of (predicate, true graph, false graph, operands). */
static bool lower_cond(Importer *im, const json_t *node)
{
    Lowering *fn = &im->fn;
    Vars operands = {0}, results[2] = {0};
    Var *truth = emit_truth(fn, lower_operand(im, input_at(node, 0)));
    Node *branch = truth && push_inputs_from(im, node, 3, &operands) ? emit_node(fn, NODE_IF, &truth, 1) : NULL;
    if (!branch) return false;
    for (int arm = 0; arm < 2; arm++) {
        fn->block = branch->blocks[arm];
        if (!lower_nested(im, input_at(node, 1 + arm), &operands, &results[arm]) ||
            !emit_terminator(fn, NODE_EXIT, branch, results[arm].items, results[arm].count))
            return false;
    }
    return check_alike(im, &results[0], &results[1]) && close_region(im, node, branch, &results[0]);
}

/* Enters a loop, and gives what it carries. */
static Node *open_loop(Importer *im, const Vars *initial, Vars *carried)
{
    Lowering *fn = &im->fn;
    Node *loop = emit_node(fn, NODE_LOOP, initial->items, initial->count);
    if (!loop) return NULL;
    fn->block = loop->blocks[0];
    for (int i = 0; i < initial->count; i++) {
        if (!vars_push(fn, carried, block_add_param(fn->function, fn->block, initial->items[i]->type, im->err)))
            return NULL;
    }
    return loop;
}

static bool leave_unless(Importer *im, Var *truth, Node *loop, const Vars *results)
{
    Lowering *fn = &im->fn;
    Join test;
    if (!join_open(fn, &test, NODE_IF, &truth, 1) || !join_exit(fn, &test, NULL)) return false;
    join_enter_else(fn, &test);
    return emit_terminator(fn, NODE_EXIT, loop, results->items, results->count) && join_close(fn, &test);
}

/* Those from `first` on. */
static bool push_all(Importer *im, Vars *vars, const Vars *others, int first)
{
    for (int i = first; i < others->count; i++) {
        if (!vars_push(&im->fn, vars, others->items[i])) return false;
    }
    return true;
}

/* Even a loop that takes no turn gives new tensors. */
static bool copy_tensors(Importer *im, Vars *vars)
{
    for (int i = 0; i < vars->count; i++) {
        if (vars->items[i]->type->kind != TYPE_TENSOR) continue;
        if (!(vars->items[i] = CALL(&im->fn, "Tensor.clone", vars->items[i]))) return false;
    }
    return true;
}

/* Of (test graph, body graph, carried values, other operands). */
static bool lower_while_loop(Importer *im, const json_t *node)
{
    Lowering *fn = &im->fn;
    Vars initial = {0}, carried = {0}, operands = {0}, test = {0}, next = {0};
    if (!push_operands(im, input_at(node, 2), &initial) || !copy_tensors(im, &initial)) return false;
    Node *loop = open_loop(im, &initial, &carried);
    if (!loop || !push_all(im, &operands, &carried, 0) || !push_inputs_from(im, node, 3, &operands) ||
        !lower_nested(im, input_at(node, 0), &operands, &test))
        return false;
    if (test.count != 1) return damaged(im, "the test of a loop does not give one value");
    return leave_unless(im, emit_truth(fn, test.items[0]), loop, &carried) &&
           lower_nested(im, input_at(node, 1), &operands, &next) && check_alike(im, &carried, &next) &&
           emit_terminator(fn, NODE_CONTINUE, loop, next.items, next.count) && close_region(im, node, loop, &carried);
}

/* A loop over the first dimension of some tensors. Its graph takes what is carried, a slice of each and the other
 * operands. It gives what is carried on, and then slices of the results. */
typedef struct {
    const json_t *graph;
    Vars initial, sliced, others;
    Vars gathered; /* A list of slices for each result. */
} Scan;

/* The loop carries its position before the scan's own values. */
static bool lower_scan_turn(Importer *im, const Scan *scan, Var *position, const Vars *carried, Vars *next)
{
    Lowering *fn = &im->fn;
    Vars operands = {0}, results = {0};
    int kept = scan->initial.count;
    if (!push_all(im, &operands, carried, 1)) return false;
    for (int i = 0; i < scan->sliced.count; i++) {
        Var *slice = CALL(fn, "Tensor.select", scan->sliced.items[i], emit_int(fn, 0), position);
        if (!vars_push(fn, &operands, slice)) return false;
    }
    if (!push_all(im, &operands, &scan->others, 0) || !lower_nested(im, scan->graph, &operands, &results)) return false;
    if (results.count != kept + scan->gathered.count) return damaged(im, "a nested graph does not fit its results");
    for (int i = 0; i < scan->gathered.count; i++) {
        if (!CALL(fn, "list.append", scan->gathered.items[i], results.items[kept + i])) return false;
    }
    results.count = kept;
    return vars_push(fn, next, emit_binary(fn, OPERATOR_ADD, position, emit_int(fn, 1))) &&
           push_all(im, next, &results, 0) && check_alike(im, carried, next);
}

static bool lower_scan_loop(Importer *im, const Scan *scan, Vars *results)
{
    Lowering *fn = &im->fn;
    Vars initial = {0}, carried = {0}, next = {0}, last = {0};
    Var *length = CALL(fn, "_scanned_length", emit_list(fn, scan->sliced.items, scan->sliced.count, NULL));
    if (!length || !vars_push(fn, &initial, emit_int(fn, 0)) || !push_all(im, &initial, &scan->initial, 0))
        return false;
    Node *loop = open_loop(im, &initial, &carried);
    Var *position = loop ? loop->blocks[0]->params[0] : NULL;
    return position && leave_unless(im, emit_binary(fn, OPERATOR_LESS, position, length), loop, &carried) &&
           lower_scan_turn(im, scan, position, &carried, &next) &&
           emit_terminator(fn, NODE_CONTINUE, loop, next.items, next.count) &&
           leave_region(im, loop, &carried, &last) && push_all(im, results, &last, 1);
}

/* Of (graph, ..., sliced tensors, other operands). */
static bool lower_over_slices(Importer *im, const json_t *node, size_t position, Vars initial)
{
    Lowering *fn = &im->fn;
    Scan scan = {.graph = input_at(node, 0), .initial = initial};
    if (!push_operands(im, input_at(node, position), &scan.sliced) ||
        !push_inputs_from(im, node, position + 1, &scan.others))
        return false;
    for (size_t i = initial.count; i < json_array_size(json_object_get(graph_of(scan.graph), "outputs")); i++) {
        if (!vars_push(fn, &scan.gathered, emit_list(fn, NULL, 0, NULL))) return false;
    }
    Vars results = {0};
    if (!lower_scan_loop(im, &scan, &results)) return false;
    for (int i = 0; i < scan.gathered.count; i++) {
        if (!vars_push(fn, &results, CALL(fn, "torch.stack", scan.gathered.items[i]))) return false;
    }
    return bind_results(im, node, &results);
}

/* Of (graph, carried values, sliced tensors, other operands). */
static bool lower_scan(Importer *im, const json_t *node)
{
    Vars initial = {0};
    return push_operands(im, input_at(node, 1), &initial) && lower_over_slices(im, node, 2, initial);
}

static bool lower_map(Importer *im, const json_t *node)
{
    return lower_over_slices(im, node, 1, (Vars){0});
}

/* Of (..., graph, operands one by one). */
static bool lower_wrapped(Importer *im, const json_t *node, size_t position)
{
    Vars operands = {0}, results = {0};
    return push_inputs_from(im, node, position + 1, &operands) &&
           lower_nested(im, input_at(node, position), &operands, &results) && bind_results(im, node, &results);
}

/* Of (enabled, graph, operands). */
static bool lower_grad_mode(Importer *im, const json_t *node)
{
    Var *previous = CALL(&im->fn, "prim.swap_grad_mode", lower_operand(im, input_at(node, 0)));
    return previous && lower_wrapped(im, node, 1) && CALL(&im->fn, "prim.swap_grad_mode", previous);
}

/* Of (device type, dtype, enabled, cache flag, graph, operands). Code often switches it off, as for rotary tables. */
static bool lower_autocast(Importer *im, const json_t *node)
{
    if (!json_is_false(json_object_get(input_at(node, 2), "as_bool")))
        return refuse(im, im->fn.span, "autocast is not supported; save the program after run_decompositions()");
    return lower_wrapped(im, node, 4);
}

bool lower_higher_order(Importer *im, const char *name, const json_t *node)
{
    static const struct {
        const char *name;
        bool (*lower)(Importer *im, const json_t *node);
    } operators[] = {
        {"cond", lower_cond},
        {"while_loop", lower_while_loop},
        {"scan", lower_scan},
        {"map_impl", lower_map},
        {"wrap_with_set_grad_enabled", lower_grad_mode},
        {"wrap_with_autocast", lower_autocast},
    };
    for (size_t i = 0; i < COUNT_OF(operators); i++) {
        if (names_equal(operators[i].name, name)) return operators[i].lower(im, node);
    }
    return refuse(im, im->fn.span, "the operator higher_order.%s is not supported", name);
}
