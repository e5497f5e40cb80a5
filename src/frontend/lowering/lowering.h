/* lowering.h: checks the types of one function's body while turning it into IR.
 * A variable has the type of the value last assigned to it; where paths meet, their types are unified.
 * A function that takes a Var or Type accepts NULL and fails, since the error is already set. So calls can nest. */
#pragma once

#include "frontend/compiler.h"

typedef struct {
    Var *var;             /* NULL if it cannot be read here. */
    Symbol *symbol;       /* After `f = torch.relu`: what it can be called as. */
    const Type *declared; /* By an annotation; else NULL. */
    const char *problem;  /* Why it cannot be read; NULL if it has never been assigned. */
    Span span;            /* Of the assignment, or of the problem; nowhere if the reading is at fault. */
    size_t saved_at;      /* The length of the trail when its previous state was last saved. */
} LocalState;

typedef struct {
    const char *name;
    LocalState state;
    size_t visit; /* Marks it as seen by the current walk over variables. */
    size_t column;
} Local;

typedef struct {
    Local *local;
    LocalState state;
} Change;

/* A jump out of an `if` or loop, with the variables that changed on the way to it. */
typedef struct {
    Node *jump;
    Change *changes;
    size_t count;
    Var *value; /* Of a conditional expression; else NULL. */
} Edge;

/* Where the paths through an `if` or loop meet. */
typedef struct {
    Node *node;
    size_t mark, outer_mark;
    Edge *edges;
    size_t count, capacity;
} Join;

/* What is due when control leaves a `with`: an object's __exit__, or else the return of the gradient mode. */
typedef struct Manager {
    Var *object, *grad_mode;
    const struct Manager *outer;
} Manager;

typedef struct Loop Loop;

typedef struct {
    Compiler *compiler;
    Arena *arena;
    Error *err;
    View view;
    const Definition *definition; /* NULL for a constant. */
    Function *function;
    Block *block; /* Where nodes go; NULL where control cannot reach. */
    Span span;    /* Of what is being lowered. */

    NameTable locals;
    Change *trail; /* The states that assignments replaced, so that each arm of a branch can start afresh. */
    size_t trail_count, trail_capacity;
    size_t mark; /* The length of the trail at the innermost join. */
    size_t visit;

    Loop *loop;
    const Manager *manager;
    const Type *returned; /* What the `return`s so far have in common. */
    Class *initialising;  /* Within __init__. */
} Lowering;

/* function.c */
Lowering lowering_new(Compiler *compiler, Function *function, View view);

/* emit.c */
Node *emit_node(Lowering *fn, NodeKind kind, Var *const *inputs, int count);
bool emit_terminator(Lowering *fn, NodeKind kind, Node *target, Var *const *inputs, int count);
Var *emit_constant(Lowering *fn, const Type *type, Value value);
Var *emit_complex(Lowering *fn, double real, double imaginary);
Var *emit_none(Lowering *fn);
Var *emit_bool(Lowering *fn, bool truth);
Var *emit_int(Lowering *fn, int64_t number);
Var *emit_string(Lowering *fn, const char *text);
Var *emit_cast(Lowering *fn, Var *var, const Type *type);
Var *emit_op(Lowering *fn, const Op *op, const Type *type, Var *const *inputs, int count);
/* An operator of the table whose schema leaves the result's type open. */
Var *emit_primitive(Lowering *fn, const char *name, const Type *type, Var *const *inputs, int count);
Var *emit_call(Lowering *fn, Function *callee, Var *const *inputs, int count);
Var *emit_tuple(Lowering *fn, Var *const *items, int count);
Var *emit_field(Lowering *fn, Var *record, int index);
bool emit_raise(Lowering *fn, const char *kind, Var *message);
const Value *constant_of(const Var *var); /* NULL unless it is a constant. */
/* The node of operator `name` that made it, if no variable has held it since; else NULL. */
Node *fresh_from(const Var *var, OpId id);
Var *strip_casts(Var *var);

/* A list of Vars in the arena. */
typedef struct {
    Var **items;
    int count;
    size_t capacity;
} Vars;

bool vars_push(Lowering *fn, Vars *vars, Var *var);
bool vars_push_fields(Lowering *fn, Vars *vars, Var *tuple);

static inline const char *spell(const Lowering *fn, const Type *type)
{
    return type_spelling(fn->arena, type);
}

/* captures.c. Gives the function a parameter for each variable of another that it uses, and appends those. */
bool capture_variables(Lowering *fn, Function *function, Vars *captured);

/* locals.c */
Local *local_find(const Lowering *fn, const char *name); /* NULL if the name is not a variable here. */
Local *local_declare(Lowering *fn, const char *name);
bool local_set(Lowering *fn, Local *local, LocalState state);
bool local_assign(Lowering *fn, const Ast *name, Var *value, const Type *declared);
const Var *local_outside(const Lowering *fn, const Local *local); /* Its value before the innermost block, or NULL. */
Var *local_read(Lowering *fn, const Local *local, Span span);
bool local_unify(Lowering *fn, const Local *local, const Type *a, const Type *b, const Type **result);
LocalState local_conflict(Lowering *fn, const Type *before, LocalState after);
/* Assignments between the two are undone. */
size_t locals_save(Lowering *fn);
void locals_restore(Lowering *fn, size_t saved);

bool join_open(Lowering *fn, Join *join, NodeKind kind, Var *const *inputs, int count); /* Enters its first block. */
void join_enter_else(Lowering *fn, Join *join);
bool join_exit(Lowering *fn, Join *join, Var *value); /* Does nothing where control cannot reach. */
bool join_close(Lowering *fn, Join *join);
Var *join_close_with_value(Lowering *fn, Join *join, const Type *hint); /* Of an expression, which assigns nothing. */
void join_discard(Lowering *fn, Join *join);

/* convert.c: implicit conversions, from the best to none. */
typedef enum {
    RANK_EXACT,
    RANK_WIDENING,
    RANK_SCALAR_TO_FLOAT,
    RANK_SCALAR_TO_INT,
    RANK_TENSOR_TO_SCALAR,
    RANK_TENSOR_TO_FLOAT,
    RANK_TENSOR_TO_INT,
    RANK_NONE,
} Rank;

Rank conversion_rank(const Var *var, const Type *to, Rules rules);
Var *convert(Lowering *fn, Var *var, const Type *to, Rules rules); /* The rank must not be RANK_NONE. */
/* Converts, or fails with "WHAT must be X, not Y". */
Var *require(Lowering *fn, Var *var, const Type *to, Span span, const char *what);
const char *conversion_advice(const Type *from, const Type *to);
Var *gradient_as_tensor(Lowering *fn, Var *var); /* See type_gradient. Anything else stays as it is. */
bool is_empty_display(const Var *var);

/* overload.c */
typedef struct {
    const char *keyword; /* NULL if it is positional. Those come first. */
    Var *value;
    Span span; /* May be nowhere. */
} Argument;

typedef struct {
    Argument *items;
    int count;
    size_t capacity;
} Arguments;

typedef enum { MISFIT_COUNT, MISFIT_KEYWORD, MISFIT_REPEATED, MISFIT_MISSING, MISFIT_TYPE, MISFIT_NONE } Misfit;

/* How well arguments fit a definition. */
typedef struct {
    Definition *definition;
    Bindings bindings;
    int positional; /* How many arguments are. */
    int packed;     /* The formal that takes all positional arguments from its own on, or -1. */
    Rank rank;
    int conversions;
    Misfit misfit;
    int formal, argument; /* Where the misfit is. */
    const Type *expected;
} Match;

bool arguments_push(Lowering *fn, Arguments *args, Argument argument);
/* Finds the best fit, or else the nearest miss. */
bool overload_select(Lowering *fn, const Overloads *overloads, const Arguments *args, Match *best);
int match_argument(const Match *match, const Arguments *args, int formal); /* -1 if it is left out. */
const Type *match_type(Lowering *fn, const Match *match, int formal);      /* For a packed one, of each item. */
bool overload_report(Lowering *fn, const char *name, const Overloads *overloads, const Arguments *args,
                     const Match *miss);

/* invoke.c */
/* Appends a formal's argument or default, converted to its type. */
bool push_input(Lowering *fn, const Match *match, const Arguments *args, int formal, Vars *inputs);
/* The endings of the `out=` form and of the in-place form. */
Var *assign_out(Lowering *fn, Var *out, Var *result);
Var *assign_result(Lowering *fn, const char *name, const Arguments *args, Var *result);
Var *invoke_definition(Lowering *fn, Definition *definition, const Arguments *args);
bool operator_exists(Lowering *fn, const char *name);
Var *invoke_operator(Lowering *fn, const char *name, const Arguments *args);
Var *call_operator(Lowering *fn, const char *name, Var *const *inputs, int count);
/* Leaves NULL if no overload fits. */
bool try_operator(Lowering *fn, const char *name, Var *const *inputs, int count, Var **result);
/* A method of inputs[0]'s class. Leaves NULL if it has none of that name. */
bool try_method(Lowering *fn, const char *name, Var *const *inputs, int count, Var **result);

/* An array of Vars, then its length. C leaves the order of their evaluation open, so at most one may have effects. */
#define VARS(...) (Var *[]){__VA_ARGS__}, (int)(sizeof((Var *[]){__VA_ARGS__}) / sizeof(Var *))
#define CALL(fn, name, ...) call_operator(fn, name, VARS(__VA_ARGS__))

/* call.c */
Var *lower_call(Lowering *fn, const Ast *call, const Type *hint);
bool lower_arguments(Lowering *fn, const Ast *call, Arguments *args);

/* intrinsics.c: calls that need the compiler's knowledge. Leaves NULL if the call is not one. */
bool lower_intrinsic(Lowering *fn, const char *path, const Ast *call, const Type *hint, Var **result);
/* Likewise, once the arguments are evaluated. */
bool apply_intrinsic(Lowering *fn, const char *path, Arguments *args, Var **result);

Var *emit_length(Lowering *fn, Var *var);
Var *emit_printable(Lowering *fn, Var *var); /* Applies an object's __str__. */

/* expression.c. A hint is the type that the context would like, or NULL. */
Var *lower_expression(Lowering *fn, const Ast *expression, const Type *hint);
/* As `resolve`, but leaves NULL for anything that starts with a variable. */
bool lower_symbol(Lowering *fn, const Ast *expression, Symbol **symbol);
bool lower_path(Lowering *fn, const Ast *expression, const char **path);
Var *constant_value(Lowering *fn, Symbol *constant);

/* displays.c */
Var *lower_items(Lowering *fn, const Ast *display, const Type *hint); /* A tuple or list. */
Var *lower_dict(Lowering *fn, const Ast *dict, const Type *hint);
Var *lower_comprehension(Lowering *fn, const Ast *comprehension, const Type *hint);
Var *lower_formatted(Lowering *fn, const Ast *string);
Var *emit_list(Lowering *fn, Var *const *items, int count, const Type *hint);
Var *emit_dict(Lowering *fn, const Vars *keys, const Vars *values, const Type *hint);
Var *tuple_as_list(Lowering *fn, Var *tuple);

/* arithmetic.c */
Var *emit_unary(Lowering *fn, Operator op, Var *operand);
Var *emit_binary(Lowering *fn, Operator op, Var *left, Var *right);
Var *emit_augmented(Lowering *fn, Operator op, Var *left, Var *right);
/* `x.__add__(y)` and the like, of a built-in type. Leaves NULL if no operator has that name. */
bool lower_special_method(Lowering *fn, Var *self, const Ast *call, Var **result);

/* condition.c */
typedef struct {
    Local *local;
    const Type *type;
} Refinement;

typedef struct {
    Refinement *items;
    int count;
} Refinements;

/* A bool, and what each outcome shows about variables' types. */
typedef struct {
    Var *var;
    const Value *known;   /* Its value, if the compiler can tell. Evaluating it may still have effects. */
    Refinements shown[2]; /* If it is false, and if it is true. */
} Condition;

bool lower_condition(Lowering *fn, const Ast *expression, Condition *condition);
bool is_type_test(const char *path); /* isinstance and its like. */
bool refine(Lowering *fn, const Condition *condition, bool outcome);
Var *lower_comparison(Lowering *fn, const Ast *comparison);
Var *lower_conditional(Lowering *fn, const Ast *conditional, const Type *hint);
Var *emit_truth(Lowering *fn, Var *var);
Var *emit_not(Lowering *fn, Var *truth);
Var *emit_is(Lowering *fn, Var *left, Var *right);

/* attribute.c */
Var *emit_attribute(Lowering *fn, Var *object, const char *name, Span span);
bool emit_set_attribute(Lowering *fn, Var *object, const char *name, Var *value, Span span);
bool has_attribute(Lowering *fn, const Type *type, const char *name);
bool is_method_of(Lowering *fn, const Type *type, const char *name);
/* The operator behind a built-in type's method. */
const char *method_operator(Lowering *fn, const Type *type, const char *name, const char *suffix);
/* The type that an attribute has or is declared to have, or NULL. */
bool attribute_type(Lowering *fn, const Var *object, const char *name, const Type **type);
Var *enum_members(Lowering *fn, const Type *type); /* As a tuple. */
Var *class_attribute(Lowering *fn, Class *class, const Ast *attribute);

/* subscript.c: `object[index]` with its parts evaluated, so that it can be read and then written. */
typedef struct {
    Var *object;
    Vars indices; /* One; or a slice's three; or the items of a tensor's pattern. */
    bool is_slice;
    const char *pattern; /* For a tensor. */
} Subscript;

/* One index of a tensor that is no slice or ellipsis. */
bool push_tensor_index(Lowering *fn, Var *index, Span span, Vars *indices, Text *pattern);
bool subscript_evaluate(Lowering *fn, const Ast *expression, Subscript *subscript);
Var *subscript_read(Lowering *fn, const Subscript *subscript);
bool subscript_write(Lowering *fn, const Subscript *subscript, Var *value);
bool subscript_delete(Lowering *fn, const Subscript *subscript);

/* sequence.c: what a loop runs over. */
typedef enum {
    SEQUENCE_RANGE,     /* From `start` by `step`, which are NULL for 0 and 1. */
    SEQUENCE_ITEMS,     /* Of `source`: a list, dict, tensor or object. */
    SEQUENCE_FIELDS,    /* Of `source`, a tuple. */
    SEQUENCE_ZIP,       /* Of `parts`. */
    SEQUENCE_ENUMERATE, /* parts[0], counted from `start`. */
    SEQUENCE_REVERSED,  /* parts[0] */
} SequenceKind;

typedef struct Sequence {
    SequenceKind kind;
    Var *source, *start, *step;
    Var *length;   /* Taken once, before the loop. */
    bool unrolled; /* Its items may differ in type, so its length and indices are constants. */
    struct Sequence *parts;
    int part_count;
} Sequence;

bool lower_sequence(Lowering *fn, const Ast *expression, Sequence *sequence);
bool sequence_of(Lowering *fn, Var *source, Sequence *sequence);
bool is_sequence_maker(const char *path); /* range, zip, enumerate or reversed. */
Var *sequence_item(Lowering *fn, const Sequence *sequence, Var *index);
Var *sequence_as_list(Lowering *fn, const Sequence *sequence); /* A new one. */
Var *as_list(Lowering *fn, Var *iterable);                     /* A list stays itself. */

/* loop.c */
typedef bool (*LoopBody)(Lowering *fn, Var *item, void *data);
/* Runs `body` on each item. It may not jump, and its assignments last only for one turn. */
bool emit_for_each(Lowering *fn, const Sequence *sequence, LoopBody body, void *data);
bool lower_loop(Lowering *fn, const Ast *statement);
bool lower_jump(Lowering *fn, const Ast *statement);

/* assignment.c */
bool assign_target(Lowering *fn, const Ast *target, Var *value);
bool lower_assignment(Lowering *fn, const Ast *statement);
bool lower_annotated(Lowering *fn, const Ast *statement);
bool lower_augmented(Lowering *fn, const Ast *statement);
bool lower_delete(Lowering *fn, const Ast *target);

/* statement.c */
bool lower_statement(Lowering *fn, const Ast *statement); /* Accepts NULL. */
bool emit_return(Lowering *fn, Var *value, Span span);
bool enter_grad_mode(Lowering *fn, Var *enabled); /* As a `with` that lasts until Lowering.manager is left. */
bool leave_managers(Lowering *fn, const Manager *until);
