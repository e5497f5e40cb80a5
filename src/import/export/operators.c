/* operators.c: a node that calls an operator of ATen, or one of Python's on sizes. */
#include "base/memory.h"
#include "import/aten/aten.h"
#include "import/export/importer.h"

enum { ARGUMENT_POSITIONAL = 1 };

static bool lower_inputs(Importer *im, const json_t *node, Arguments *args)
{
    const json_t *inputs = json_object_get(node, "inputs");
    bool has_keywords = false;
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        has_keywords |= json_integer_value(json_object_get(input, "kind")) != ARGUMENT_POSITIONAL;
        Argument argument = {.keyword = has_keywords ? text_at(input, "name") : NULL,
                             .value = lower_operand(im, json_object_get(input, "arg"))};
        if (names_equal(argument.keyword, "from")) argument.keyword = "from_";
        if (!arguments_push(&im->fn, args, argument)) return false;
    }
    return true;
}

static const json_t *input_named(const json_t *node, const char *name, const char *kind)
{
    const json_t *inputs = json_object_get(node, "inputs");
    for (size_t i = 0; i < json_array_size(inputs); i++) {
        const json_t *input = json_array_get(inputs, i);
        if (names_equal(text_at(input, "name"), name)) return json_object_get(json_object_get(input, "arg"), kind);
    }
    return NULL;
}

/* Whether its literal arguments make an operator do what it would not after eval(). */
static bool trains(const json_t *node)
{
    if (json_is_true(input_named(node, "training", "as_bool"))) return input_named(node, "running_mean", "as_tensor");
    if (json_number_value(input_named(node, "dropout_p", "as_float")) > 0) return true;
    const json_t *rate = input_named(node, "p", "as_float");
    if (!rate) rate = input_named(node, "dropout", "as_float");
    return json_is_true(input_named(node, "train", "as_bool")) && json_number_value(rate) > 0;
}

static bool uses_only_first_output(const Importer *im, const json_t *node)
{
    const json_t *outputs = json_object_get(node, "outputs");
    for (size_t i = 1; i < json_array_size(outputs); i++) {
        const char *name = operand_name(json_array_get(outputs, i));
        if (!name || names_find(&im->scope->used, name)) return false;
    }
    return json_array_size(outputs) > 1;
}

/* A graph may have a number where the schema has a Tensor. The table has rows for that only on the right. */
static bool starts_with_number(const char *overload, const Arguments *args)
{
    bool takes_tensors = names_equal(overload, ".Tensor") || names_equal(overload, ".Tensor_mode");
    return takes_tensors && args->count > 1 && type_is_plain_number(args->items[0].value->type);
}

static int64_t example_of(const json_t *size)
{
    const json_t *hint = json_object_get(json_object_get(size, "as_expr"), "hint");
    return json_integer_value(json_object_get(hint ? hint : size, "as_int"));
}

Var *with_exported_order(Importer *im, const json_t *meta, Var *tensor)
{
    const json_t *strides = json_object_get(meta, "strides");
    size_t rank = json_array_size(strides);
    if (!tensor || rank > MAX_RANK) return tensor;
    Var *places[MAX_RANK], *order[MAX_RANK];
    bool is_plain = true;
    for (size_t d = 0; d < rank; d++) {
        int64_t stride = example_of(json_array_get(strides, d));
        size_t place = 0;
        for (size_t other = 0; other < rank; other++) {
            int64_t others = example_of(json_array_get(strides, other));
            place += others > stride || (others == stride && other < d);
        }
        is_plain &= place == d;
        places[d] = emit_int(&im->fn, (int64_t)place);
        order[place] = emit_int(&im->fn, (int64_t)d);
    }
    if (is_plain) return tensor;
    Lowering *fn = &im->fn;
    Var *stored = CALL(fn, "Tensor.contiguous", CALL(fn, "Tensor.permute", tensor, emit_tuple(fn, order, (int)rank)));
    return stored ? CALL(fn, "Tensor.permute", stored, emit_tuple(fn, places, (int)rank)) : NULL;
}

/* Whether it makes new tensors whose strides depend on the kernel that PyTorch chose, as for channels last. */
static bool has_strides_of_kernel(const char *target)
{
    static const char *const parts[] = {"attention", "conv",  "pool", "pad",  "shuffle", "group_norm", ".cat",
                                        "concat",    "stack", "stft", "addr", "kron",    "solve"};
    if (strstr(target, "_.") || strstr(target, ".out")) return false;
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (strstr(target, parts[i])) return true;
    }
    return false;
}

/* Export drops a contiguous() that those strides make needless, and the views that follow rely on them. */
static bool restore_orders(Importer *im, const json_t *node)
{
    if (!has_strides_of_kernel(text_at(node, "target"))) return true;
    const json_t *outputs = json_object_get(node, "outputs");
    const json_t *described = json_object_get(im->scope->graph, "tensor_values");
    for (size_t i = 0; i < json_array_size(outputs); i++) {
        const char *output =
            json_text(json_object_get(json_object_get(json_array_get(outputs, i), "as_tensor"), "name"));
        Var *tensor = output && names_find(&im->scope->used, output) ? names_find(&im->scope->values, output) : NULL;
        if (tensor && !bind_value(im, output, with_exported_order(im, json_object_get(described, output), tensor)))
            return false;
    }
    return true;
}

/* Of "aten.add.Tensor". As in an archive, the types of the arguments choose among the rows of that name. */
static bool lower_aten(Importer *im, const char *target, const json_t *node, const Arguments *args)
{
    Lowering *fn = &im->fn;
    int space = (int)strcspn(target, ".");
    const char *rest = target + space + (target[space] == '.'), *overload = strchrnul(rest, '.');
    const char *name = names_after(target, "aten.") ? arena_string(im->arena, rest, overload - rest, im->err)
                                                    : names_format(im->arena, im->err, "%.*s::%.*s", space, target,
                                                                   (int)(overload - rest), rest);
    const char *lighter = name ? names_format(im->arena, im->err, "first::%s", name) : NULL;
    const char *own = lighter ? names_format(im->arena, im->err, "export::%s", name) : NULL;
    if (!own) return false;
    if (aten_exists(fn, own)) name = own;
    if (aten_exists(fn, lighter) && uses_only_first_output(im, node)) {
        return bind_operand(im, json_array_get(json_object_get(node, "outputs"), 0), aten_call(fn, lighter, args)) &&
               restore_orders(im, node);
    }
    if (!aten_is_known(fn, name)) return refuse(fn, fn->span, "the operator %s is not supported", target);
    const char *plain = starts_with_number(overload, args) ? names_format(im->arena, im->err, "torch.%s", name) : NULL;
    Var *result = plain ? invoke_operator(fn, plain, args) : aten_call_with_objects(fn, name, target, args);
    if (bind_outputs(im, node, result)) return restore_orders(im, node);
    if (!fn->compiler->is_broken)
        error_prefix(im->err, "the operator %s is not supported with these arguments", target);
    return false;
}

bool lower_operator(Importer *im, const json_t *node)
{
    const char *target = text_at(node, "target"), *registered = names_after(target, "torch.ops.");
    Arguments args = {0};
    if (!lower_inputs(im, node, &args)) return false;
    im->exported->tree.always_trains |= trains(node);
    if (registered) return lower_aten(im, registered, node, &args);
    Vars operands = {0};
    for (int i = 0; i < args.count; i++) {
        if (!vars_push(&im->fn, &operands, args.items[i].value)) return false;
    }
    return bind_outputs(im, node, emit_number_operator(im, target, &operands));
}
