/* derivatives.c: torch.func.grad, jacrev and their kin. They call the function on tensors that record their history,
 * and leave the rest to the prelude, which works on flat lists of tensors. */
#include "frontend/lowering/transforms.h"

/* One call of the function that is being differentiated. */
typedef struct {
    Var *state;
    Var *inputs; /* The arguments that argnums names: one, or a tuple of them. */
    Var *output;
    Var *aux; /* NULL without has_aux. */
} Forward;

static const char *const differentiated = "an argument that is differentiated";

static Var *watch_argument(Lowering *fn, const Arguments *given, Arguments *args, const Var *number, Var *state)
{
    if (!constant_of(number) || number->type->kind != TYPE_INT)
        return refuse(fn, fn->span, "argnums must be a literal int, or a literal tuple of them");
    int count = 0;
    while (count < args->count && !args->items[count].keyword)
        count++;
    int64_t index = constant_of(number)->i;
    if (index < -count || index >= count)
        return refuse(fn, fn->span, "argnums is %lld, but there are %d positional arguments", (long long)index, count);
    if (index < 0) index += count;
    Var **value = &args->items[index].value;
    if (*value != given->items[index].value)
        return refuse(fn, fn->span, "argnums names argument %lld twice", (long long)index);
    *value = tree_call(fn, *value, NULL, differentiated, "_differentiable", (Var *[]){state, NULL});
    return *value;
}

static Var *watch_arguments(Lowering *fn, const Arguments *given, Arguments *args, const Var *argnums, Var *state)
{
    for (int i = 0; i < given->count; i++) {
        if (!arguments_push(fn, args, given->items[i])) return NULL;
    }
    if (!node_is_op(argnums->node, ID_TUPLE)) return watch_argument(fn, given, args, argnums, state);
    Vars inputs = {0};
    for (int i = 0; i < argnums->node->input_count; i++) {
        if (!vars_push(fn, &inputs, watch_argument(fn, given, args, argnums->node->inputs[i], state))) return NULL;
    }
    return emit_tuple(fn, inputs.items, inputs.count);
}

static bool split_aux(Lowering *fn, const Var *has_aux, Forward *forward)
{
    if (!constant_of(has_aux) || has_aux->type->kind != TYPE_BOOL)
        return refuse(fn, fn->span, "has_aux must be a literal True or False");
    if (!constant_of(has_aux)->i) return true;
    Var *pair = forward->output;
    if (pair->type->kind != TYPE_TUPLE || pair->type->count != 2)
        return refuse(fn, fn->span, "with has_aux the function must return a pair, not %s", spell(fn, pair->type));
    forward->output = emit_field(fn, pair, 0);
    forward->aux = emit_field(fn, pair, 1);
    return forward->output && forward->aux;
}

/* The function gets containers of its own, which it may change. */
static bool run_forward(Lowering *fn, const Callable *callable, const Arguments *given, Forward *forward)
{
    Var *argnums = callable->options[DERIVATIVE_ARGNUMS], *has_aux = callable->options[DERIVATIVE_HAS_AUX];
    if (!argnums) argnums = emit_int(fn, 0);
    *forward = (Forward){.state = call_operator(fn, "_differentiate_begin", NULL, 0)};
    Arguments args = {0};
    Var *inputs = argnums && forward->state ? watch_arguments(fn, given, &args, argnums, forward->state) : NULL;
    forward->inputs = tree_refill(fn, inputs, tree_flatten(fn, inputs, NULL));
    forward->output = forward->inputs ? callable->inner->apply(fn, callable->inner, &args) : NULL;
    return forward->output && (!has_aux || split_aux(fn, has_aux, forward));
}

static Var *handed_back(Lowering *fn, const Forward *forward, Var *tree)
{
    return tree_call(fn, tree, NULL, NULL, "_differentiate_result", (Var *[]){forward->state, NULL});
}

static Var *beside(Lowering *fn, const Forward *forward, Var *first, Var *extra)
{
    return first && extra ? emit_tuple(fn, VARS(first, handed_back(fn, forward, extra))) : first;
}

static Var *emit_gradients(Lowering *fn, const Callable *callable, const Arguments *args, Forward *forward)
{
    if (!run_forward(fn, callable, args, forward)) return NULL;
    if (forward->output->type->kind != TYPE_TENSOR)
        return refuse(fn, fn->span, "%s() needs a function that returns a tensor, not %s", callable->name,
                      spell(fn, forward->output->type));
    Var *inputs = tree_flatten(fn, forward->inputs, NULL);
    return tree_refill(fn, forward->inputs, CALL(fn, "_gradients", forward->output, inputs, forward->state));
}

Var *apply_grad(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Forward forward;
    Var *gradients = emit_gradients(fn, callable, args, &forward);
    return beside(fn, &forward, gradients, forward.aux);
}

Var *apply_grad_and_value(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Forward forward;
    Var *gradients = emit_gradients(fn, callable, args, &forward);
    if (!gradients) return NULL;
    Var *value = forward.aux ? emit_tuple(fn, VARS(forward.output, forward.aux)) : forward.output;
    return value ? beside(fn, &forward, gradients, value) : NULL;
}

static Var *jacobians_of_output(Lowering *fn, Var *output, Var *option, const void *data)
{
    (void)output, (void)option;
    Var *const *inputs_and_jacobians = data;
    return tree_refill(fn, inputs_and_jacobians[0], inputs_and_jacobians[1]);
}

Var *apply_jacobian(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Forward forward;
    if (!run_forward(fn, callable, args, &forward)) return NULL;
    Var *chunk_size = callable->options[DERIVATIVE_CHUNK_SIZE];
    Var *outputs = tree_flatten(fn, forward.output, "the result of a function that is differentiated");
    Var *inputs = outputs ? tree_flatten(fn, forward.inputs, NULL) : NULL;
    Var *flat = CALL(fn, "_jacobians", outputs, inputs, chunk_size ? chunk_size : emit_none(fn), forward.state);
    if (!flat) return NULL;
    TreeMap map = {jacobians_of_output, (Var *[]){forward.inputs, flat}, NULL};
    return beside(fn, &forward, tree_map(fn, forward.output, NULL, &map), forward.aux);
}

Var *apply_hessian(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Callable once = *callable, twice = *callable;
    once.apply = apply_jacobian;
    twice.inner = &once;
    return apply_jacobian(fn, &twice, args);
}

static Var *unpack_primals(Lowering *fn, const Arguments *args, Arguments *primals)
{
    if (args->count != 2 || args->items[0].value->type->kind != TYPE_TUPLE ||
        !type_equal(args->items[0].value->type, args->items[1].value->type))
        return refuse(fn, fn->span, "jvp() needs a function, a tuple of primals, and a tuple of tangents like it");
    Vars fields = {0}, numbers = {0};
    if (!vars_push_fields(fn, &fields, args->items[0].value)) return NULL;
    for (int i = 0; i < fields.count; i++) {
        if (!arguments_push(fn, primals, (Argument){.value = fields.items[i]})) return NULL;
        if (!vars_push(fn, &numbers, emit_int(fn, i))) return NULL;
    }
    return emit_tuple(fn, numbers.items, numbers.count);
}

Var *apply_jvp(Lowering *fn, const Callable *callable, const Arguments *args)
{
    Arguments primals = {0};
    Callable by_all = *callable;
    Forward forward;
    by_all.options[DERIVATIVE_ARGNUMS] = unpack_primals(fn, args, &primals);
    if (!by_all.options[DERIVATIVE_ARGNUMS] || !run_forward(fn, &by_all, &primals, &forward)) return NULL;
    Var *strict = callable->options[JVP_STRICT] ? callable->options[JVP_STRICT] : emit_bool(fn, false);
    Var *outputs = tree_flatten(fn, forward.output, "the result of a function that is differentiated");
    Var *inputs = outputs ? tree_flatten(fn, forward.inputs, NULL) : NULL;
    Var *tangents = inputs ? tree_flatten(fn, args->items[1].value, NULL) : NULL;
    Var *flat = CALL(fn, "_directional_derivatives", outputs, inputs, tangents, strict, forward.state);
    Var *slopes = tree_refill(fn, forward.output, flat);
    Var *values = slopes ? handed_back(fn, &forward, forward.output) : NULL;
    if (!values || !forward.aux) return values ? emit_tuple(fn, VARS(values, slopes)) : NULL;
    Var *aux = handed_back(fn, &forward, forward.aux);
    return aux ? emit_tuple(fn, VARS(values, slopes, aux)) : NULL;
}
