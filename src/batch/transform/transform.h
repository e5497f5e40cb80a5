/* transform.h: from a function for one example to a program for a batch. */
#pragma once

#include "ir/ir.h"

/* Where a parameter's value comes from. The last two are optional: some examples give one, and the others do not. */
typedef enum { ROLE_SHARED, ROLE_VARYING, ROLE_DEFAULT, ROLE_VARYING_OR_SHARED, ROLE_VARYING_OR_DEFAULT } Role;

enum { MAX_ARGUMENTS_PER_ROLE = 3 };

static inline bool role_is_optional(Role role)
{
    return role == ROLE_VARYING_OR_SHARED || role == ROLE_VARYING_OR_DEFAULT;
}

static inline bool role_varies(Role role)
{
    return role == ROLE_VARYING || role_is_optional(role);
}

static inline bool role_is_shared(Role role)
{
    return role == ROLE_SHARED || role == ROLE_VARYING_OR_SHARED;
}

/* For each of the entry's parameters in order, both functions take: the examples' values if it varies; then whether
 * each gave one, if it is optional; then the shared value, if there is one.
 * `setup` does the work that depends only on shared arguments, once, in a batch of one example. It is given None for
 * each varying parameter, and returns a tuple. `body` takes that tuple as one more parameter, at the end.
 * If `setup` fails, the failure may not be each example's first, so run a program made without `hoist`. */
typedef struct {
    Function *setup; /* NULL if there is no such work; `body` then has no extra parameter. */
    Function *body;
} BatchProgram;

/* What is known of a parameter: of each example's own value, and of the shared one. */
typedef struct {
    Fact own, shared;
} ParameterFacts;

typedef struct {
    /* By parameter; or NULL if even the module's attributes may be other than they were saved. */
    const ParameterFacts *facts;
    bool optimize; /* Run the passes. Results are the same without them. */
    bool hoist;
    bool is_for_accelerator; /* Where a launch costs far more than on the CPU. It still runs anywhere. */
    TapeUse tape_use;        /* The least to compile for. */
    bool keeps_state;        /* See Function. Not with `hoist`. */
    bool takes_nested;       /* Its arguments may be nested tensors. */
    /* If not NULL, `dump` gets the program after each run of the pass of this name, or of "all". */
    const char *dump_after;
    Text *dump;
} TransformOptions;

/* Leaves `entry` as it is; the result may point into it. `roles` has one item for each of its parameters. */
bool batch_transform(Arena *arena, const Function *entry, const Role *roles, TransformOptions options,
                     BatchProgram *program, Error *err);
/* Its second half: runs every pass on `program->body`. */
bool pipeline_run(BatchProgram *program, const TransformOptions *options, Error *err);
/* What `tsi batch --emit` prints. */
void batch_program_write(const BatchProgram *program, Text *out);
