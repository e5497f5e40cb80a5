/* An operator on tensors and shared values just runs, on the recorder. One on a number that is a wire is done here. */
#include "batch/rules/primitive.h"
#include "fuse/circuit/tracer.h"
#include "runtime/fused.h"

enum { MAX_ARGS = POINTWISE_MAX_INPUTS };

static bool give_number(ValueKind kind, Wire wire, Term *result)
{
    *result = (Term){{.kind = kind}, wire};
    return true;
}

/* Zero has no negative power. */
static void require_a_power(CircuitBuilder *builder, Wire base, Wire exponent)
{
    Wire is_zero = wire_binary(builder, POINTWISE_eq, DTYPE_FLOAT64, base, WIRE_FALSE);
    Wire is_negative = wire_binary(builder, POINTWISE_lt, DTYPE_FLOAT64, exponent, WIRE_FALSE);
    builder_require(builder, wire_not(builder, wire_and(builder, is_zero, is_negative)));
}

static ValueKind kind_of_type(const Type *type)
{
    if (type->kind == TYPE_BOOL) return VALUE_BOOL;
    if (type->kind == TYPE_INT) return VALUE_INT;
    return type->kind == TYPE_FLOAT ? VALUE_FLOAT : VALUE_NONE;
}

/* A builtin without a gate is called for each example. */
static bool trace_arithmetic(Tracer *tracer, const Node *node, const Term *args, Term *result)
{
    if (!node->op->gate) return false;
    int op = node->op->gate - AS_GATE(0);
    ValueKind declared = kind_of_type(node->outputs[0]->type);
    ValueKind kind = declared == VALUE_FLOAT ? VALUE_FLOAT : VALUE_INT;
    Wire wires[2] = {0};
    for (int i = 0; i < node->input_count; i++) {
        if (args[i].value.kind == VALUE_BOOL) return false;
        if (args[i].value.kind == VALUE_FLOAT) kind = VALUE_FLOAT;
        wires[i] = tracer_number(tracer, args[i]);
    }
    DType dtype = number_dtype(kind);
    if (op == GATE_POWER) require_a_power(&tracer->builder, wires[0], wires[1]);
    Wire wire = wire_formula(&tracer->builder, op, dtype, wires, node->input_count);
    if (declared == VALUE_BOOL) return give_number(VALUE_BOOL, wire, result);
    if (op == POINTWISE_lt || op == POINTWISE_gt) { /* min and max give the operand that wins. */
        Wire then = wire_cast(&tracer->builder, wires[0], dtype);
        wire = wire_select(&tracer->builder, dtype, wire, then, wire_cast(&tracer->builder, wires[1], dtype));
    }
    return give_number(kind, wire, result);
}

typedef struct {
    const Node *node;
    ValueKind kinds[2];
} HostCall;

/* A builtin on numbers needs nothing from its context. */
static void call_builtin(const void *data, void *out, const void *const in[3], bool *sound, int count)
{
    const HostCall *host = data;
    const Node *node = host->node;
    const int64_t *first = in[0], *second = in[1];
    const double *when = in[2];
    Value args[2] = {{.kind = host->kinds[0]}, {.kind = host->kinds[1]}}, result;
    Context ctx = {.example = ALL_EXAMPLES};
    Call call = {&ctx, node->op, node->outputs[0]->type, node->data, args, node->input_count, .ragged = false};
    Error ignored;
    for (int i = 0; i < count; i++) {
        args[0].i = first[i];
        args[1].i = second[i];
        result.i = 0;
        if (when[i] != 0 && !node->op->builtin(&call, &result, &ignored)) sound[i] = false;
        ((int64_t *)out)[i] = result.i;
    }
    arena_free(&ctx.scratch);
}

static bool trace_builtin(Tracer *tracer, const Node *node, const Term *args, Term *result)
{
    CircuitBuilder *builder = &tracer->builder;
    if (node->input_count > 2 || (node->op->flags & (OP_STRUCTURAL | OP_ALIASES))) return false;
    for (int i = 0; i < node->input_count; i++) {
        if (!value_is_number(args[i].value)) return false;
    }
    if (node->op->id == ID_NOT) return give_number(VALUE_BOOL, wire_not(builder, args->wire), result);
    if (trace_arithmetic(tracer, node, args, result)) return true;

    ValueKind kind = kind_of_type(node->outputs[0]->type);
    HostCall *host = builder_allocate(builder, 1, sizeof *host);
    if (kind == VALUE_NONE || !host) return false;
    Gate gate = {GATE_HOST, number_dtype(kind), 3, {[2] = builder->when}, .host = {call_builtin, host}};
    host->node = node;
    for (int i = 0; i < node->input_count; i++) {
        host->kinds[i] = args[i].value.kind;
        gate.inputs[i] = wire_cast(builder, tracer_number(tracer, args[i]), number_dtype(host->kinds[i]));
    }
    return give_number(kind, wire_gate(builder, gate), result);
}

static bool trace_reading(Tracer *tracer, const Node *node, const Tensor *tensor, Term *result)
{
    CircuitBuilder *builder = &tracer->builder;
    Layout layout;
    tensor_layout(tensor, 0, &layout);
    Wire wire;
    if (tensor->negated) return false;
    Recorder *recorder = tracer_recorder(tracer, tensor->device);
    if (layout_numel(&layout) != 1 || !recorder_read(recorder, tensor_data(tensor, 0), tensor->dtype, &wire))
        return false;
    bool is_float = dtype_is_float(tensor->dtype);
    ValueKind kind = kind_of_type(node->outputs[0]->type);
    if (kind == VALUE_NONE) kind = is_float ? VALUE_FLOAT : tensor->dtype == DTYPE_BOOL ? VALUE_BOOL : VALUE_INT;
    if (kind == VALUE_BOOL) return give_number(kind, wire_nonzero(builder, wire), result);
    if (kind == VALUE_INT && is_float) {
        Wire magnitude = wire_formula(builder, POINTWISE_abs, DTYPE_FLOAT64, &wire, 1);
        Wire limit = wire_real(builder, DTYPE_FLOAT64, 0x1p63);
        builder_require(builder, wire_binary(builder, POINTWISE_lt, DTYPE_FLOAT64, magnitude, limit));
    }
    return give_number(kind, wire_cast(builder, wire, number_dtype(kind)), result);
}

/* An element-wise operator takes a varying number as the tensor that its lanes remember. The one thing that it asks of
 * the lanes themselves is whether an integer exponent is negative, so -1 has that refused. */
static bool disguise_number(Tracer *tracer, Term term, Value *value)
{
    DType dtype = number_dtype(term.value.kind);
    Wire wire = wire_cast(&tracer->builder, term.wire, dtype);
    Tensor *tensor = tracer_tensor(tracer, DEVICE_CPU, dtype, &(Layout){0}, &wire);
    if (tensor) tensor->uncommitted = true;
    Error ignored;
    Lanes *lanes = tensor ? lanes_new(tracer->ctx.active, &ignored) : NULL;
    if (!lanes) return false;
    lanes->number_kind = term.value.kind;
    lanes->values[0] = (Value){term.value.kind, .i = -1};
    *value = (Value){.kind = VALUE_LANES, .lanes = lanes};
    lanes_keep_tensor(&tracer->ctx, *value, tensor);
    return tracer_own(tracer, *value);
}

/* An operator that fails ends the tracer's one example, so the next path gets another. */
static bool revive(Context *ctx, const Context *outer)
{
    Error ignored;
    if (ctx->active) return true;
    context_end(ctx);
    ctx->slots = value_retain(outer->slots);
    return context_begin(ctx, &(int64_t){0}, 1, &ignored);
}

bool trace_operator(Tracer *tracer, const Node *node, const Term *args, Term *result)
{
    Context *ctx = &tracer->ctx;
    const Op *op = node->op;
    if ((op->flags & (OP_WRITES | OP_VARIES | OP_SHOWS_STORAGE)) || node->input_count > MAX_ARGS) return false;
    if (!revive(ctx, tracer->outer)) return false;
    tracer->operators++;
    if (op->flags & OP_READS_NUMBER) return trace_reading(tracer, node, args->value.tensor, result);
    Value values[MAX_ARGS];
    for (int i = 0; i < node->input_count; i++) {
        values[i] = args[i].value;
        if (args[i].wire == NO_WIRE) continue;
        if (op->builtin) return trace_builtin(tracer, node, args, result);
        if (!op_is_elementwise(op) || !disguise_number(tracer, args[i], &values[i])) return false;
    }
    Error ignored;
    result->wire = NO_WIRE;
    if (!op_apply(ctx, op, node->outputs[0]->type, node->data, values, node->input_count, &result->value, &ignored))
        return false;
    bool is_plain = ctx->active && !ctx->has_nested && !value_varies(result->value);
    return tracer_own(tracer, result->value) && is_plain;
}
