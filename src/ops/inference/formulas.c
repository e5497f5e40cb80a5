/* The dtypes and sizes of element-wise results. */
#include "ops/inference/inference.h"
#include "ops/primitives/pointwise.h"

enum { MAX_GUESSES = 4 };

/* All that an operand may be, or none if that is unknown. */
static int guess_terms(const Inference *inference, int arg, Term *terms)
{
    Fact fact = inference->args[arg];
    TypeKind kind = inference->types[arg]->kind;
    int count = 0;
    if (fact.kind == FACT_CONSTANT || fact.kind == FACT_NUMBER) {
        terms[count++] = term_of(fact.constant, ALL_EXAMPLES);
    } else if (type_is_scalar(inference->types[arg])) {
        if (kind == TYPE_BOOL || kind == TYPE_SCALAR) terms[count++] = term_of(value_bool(true), ALL_EXAMPLES);
        if (kind == TYPE_INT || kind == TYPE_SCALAR) terms[count++] = term_of(value_int(0), ALL_EXAMPLES);
        if (kind == TYPE_FLOAT || kind == TYPE_SCALAR) terms[count++] = term_of(value_float(0), ALL_EXAMPLES);
        if (kind == TYPE_COMPLEX || kind == TYPE_SCALAR)
            terms[count++] = (Term){DTYPE_COMPLEX64, .standing = STANDING_NUMBER};
    } else if (fact.kind == FACT_TENSOR && fact.tensor.dtype != UNKNOWN) {
        if (fact.tensor.rank != 0) terms[count++] = (Term){fact.tensor.dtype, .standing = STANDING_TENSOR};
        if (fact.tensor.rank <= 0) terms[count++] = (Term){fact.tensor.dtype, .standing = STANDING_ZERO_DIM};
    }
    return count;
}

static int inferred_dtype(const Inference *inference, PointwiseOp op, int first, int last)
{
    Term lefts[MAX_GUESSES], rights[MAX_GUESSES];
    int left_count = guess_terms(inference, first, lefts), right_count = guess_terms(inference, last, rights);
    int dtype = UNKNOWN;
    for (int i = 0; i < left_count * right_count; i++) {
        int next = (int)formula_dtype(op, &lefts[i / right_count], &rights[i % right_count]);
        if (i > 0 && next != dtype) return UNKNOWN;
        dtype = next;
    }
    return dtype;
}

Fact infer_formula(Inference *inference)
{
    PointwiseOp op = inference->op->variant;
    PointwiseRule rule = pointwise_rule_of(op);
    if (rule == RULE_ASSIGN) return infer_like_first(inference);
    int dtype =
        rule == RULE_COMPARE ? DTYPE_BOOL : inferred_dtype(inference, op, rule == RULE_SELECT, inference->count - 1);
    if (op == POINTWISE_abs && dtype != UNKNOWN) dtype = dtype_of_parts(dtype);
    TensorFact result = tensor_fact_new(dtype, 0);
    for (int i = 0; i < inference->count; i++) {
        if (!type_is_scalar(inference->types[i])) result = tensor_fact_broadcast(result, tensor_argument(inference, i));
    }
    return fact_tensor(result);
}

Fact infer_result_type(Inference *inference)
{
    int dtype = inferred_dtype(inference, POINTWISE_add, 0, 1);
    return dtype == UNKNOWN ? fact_any() : fact_constant((Value){.kind = VALUE_DTYPE, .i = dtype});
}
