/* program.h: the entry, compiled for the parameters that examples give.
 * For each of its functions, the first few sets of those get a program each. All others share one, in which they are
 * optional. */
#pragma once

#include <pthread.h>

#include "batch/transform/transform.h"
#include "interp/interp.h"
#include "model/arguments.h"
#include "model/derivatives.h"

typedef struct {
    const Code *setup; /* May be NULL. See BatchProgram. */
    const Code *body;
} Compiled;

typedef struct Program {
    struct Program *next;
    const Arguments *arguments;
    int number, rank; /* From 0, in order of first use: among all, and among those with its arguments. */
    Role *roles;
    Compiled hoisted, plain; /* Each is made when it is first asked for. */
} Program;

typedef struct {
    bool optimize;
    Arena arena;
    Program *programs;
    Formulas *formulas; /* Made with the first program that needs a tape. */
    pthread_mutex_t lock;
} ProgramCache;

void program_cache_init(ProgramCache *cache, bool optimize);
void program_cache_destroy(ProgramCache *cache);

/* The program for an example with these arguments of its own, which may be NULL. Not while workers run. */
Program *program_find(ProgramCache *cache, const Arguments *arguments, const Argument *own, Error *err);
/* Any thread may call this. */
const Compiled *program_compile(ProgramCache *cache, Program *program, bool hoist, Error *err);

/* The rewritten program as text, or its state after each run of one pass: see TransformOptions. */
bool program_emit(const Function *entry, const Role *roles, bool optimize, const char *after, Text *out, Error *err);
