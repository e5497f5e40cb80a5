/* transforms.h: `torch.vmap(f, options)(arguments)` and the transforms of torch.func.
 * Functions are not values, so a transformed one exists only in the compiler, and each call of it is lowered in full.
 */
#pragma once

#include "frontend/lowering/lowering.h"

enum { MAX_OPTIONS = 4 };

typedef struct Callable Callable;
typedef Var *(*Applier)(Lowering *fn, const Callable *callable, const Arguments *args);

/* A transform of `inner`; or else a function, a method of options[0], or an operator. */
struct Callable {
    Applier apply;
    const char *name;
    const Callable *inner;
    Definition *definition;
    Var *options[MAX_OPTIONS]; /* In the order of the transform's parameters; NULL if left out. */
};

/* transforms.c */
bool is_transform(const char *path);
/* A call of the transform itself: `torch.func.jvp(f, primals, tangents)`. The others only give a function. */
Var *lower_transform_call(Lowering *fn, const char *path, const Ast *call);
/* Leaves NULL unless the expression is a transform of a function, or a name for one. */
bool lower_transformed(Lowering *fn, const Ast *expression, const Callable **callable);
const Callable *transform_of(Lowering *fn, const char *path, const Callable *inner, const Arguments *options);
/* The symbol for a variable that is assigned it. */
Symbol *transformed_symbol(Lowering *fn, const Ast *name, const Callable *callable);

/* trees.c: tuples, lists and dicts of tensors, to any depth. */
typedef struct {
    /* What takes a tensor's place. `option` is its part of the tuple that came with the tree, or the whole. */
    Var *(*leaf)(Lowering *fn, Var *tensor, Var *option, const void *data);
    const void *data;
    const char *what; /* For messages. If NULL, the tree may hold other things too, which stay as they are. */
} TreeMap;

Var *tree_map(Lowering *fn, Var *tree, Var *option, const TreeMap *map);
/* Gives a prelude function each tensor, its option unless that is NULL, and `more`, which ends with NULL. */
Var *tree_call(Lowering *fn, Var *tree, Var *option, const char *what, const char *function, Var *const *more);
Var *tree_flatten(Lowering *fn, Var *tree, const char *what); /* A new List[Tensor]. */
Var *tree_refill(Lowering *fn, Var *tree, Var *tensors);      /* Takes its tensors from the front of the list. */
Var *emit_empty_list(Lowering *fn, TypeKind item);

/* vmap.c, derivatives.c */
enum { VMAP_IN_DIMS, VMAP_OUT_DIMS, VMAP_RANDOMNESS, VMAP_CHUNK_SIZE };
enum { DERIVATIVE_ARGNUMS, DERIVATIVE_HAS_AUX, DERIVATIVE_CHUNK_SIZE };
enum { JVP_STRICT = DERIVATIVE_ARGNUMS }; /* It differentiates by all its arguments. */
Var *apply_vmap(Lowering *fn, const Callable *callable, const Arguments *args);
Var *apply_grad(Lowering *fn, const Callable *callable, const Arguments *args);
Var *apply_grad_and_value(Lowering *fn, const Callable *callable, const Arguments *args);
Var *apply_jacobian(Lowering *fn, const Callable *callable, const Arguments *args);
Var *apply_hessian(Lowering *fn, const Callable *callable, const Arguments *args);
Var *apply_jvp(Lowering *fn, const Callable *callable, const Arguments *args);
