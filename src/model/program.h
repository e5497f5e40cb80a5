/* program.h: the entry, compiled for the parameters that examples give, and for their dtypes and ranks.
 * For each of its functions, the first few such signatures get a program each. All others share one, in which the
 * parameters are optional and may be anything. */
#pragma once

#include <pthread.h>

#include "interp/interp.h"
#include "model/argument_facts.h"
#include "model/derivatives.h"

typedef struct {
    const Code *setup; /* May be NULL. See BatchProgram. */
    Formulas *formulas;
    const Code *_Atomic body; /* Set last. */
} Compiled;

typedef struct Program {
    struct Program *next;
    const Arguments *arguments;
    int number, rank; /* From 0, in order of first use: among all, and among those with its arguments. */
    Role *roles;
    const ParameterFacts *facts;
    enum { SHARED_UNCHECKED, SHARED_COVERED, SHARED_NOT_COVERED } shared; /* By those facts. */
    Compiled hoisted, plain;                                              /* Each is made when it is first asked for. */
} Program;

typedef struct {
    TransformOptions options; /* What all its programs have in common. */
    Arena arena;
    Program *programs;
    Formulas *formulas; /* Made with the first program that needs a tape. */
    pthread_mutex_t lock;
} ProgramCache;

void program_cache_init(ProgramCache *cache, TransformOptions options);
void program_cache_destroy(ProgramCache *cache);
void program_cache_forget_shared(ProgramCache *cache); /* Due when a shared argument changes. */

/* The program for an example with these arguments of its own, which may be NULL. One thread at a time. */
Program *program_find(ProgramCache *cache, const Arguments *arguments, const Argument *own, Error *err);
/* Any thread may call this. */
const Compiled *program_compile(ProgramCache *cache, Program *program, bool hoist, Error *err);

/* The rewritten program as text, or its state after each run of one pass: see TransformOptions. */
bool program_emit(const Function *entry, const Role *roles, TransformOptions options, Text *out, Error *err);
