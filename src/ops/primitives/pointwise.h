/* pointwise.h: from a chain of element-wise operators and its arguments to a program, for operators that have one as a
 * part. */
#pragma once

#include "batch/rules/job.h"
#include "runtime/fused.h"

/* Within a category of dtypes, a lesser standing does not widen a greater one. */
typedef enum { STANDING_NUMBER, STANDING_ZERO_DIM, STANDING_TENSOR, STANDINGS } Standing;

/* An argument, or the result of a step. */
typedef struct {
    DType dtype;
    Standing standing;
    int step;  /* Of the program; -1 until it is loaded. */
    int input; /* Of the job, for an argument that is one; else -1. */
} Term;

typedef struct {
    Call *call;
    const FusedStep *steps;
    int step_count, first_steps; /* As in Fused. */
    Term terms[FUSED_MAX_ARGS + FUSED_MAX_STEPS];
    Tensor *inputs[JOB_MAX_INPUTS];
    int input_count;
    uint32_t spent;            /* Of the inputs. */
    const FusedStep *division; /* The first step that can fault. */
    bool is_tentative;         /* A refusal fails no example. */
    bool assigns;              /* A step must have the shape of its target, and takes its strides. */
    PointwiseProgram program;
} Builder;

/* Whether an operator's arguments let it run a chain within its own kernel. */
bool arguments_suit_fusion(const Call *call);
bool arguments_vary(const Value *args, int count);

Term term_of(Value value, int example);
DType promoted_dtype(const Term *a, const Term *b);
bool check_promotion(const Term *a, const Term *b, Error *err);
/* In which a formula computes. `first` and `last` are the operands that it promotes. */
DType formula_dtype(PointwiseOp op, const Term *first, const Term *last);

/* `spent` is as in Call. Release the builder even after a failure. */
bool pointwise_build(Builder *builder, Call *call, const FusedStep *steps, int count, uint32_t spent, Error *err);
/* False unless the chain is sure to succeed, if the shapes fit. Release the builder either way. */
bool pointwise_build_tentatively(Builder *builder, Call *call, const Fused *chain);
DType pointwise_result_dtype(const Builder *builder);
void pointwise_release(Builder *builder);
/* From the layouts of the builder's inputs. */
bool pointwise_result_layout(const Builder *builder, const Layout *inputs, Layout *result, Error *err);
/* Runs the chain in Call.data as prim.fused does, so it may overwrite what is spent. */
bool pointwise_run_whole(Call *call, Value *result, Error *err);
