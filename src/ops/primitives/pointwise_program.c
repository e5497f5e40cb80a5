/* From element-wise steps and their arguments to a program: PyTorch's promotion, checks, broadcasting and strides. */
#include "base/memory.h"
#include "batch/rules/copy.h"
#include "ops/complex/complex.h"
#include "ops/primitives/pointwise.h"

static const struct {
    const char *name;
    int arity;
    PointwiseRule rule;
} formulas[] = {
#define POINTWISE(name, arity, rule, real, integer) {#name, arity, RULE_##rule},
#include "runtime/backend/pointwise.def"
};

const char *pointwise_name(PointwiseOp op)
{
    return formulas[op].name;
}

int pointwise_arity(PointwiseOp op)
{
    return formulas[op].arity;
}

PointwiseRule pointwise_rule_of(PointwiseOp op)
{
    return formulas[op].rule;
}

Term term_of(Value value, int example)
{
    value = value_for(value, example);
    Term term = {.standing = STANDING_NUMBER, .step = -1, .input = -1};
    term.dtype = value.kind == VALUE_FLOAT ? DTYPE_FLOAT32 : value.kind == VALUE_BOOL ? DTYPE_BOOL : DTYPE_INT64;
    if (value.kind == VALUE_COMPLEX) term.dtype = DTYPE_COMPLEX64;
    if (value.kind == VALUE_TENSOR) {
        term.dtype = value.tensor->dtype;
        term.standing = value.tensor->rank > 0 ? STANDING_TENSOR : STANDING_ZERO_DIM;
    }
    return term;
}

DType promoted_dtype(const Term *a, const Term *b)
{
    if (a->standing == b->standing) return dtype_promote(a->dtype, b->dtype);
    const Term *greater = a->standing > b->standing ? a : b, *lesser = greater == a ? b : a;
    return dtype_promote_weakly(greater->dtype, lesser->dtype);
}

DType formula_dtype(PointwiseOp op, const Term *first, const Term *last)
{
    DType dtype = promoted_dtype(first, last);
    if (formulas[op].rule == RULE_TO_FLOAT && dtype_category(dtype) < CATEGORY_FLOAT) return DTYPE_FLOAT32;
    return op == POINTWISE_square && dtype == DTYPE_BOOL ? DTYPE_INT64 : dtype;
}

static int emit(Builder *builder, PointwiseStep step)
{
    builder->program.steps[builder->program.count] = step;
    return builder->program.count++;
}

static int emit_cast(Builder *builder, int step, DType dtype)
{
    if (builder->program.steps[step].dtype == dtype) return step;
    return emit(builder, (PointwiseStep){.op = POINTWISE_CAST, .dtype = dtype, .inputs = {step}});
}

static bool is_half(DType dtype)
{
    return dtype == DTYPE_FLOAT16 || dtype == DTYPE_BFLOAT16;
}

/* The program step that holds a term in `dtype`. */
static int emit_term(Builder *builder, int index, DType dtype)
{
    Term *term = &builder->terms[index];
    if (term->step < 0 && term->input < 0)
        return emit_cast(builder, emit(builder, pointwise_constant(builder->call->args[index], dtype_of_parts(dtype))),
                         dtype);
    if (term->step < 0) {
        DType stored = builder->inputs[term->input]->dtype;
        term->step = emit(builder, (PointwiseStep){.op = POINTWISE_LOAD, .dtype = stored, .inputs = {term->input + 1}});
    }
    return emit_cast(builder, term->step, dtype);
}

/* Works out each step's layout, as if it ran alone. Only errors and unusual strides need this. */
static bool follow_steps(const Builder *builder, const Layout *inputs, Layout *last, Error *err)
{
    Layout results[FUSED_MAX_STEPS], operands[3] = {0};
    for (int index = 0; index < builder->step_count; index++) {
        const FusedStep *step = &builder->steps[index];
        int arity = formulas[step->op].arity;
        Layout *result = index + 1 < builder->step_count ? &results[index] : last;
        result->rank = 0;
        for (int i = 0; i < arity; i++) {
            int source = step->inputs[i], input = builder->terms[source].input;
            operands[i].rank = 0;
            operands[i].offset = 0;
            if (input >= 0) layout_copy(&operands[i], &inputs[input]);
            if (source >= FUSED_MAX_ARGS) layout_copy(&operands[i], &results[source - FUSED_MAX_ARGS]);
            if (!layout_broadcast(result, &operands[i], err)) return step_failed(step, err);
        }
        if (step->op == POINTWISE__assigned) {
            layout_copy(result, &operands[0]);
            if (!check_assigned_sizes(result, &operands[1], err)) return step_failed(step, err);
            continue;
        }
        bool usual = true;
        for (int i = 0; i < arity; i++) {
            usual &= layout_is_row_major(&operands[i]);
            layout_expand(&operands[i], result, err);
        }
        if (usual) {
            layout_make_contiguous(result);
        } else {
            layout_order_like(result, (const Layout *[]){&operands[0], &operands[1], &operands[2]}, arity);
        }
    }
    return true;
}

static bool shapes_rule(const Job *job, Plan *plan, Error *err)
{
    return follow_steps(job->data, plan->in, &plan->results[0], err);
}

/* Before `step` is refused: an example whose shapes clash in an earlier step must get that error instead. */
static bool earlier_shapes_fit(Builder *builder, const FusedStep *step, Error *err)
{
    if (builder->is_tentative) return false;
    int step_count = builder->step_count;
    builder->step_count = (int)(step - builder->steps);
    Job check = {
        builder->call, shapes_rule, NULL, builder, .input_count = builder->input_count, .inputs = builder->inputs};
    bool fit = job_run(&check, NULL, err);
    builder->step_count = step_count;
    return fit;
}

/* Keeps the step's error, unless there is an earlier one. */
static bool refuse_step(Builder *builder, const FusedStep *step, Error *err)
{
    Error earlier;
    if (!builder->is_tentative && !earlier_shapes_fit(builder, step, &earlier)) *err = earlier;
    return false;
}

/* Fails the examples for which this operand of the step is a negative number. */
static bool refuse_negative(Builder *builder, const FusedStep *step, int operand, const char *message, Error *err)
{
    if (builder->terms[step->inputs[operand]].standing != STANDING_NUMBER) return true;
    Call *call = builder->call;
    const Cohort *active = call->ctx->active;
    for (int lane = 0; lane < active->count; lane++) {
        if (call_int(call, step->inputs[operand], active->examples[lane]) >= 0) continue;
        if (!call->groups && !earlier_shapes_fit(builder, step, err)) return false;
        step_error(step, err, "%s", message);
        if (!call_fail(call, active->examples[lane], err)) return false;
    }
    return !call->groups;
}

static bool check_numbers(Builder *builder, const FusedStep *step, PointwiseOp formula, DType dtype, Error *err)
{
    static const char power[] = "an integer tensor cannot be raised to a negative integer power";
    static const char order[] = "a uint64 tensor cannot be compared with a negative number";
    if (step->op == POINTWISE_pow && dtype_category(dtype) < CATEGORY_FLOAT)
        return refuse_negative(builder, step, 1, power, err);
    return formula == step->op ||
           (refuse_negative(builder, step, 0, order, err) && refuse_negative(builder, step, 1, order, err));
}

/* Formulas take a uint64's bits for an int64's. Gives the one that is right for them, or POINTWISE_FORMULAS. */
static PointwiseOp formula_for_uint64(PointwiseOp op)
{
    switch (op) {
    case POINTWISE_lt:
        return POINTWISE__unsigned_lt;
    case POINTWISE_le:
        return POINTWISE__unsigned_le;
    case POINTWISE_gt:
        return POINTWISE__unsigned_gt;
    case POINTWISE_ge:
        return POINTWISE__unsigned_ge;
    case POINTWISE_add:
    case POINTWISE_sub:
    case POINTWISE_mul:
    case POINTWISE_square:
    case POINTWISE_eq:
    case POINTWISE_ne:
    case POINTWISE_bitwise_and:
    case POINTWISE_bitwise_or:
    case POINTWISE_bitwise_xor:
    case POINTWISE__where:
        return op;
    default:
        return POINTWISE_FORMULAS;
    }
}

bool check_promotion(const Term *a, const Term *b, Error *err)
{
    return a->standing != b->standing || dtype_check_promotion(a->dtype, b->dtype, err);
}

static bool check_dtypes(const Builder *builder, const FusedStep *step, DType dtype, Error *err)
{
    const char *name = formulas[step->op].name;
    PointwiseRule rule = formulas[step->op].rule;
    const Term *first = &builder->terms[step->inputs[0]];
    const Term *last = &builder->terms[step->inputs[formulas[step->op].arity - 1]];
    if (step->op == POINTWISE_sub && (first->dtype == DTYPE_BOOL || last->dtype == DTYPE_BOOL))
        return step_error(step, err, "bools cannot be subtracted; use ~ to invert a mask, or ^ to compare two");
    bool refuses_bool = rule == RULE_NUMERIC || rule == RULE_DIVISION;
    if ((refuses_bool && dtype == DTYPE_BOOL) || (rule == RULE_INTEGRAL && dtype_is_float(dtype)))
        return step_error(step, err, "%s is not defined for %s tensors", name, dtype_name(dtype));
    if (rule == RULE_SELECT && first->dtype != DTYPE_BOOL && first->dtype != DTYPE_UINT8)
        return step_error(step, err, "a condition or mask must be bool, but is %s", dtype_name(first->dtype));
    const Term *promoted = &builder->terms[step->inputs[rule == RULE_SELECT]];
    const Term *lead = promoted->standing > last->standing ? promoted : last;
    if (dtype_is_complex(dtype))
        return complex_check_step(step, promoted->standing == last->standing ? dtype : lead->dtype, err);
    if (!dtype_is_wide_unsigned(promoted->dtype) && !dtype_is_wide_unsigned(last->dtype)) return true;
    bool has_formula = formula_for_uint64(step->op) != POINTWISE_FORMULAS;
    if (check_promotion(promoted, last, err) && (has_formula || dtype_check_ordered(dtype, name, err))) return true;
    return step_failed(step, err);
}

static bool emit_assignment(Builder *builder, int index, Error *err)
{
    const FusedStep *step = &builder->steps[index];
    Term result = builder->terms[step->inputs[0]];
    if (!check_assigned_dtype(result.dtype, builder->terms[step->inputs[1]].dtype, err)) {
        step_failed(step, err);
        return refuse_step(builder, step, err);
    }
    result.input = -1;
    result.step = emit_term(builder, step->inputs[1], result.dtype);
    if (index + 1 == builder->step_count && result.step + 1 != builder->program.count)
        result.step =
            emit(builder, (PointwiseStep){.op = POINTWISE_CAST, .dtype = result.dtype, .inputs = {result.step}});
    builder->terms[FUSED_MAX_ARGS + index] = result;
    builder->assigns = true;
    return true;
}

static bool may_divide_by_zero(const PointwiseProgram *program, const PointwiseStep *formula)
{
    if (formulas[formula->op].rule != RULE_DIVISION || dtype_is_float(formula->dtype)) return false;
    const PointwiseStep *divisor = &program->steps[formula->inputs[1]];
    return divisor->op != POINTWISE_CONSTANT || divisor->integer == 0;
}

static bool emit_step(Builder *builder, int index, Error *err)
{
    const FusedStep *step = &builder->steps[index];
    int arity = formulas[step->op].arity;
    PointwiseRule rule = formulas[step->op].rule;
    const Term *terms = builder->terms;
    DType dtype = formula_dtype(step->op, &terms[step->inputs[rule == RULE_SELECT]], &terms[step->inputs[arity - 1]]);
    if (!check_dtypes(builder, step, dtype, err)) return refuse_step(builder, step, err);
    PointwiseStep formula = {.op = dtype == DTYPE_UINT64 ? formula_for_uint64(step->op) : step->op, .dtype = dtype};
    if (!check_numbers(builder, step, formula.op, dtype, err)) return false;

    Term result = {.dtype = rule == RULE_COMPARE ? DTYPE_BOOL : dtype, .standing = STANDING_ZERO_DIM, .input = -1};
    if (step->op == POINTWISE_abs) result.dtype = dtype_of_parts(dtype);
    /* A number must not wrap, as 65536 would in `x % 65536`. PyTorch lets it only in a test for equality. */
    bool is_equality = step->op == POINTWISE_eq || step->op == POINTWISE_ne;
    if ((dtype == DTYPE_UINT16 || dtype == DTYPE_UINT32) && !is_equality) formula.dtype = DTYPE_INT64;
    for (int i = 0; i < arity; i++) {
        Standing standing = terms[step->inputs[i]].standing;
        if (standing == STANDING_TENSOR) result.standing = standing;
        /* Arithmetic on halves keeps a number's precision. */
        if (standing == STANDING_NUMBER && is_half(dtype) && rule != RULE_COMPARE) formula.dtype = DTYPE_FLOAT32;
    }
    for (int i = 0; i < arity; i++)
        formula.inputs[i] = emit_term(builder, step->inputs[i], formula.dtype);
    result.step = emit(builder, formula);
    if (!builder->division && may_divide_by_zero(&builder->program, &formula)) builder->division = step;
    /* A comparison gives exactly 0 or 1, which a later step can convert without a detour through bool. */
    bool is_stored = index + 1 == builder->step_count || index + 1 == builder->first_steps;
    bool stays_wide = rule == RULE_COMPARE && !is_stored;
    if (!stays_wide) result.step = emit_cast(builder, result.step, result.dtype);
    builder->terms[FUSED_MAX_ARGS + index] = result;
    return true;
}

static bool build_program(Builder *builder, uint32_t spent, Error *err)
{
    Call *call = builder->call;
    if (call->count < 1) __builtin_unreachable(); /* Every step has an operand. */
    for (int i = 0; i < call->count; i++) {
        Value arg = call->args[i];
        Term *term = &builder->terms[i];
        *term = term_of(arg, call_first(call));
        if (is_number(arg)) continue;
        DType exact = dtype_is_float(term->dtype) ? DTYPE_FLOAT64 : DTYPE_INT64;
        if (dtype_is_complex(term->dtype)) exact = DTYPE_COMPLEX128;
        Tensor *input = arg.kind == VALUE_TENSOR ? tensor_retain(arg.tensor) : tensor_of_number(call, arg, exact, err);
        if (!input) return false;
        if (spent & ARG(i)) builder->spent |= 1u << builder->input_count;
        term->input = builder->input_count;
        builder->inputs[builder->input_count++] = input;
    }
    for (int i = 0; i < builder->step_count; i++) {
        if (!(builder->steps[i].op == POINTWISE__assigned ? emit_assignment : emit_step)(builder, i, err)) return false;
    }
    return true;
}

bool pointwise_result_layout(const Builder *builder, const Layout *inputs, Layout *result, Error *err)
{
    result->rank = 0;
    bool usual = !builder->assigns;
    for (int i = 0; usual && i < builder->input_count; i++)
        usual = layout_is_row_major(&inputs[i]) && layout_broadcast(result, &inputs[i], err);
    if (!usual) return follow_steps(builder, inputs, result, err);
    layout_make_contiguous(result);
    return true;
}

static void start_builder(Builder *builder, Call *call, const FusedStep *steps, int count)
{
    builder->call = call;
    builder->steps = steps;
    builder->step_count = count;
    builder->input_count = builder->program.count = 0;
    builder->first_steps = 0;
    builder->spent = 0;
    builder->division = NULL;
    builder->is_tentative = builder->assigns = false;
}

bool pointwise_build(Builder *builder, Call *call, const FusedStep *steps, int count, uint32_t spent, Error *err)
{
    start_builder(builder, call, steps, count);
    return build_program(builder, spent, err);
}

void pointwise_release(Builder *builder)
{
    while (builder->input_count > 0)
        tensor_release(builder->inputs[--builder->input_count]);
}

bool pointwise_build_tentatively(Builder *builder, Call *call, const Fused *chain)
{
    start_builder(builder, call, chain->steps, chain->count);
    builder->is_tentative = true;
    builder->first_steps = chain->first_steps;
    for (int i = 0; i < call->count; i++) {
        if (dtype_category(term_of(call->args[i], call_first(call)).dtype) == CATEGORY_COMPLEX) return false;
    }
    Error ignored;
    return build_program(builder, 0, &ignored) && !builder->division;
}

DType pointwise_result_dtype(const Builder *builder)
{
    return builder->terms[builder->step_count > 0 ? FUSED_MAX_ARGS + builder->step_count - 1 : 0].dtype;
}
