/* calls.c: the functions that only printed code calls: its casts, `ops.prim`, and the way to `torch.NAME`. */
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "import/aten/aten.h"
#include "import/torchscript/printed.h"

/* How far back a size that was made a tensor is looked for. */
enum { MAX_LOOK_BACK = 200 };

bool printed_value(Lowering *fn, const char *path, Var **result)
{
    const ModuleTree *tree = &saved_of(fn->compiler)->tree;
    const char *name = names_after(path, "CONSTANTS.");
    if (!name) return true;
    size_t index = name[0] == 'c' ? strtoull(name + 1, NULL, 10) : SIZE_MAX;
    if (index >= tree->constant_count) return refuse(fn, fn->span, "the archive has no constant %s", name);
    return (*result = emit_held(fn, &tree->constants[index]));
}

static bool check_count(Lowering *fn, const Ast *call, int count)
{
    return call->count == count || refuse(fn, call->span, "this takes %d argument%s", count, count == 1 ? "" : "s");
}

static Var *emit_type_test(Lowering *fn, Var *value, const Type *type)
{
    const Type *passing, *failing;
    if (!type_split(fn->arena, value->type, type, &passing, &failing, fn->err)) return NULL;
    if (!passing) return emit_bool(fn, false);
    if (failing && failing->kind == TYPE_NONE) return emit_not(fn, emit_is(fn, value, emit_none(fn)));
    Var *test = emit_primitive(fn, "prim.isinstance", type_simple(TYPE_BOOL), &value, 1);
    if (test) test->node->data = type;
    return test;
}

/* The rest of the program trusts its types, so the cast is checked after all. The test nearly always folds away. */
static Var *emit_checked_cast(Lowering *fn, Var *value, const Type *type)
{
    if (!value || !type) return NULL;
    if (type->kind == TYPE_TENSOR && tensor_object_in(value->type)) return value;
    if (type_is_subtype(value->type, type)) return emit_cast(fn, value, type);
    Var *fits = emit_type_test(fn, value, type);
    Join join;
    if (!join_open(fn, &join, NODE_IF, &fits, 1) || !join_exit(fn, &join, NULL)) return NULL;
    join_enter_else(fn, &join);
    const char *message = names_format(fn->arena, fn->err, "this value is not %s", spell(fn, type));
    if (!emit_raise(fn, "TypeError", emit_string(fn, message)) || !join_close(fn, &join)) return NULL;
    return emit_cast(fn, value, type);
}

static Var *lower_unchecked_cast(Lowering *fn, const Ast *call)
{
    const Type *type = check_count(fn, call, 2) ? annotation_type(fn->compiler, &fn->view, call->items[0]) : NULL;
    return type ? emit_checked_cast(fn, lower_expression(fn, call->items[1], type), type) : NULL;
}

static Var *lower_uninitialized(Lowering *fn, const Ast *call)
{
    if (!check_count(fn, call, 1)) return NULL;
    return emit_placeholder(fn, annotation_type(fn->compiler, &fn->view, call->items[0]));
}

/* A future is its result: see lower_forked. */
static Var *lower_only_argument(Lowering *fn, const Ast *call)
{
    return check_count(fn, call, 1) ? lower_expression(fn, call->items[0], NULL) : NULL;
}

static Var *lower_unwrap(Lowering *fn, const Ast *call)
{
    Var *value = lower_only_argument(fn, call);
    const Type *none, *present;
    if (!value || !type_split(fn->arena, value->type, type_simple(TYPE_NONE), &none, &present, fn->err)) return NULL;
    return present ? emit_checked_cast(fn, value, present) : refuse(fn, call->span, "this value is None");
}

/* The number that a tensor was just made of, if nothing can have written to it since; else NULL. */
static Var *number_within(const Lowering *fn, const Var *tensor)
{
    const Node *maker = tensor->node, *node = fn->block->last;
    if (!node_is_op(maker, ID_NUMBER_TENSOR) || maker->inputs[0]->type->kind != TYPE_INT) return NULL;
    for (int steps = 0; node && node->block_count == 0 && steps < MAX_LOOK_BACK; node = node->prev, steps++) {
        if (node == maker) return maker->inputs[0];
        for (int i = 0; i < node->input_count; i++) {
            if (node->inputs[i] == tensor) return NULL;
        }
    }
    return NULL;
}

static bool is_one_string(const Arguments *args)
{
    return args->count == 1 && args->items[0].value->type->kind == TYPE_STR;
}

/* Traces make each size a tensor, and then an int again. */
static Var *lower_int(Lowering *fn, const Ast *call)
{
    Arguments args = {0};
    if (!lower_arguments(fn, call, &args)) return NULL;
    Var *number = args.count == 1 ? number_within(fn, args.items[0].value) : NULL;
    return number ? number : invoke_operator(fn, is_one_string(&args) ? "prim.script_int" : "builtins.int", &args);
}

static Var *lower_float(Lowering *fn, const Ast *call)
{
    Arguments args = {0};
    if (!lower_arguments(fn, call, &args)) return NULL;
    return invoke_operator(fn, is_one_string(&args) ? "prim.script_float" : "builtins.float", &args);
}

/* Whichever device saving or tracing froze into the text, it means the one that the model runs on. */
static Var *lower_device(Lowering *fn, const Ast *call)
{
    if (call->count == 1 && call->items[0]->kind == AST_STRING) return call_operator(fn, "prim.run_device", NULL, 0);
    Arguments args = {0};
    return lower_arguments(fn, call, &args) ? aten_call(fn, "device", &args) : NULL;
}

static Var *lower_misplaced_raise(Lowering *fn, const Ast *call)
{
    return refuse(fn, call->span, "RaiseException() must be a statement of its own");
}

typedef Var *(*Special)(Lowering *fn, const Ast *call);

static Special find_special(const char *path)
{
    static const struct {
        const char *path;
        Special lower;
    } specials[] = {
        {"printed.unchecked_cast", lower_unchecked_cast},
        {"printed.uninitialized", lower_uninitialized},
        {"printed.fork", lower_only_argument},
        {"builtins.int", lower_int},
        {"builtins.float", lower_float},
        {"aten.wait", lower_only_argument},
        {"aten.device", lower_device},
        {"aten._unwrap_optional", lower_unwrap},
        {"ops.prim.unchecked_unwrap_optional", lower_unwrap},
        {"ops.prim.awaitable_wait", lower_only_argument},
        {"ops.prim.awaitable_nowait", lower_only_argument},
        {"ops.prim.RaiseException", lower_misplaced_raise},
    };
    for (size_t i = 0; i < COUNT_OF(specials); i++) {
        if (names_equal(specials[i].path, path)) return specials[i].lower;
    }
    return NULL;
}

/* The name in the ATen table, or NULL if the path is no operator. */
static bool find_aten_name(Lowering *fn, const char *path, const char **name)
{
    static const char *const prefixes[][2] = {
        {"aten.autograd.", ""},  {"aten.", ""}, {"ops.aten.", ""}, {"builtins.print", "prim::Print"},
        {"builtins.str", "str"},
    };
    *name = NULL;
    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        const char *rest = names_after(path, prefixes[i][0]);
        if (rest) return (*name = names_format(fn->arena, fn->err, "%s%s", prefixes[i][1], rest));
    }
    const char *space = names_after(path, "ops.");
    if (!space) return true;
    int length = (int)strcspn(space, ".");
    return (*name =
                names_format(fn->arena, fn->err, "%.*s::%s", length, space, space + length + (space[length] == '.')));
}

bool printed_call_exists(Lowering *fn, const char *path)
{
    const char *name;
    return find_special(path) || (find_aten_name(fn, path, &name) && (!name || aten_is_known(fn, name)));
}

static const char *spell_operator(Lowering *fn, const char *path)
{
    const char *in_torch = names_after(path, "aten.");
    const char *spelling = in_torch ? names_format(fn->arena, fn->err, "torch.%s", in_torch) : NULL;
    return spelling ? spelling : path;
}

bool lower_printed_call(Lowering *fn, const char *path, const Ast *call, Var **result)
{
    *result = NULL;
    Special special = find_special(path);
    if (special) return (*result = special(fn, call));
    const char *name;
    if (!find_aten_name(fn, path, &name)) return false;
    if (!name) return true;
    if (!aten_is_known(fn, name))
        return refuse(fn, call->value->span, "the operator %s is not supported", spell_operator(fn, path));
    Arguments args = {0};
    if (!lower_arguments(fn, call, &args) || !printed_unwrap_number(fn, name, &args)) return false;
    return (*result = aten_call_with_objects(fn, name, spell_operator(fn, path), &args));
}
