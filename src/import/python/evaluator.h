/* evaluator.h: runs Python source as far as it is known, and emits the rest. See object.h.
 * While a model loads everything is known, so each operator runs at once. In a method, an operator on tensors or on
 * variables is emitted, and so is a branch or loop whose condition is a variable.
 * A function here that gives false or NULL has met one of three things: a jump, if `has_left`; an exception, if
 * `raised`; or else something that tsi refuses. The last two fill the error. */
#pragma once

#include "base/address_map.h"
#include "import/python/object.h"
#include "io/file.h"
#include "runtime/module_slots.h"

enum { MAX_EVALUATION_STEPS = 10000000 }; /* For loading, and again for each entry. */

typedef struct {
    Slot *slot;
    Object *value;
} Write;

/* What is due when control leaves a `with` or a `try`. */
typedef struct Cleanup {
    Object *manager;
    const Ast *finally;
    const struct Cleanup *outer;
} Cleanup;

/* Code that control leaves by paths which meet at its end: a call, a branch, a loop, or one turn of it. */
typedef struct {
    Block *block;
    Node *last; /* Of the block, when it began. */
    size_t mark;
    uint64_t start;
    struct Path *earlier;
    const Cleanup *cleanups;
} Region;

/* A way out of a region. Its block has no terminator until the region ends. */
typedef struct Path {
    const Region *region;
    Block *block;
    Write *writes; /* Since the region began. */
    size_t write_count;
    Object *value;
    Vars inputs;
    struct Path *next;
} Path;

struct Frame {
    Namespace *locals;
    Frame *enclosing; /* Where other names are found; NULL for a module's. */
    Object *module;
    bool is_class_body;
    Object *class;          /* Of a class body, once it has run. */
    Object *function;       /* Of a call, */
    Object *first_argument; /* for super(), */
    Object *yielded;        /* and a list if it is a generator's. */
    Frame *caller;
    int branch_depth; /* When it began. */
    const Region *returns, *breaks, *continues;
    const Cleanup *cleanups;
};

struct Evaluator {
    Lowering fn; /* Its span is the innermost place in the user's files. */
    Arena *arena;
    Error *err;
    Frame *frame;
    bool is_loading;
    uint64_t clock;
    size_t steps;

    Write *trail; /* The values that writes replaced. */
    size_t trail_count, trail_capacity;
    Path *paths;      /* Of regions that have not ended; newest first. */
    int branch_depth; /* Enclosing branches and loops that depend on the data. */
    int try_depth;
    bool has_chosen; /* A variable has chosen among known objects. */

    bool is_hopeless; /* The refusal stands, even if nothing needs the statement that met it. */
    bool has_left;
    Object *raised;    /* The class of the exception, */
    Object *exception; /* and its instance if it has one. */

    NameTable modules;
    Namespace *builtins;
    const char *folder; /* Of the model's file, with its slash. */
    const Ast *model_syntax;
    const PathGuard *guard;

    Context *ctx; /* A batch of one, in which known operators run. */
    Value kept;   /* A list that owns the tensors of known objects. */
    Arena scratch;
    AddressMap codes; /* Of the prelude's functions. */
    bool is_eager;
    ModuleSlots *slots; /* Of the entry being compiled. */
    uint64_t entry_start;
};

/* Each is NULL, which serves as false too. */
#define unsupported(e, ...) refuse(e, (e)->fn.span, __VA_ARGS__)
#define raise_error(e, kind, ...) \
    (error_fill((e)->err, ERROR_INPUT, (e)->fn.span, __VA_ARGS__), note_raised(e, kind), NULL)

/* exceptions.c */
void note_raised(Evaluator *e, const char *kind); /* Makes the error an exception of that built-in class. */
bool raise_object(Evaluator *e, Object *exception);
bool catch_raised(Evaluator *e, const char *kind); /* Whether there was one. It is then gone. */
bool emit_raised(Evaluator *e);                    /* The exception becomes an error of the examples that get here. */
bool execute_try(Evaluator *e, const Ast *statement);
bool execute_with(Evaluator *e, const Ast *statement, int first_manager);
bool run_cleanups(Evaluator *e, const Cleanup *until);

/* values.c: objects as variables. */
const Type *type_of(Evaluator *e, Object *object); /* NULL if no variable can hold it. */
const Type *type_join(Evaluator *e, const Type *a, const Type *b);
const Type *type_completed(Evaluator *e, const Type *type); /* Gives a type to the items of empty lists. */
Var *var_of(Evaluator *e, Object *object);
/* For what the variable may outlive: each container in it becomes a variable for good, so that it stays one thing. */
Var *kept_var_of(Evaluator *e, Object *object, const Type *type);
bool is_known(Evaluator *e, Object *object, bool with_tensors);

/* eager.c. Between the two, emit one operation on the operands. If they allow, it runs at once. */
typedef struct {
    Function *function;
    Block *block;
    Object *const *operands;
    int count;
} Operation;

bool operation_begin(Evaluator *e, Operation *operation, Object *const *operands, int count, bool is_pure);
Object *operation_end(Evaluator *e, const Operation *operation, Var *result);
Object *object_of_result(Evaluator *e, Value value); /* Of any value of the context. */

/* tensors.c: those that were made while loading. */
Object *tensor_uninitialized(Evaluator *e, Object *shape, Object *dtype);
bool tensor_initialize(Evaluator *e, Object *tensor); /* Gives it elements, if it has none. */
Var *tensor_var(Evaluator *e, Object *tensor);
/* A call of an operator that is answered without running it. Leaves NULL otherwise. */
bool tensor_shortcut(Evaluator *e, const char *path, const CallArguments *args, Object **result);
bool tensor_set_data(Evaluator *e, Object *tensor, Object *data);

/* shapes.c: what the values of a slot on several paths have in common. */
typedef struct Shape Shape;

typedef struct {
    Slot *slot; /* NULL for the region's value. */
    Shape *shape;
} Column;

typedef struct {
    Column *items;
    size_t count, capacity;
    bool has_changed;
} Columns;

/* Widens the columns until they cover the region's paths, and gives each path its inputs. */
bool columns_settle(Evaluator *e, Columns *columns, const Region *region);
/* Gives the slots objects made of new outputs of `node`, or if that is NULL of new parameters of the block. */
bool columns_rebuild(Evaluator *e, const Columns *columns, Node *node, Object **value);

/* regions.c */
void region_begin(Evaluator *e, Region *region);
bool region_leave(Evaluator *e, const Region *region, Object *value); /* Always false: it is a jump. */
/* Ends a part of the region whose outcome is `value`, as for any function here. An exception becomes code. */
bool region_end_part(Evaluator *e, const Region *region, Object *value);
/* Ends a region that has no node. */
Object *region_end(Evaluator *e, const Region *region, Object *value);
Object *region_merge(Evaluator *e, const Region *region, Node *node);
void region_discard(Evaluator *e, const Region *region);
bool path_replay(Evaluator *e, const Path *path);
bool path_record(Evaluator *e, Path *path);
bool paths_terminate(Evaluator *e, const Region *region, NodeKind kind, Node *target);

/* branches.c */
typedef Object *(*Arm)(Evaluator *e, bool taken, const void *data);
Object *branch(Evaluator *e, Object *truth, Arm arm, const void *data);

typedef Object *(*Visitor)(Evaluator *e, Object **operands, int count, const void *data);
/* Calls `visit` with no choice or union among the first `narrowed` operands, in a branch for each possibility. */
Object *with_narrowed(Evaluator *e, Object **operands, int count, int narrowed, Visitor visit, const void *data);
bool needs_narrowing(const Object *object);
Object *choice_new(Evaluator *e, const Object *items, Object *index);

/* loops.c */
typedef bool (*ItemVisitor)(Evaluator *e, Object *item, const void *data);
bool for_each(Evaluator *e, Object *iterable, ItemVisitor visit, const void *data);
bool execute_loop(Evaluator *e, const Ast *statement);
Object *sequence_behind(Evaluator *e, Object *iterable); /* Something with a length and items. */
Object *sequence_item_at(Evaluator *e, Object *sequence, Object *index);

/* classes.c */
Object *builtin(Evaluator *e, const char *name); /* NULL, with no error, while the builtins are not yet there. */
Object *class_new(Evaluator *e, const char *name, Object *bases, Namespace *attributes);
Object *class_of_object(Evaluator *e, Object *object);
const char *class_name_of(Evaluator *e, Object *object);
bool is_subclass(const Object *class, const Object *base);
Object *class_find(const Object *class, const Object *after, const char *name); /* NULL if there is none. */
Object *instantiate(Evaluator *e, Object *class, const CallArguments *args);

/* attributes.c. The first leaves NULL if there is none. */
bool find_attribute(Evaluator *e, Object *object, const char *name, Object **result);
Object *get_attribute(Evaluator *e, Object *object, const char *name);
bool set_attribute(Evaluator *e, Object *object, const char *name, Object *value); /* NULL deletes it. */
bool set_plain_attribute(Evaluator *e, Object *object, const char *name, Object *value);

/* calls.c */
bool call_arguments_push(Evaluator *e, CallArguments *args, const char *keyword, Object *value);
int count_positional(const CallArguments *args);
Object *call_function(Evaluator *e, Object *function, const CallArguments *args); /* A spread is its *args. */
Object *call_object(Evaluator *e, Object *callee, const CallArguments *args);
Object *call_with(Evaluator *e, Object *callee, Object **values, int count);
Object *call_with_self(Evaluator *e, Object *callee, Object *self, const CallArguments *args);
/* A method of the class of values[0]. Leaves NULL if it has none. */
bool call_special(Evaluator *e, const char *name, Object **values, int count, Object **result);
Frame *frame_new(Evaluator *e, Frame *enclosing);
Object *function_object(Evaluator *e, const Ast *syntax);

/* spread.c */
Object *call_spread(Evaluator *e, Object *function, const CallArguments *args);

#define OBJECTS(...) (Object *[]){__VA_ARGS__}, (int)(sizeof((Object *[]){__VA_ARGS__}) / sizeof(Object *))

/* library_calls.c: tsi's operators. */
Object *call_library(Evaluator *e, const char *path, const CallArguments *args);
Object *call_library_with(Evaluator *e, const char *path, Object **values, int count);
/* Each leaves NULL if there is none: a member of a module of operators, and an attribute of a value. */
bool library_member(Evaluator *e, const char *module, const char *name, Object **result);
bool library_attribute(Evaluator *e, Object *object, const char *name, Object **result);

/* operators.c */
Object *apply_unary(Evaluator *e, Operator op, Object *operand);
Object *apply_binary(Evaluator *e, Operator op, Object *left, Object *right);
Object *apply_augmented(Evaluator *e, Operator op, Object *left, Object *right);
Object *truth_of(Evaluator *e, Object *object);
Object *negation_of(Evaluator *e, Object *object);
Object *length_of(Evaluator *e, Object *object);

/* subscripts.c. The plain forms look past a class's own methods. A value of NULL deletes. */
Object *get_item(Evaluator *e, Object *object, Object *index);
Object *get_plain_item(Evaluator *e, Object *object, Object *index);
bool set_item(Evaluator *e, Object *object, Object *index, Object *value);
bool set_plain_item(Evaluator *e, Object *object, Object *index, Object *value);

/* expressions.c */
Object *evaluate(Evaluator *e, const Ast *expression);
bool enter_syntax(Evaluator *e, const Ast *syntax, Span *outer); /* Each that succeeds needs a leave. */
void leave_syntax(Evaluator *e, Span outer, bool ok);
bool evaluate_arguments(Evaluator *e, const Ast *list, CallArguments *args);

/* statements.c */
bool execute(Evaluator *e, const Ast *statement); /* Accepts NULL. */
bool assign(Evaluator *e, const Ast *target, Object *value);

/* imports.c */
Object *import_module(Evaluator *e, const char *name);
bool find_submodule(Evaluator *e, const Object *package, const char *name, Object **result);
bool execute_import(Evaluator *e, const Ast *statement);
/* `wanted` is an expression whose names must be bound, or NULL for all names. */
Object *run_module(Evaluator *e, const char *name, const Source *source, const Ast *wanted);

/* module_body.c: runs what the model needs of a user's file. */
bool execute_needed(Evaluator *e, const Ast *body, const Ast *wanted);
Object *find_outermost_class(Evaluator *e, Object *file);

/* natives.c */
Object *natives_module(Evaluator *e);
