#include "import/python/python_model.h"

#include <string.h>

#include "base/memory.h"
#include "cpu/cpu.h"
#include "import/python/evaluator.h"

enum { MAX_OPERATOR_STEPS = 100000000 }; /* Within the prelude's functions, while loading. */

typedef struct Entry {
    ModuleSlots slots;
    struct Entry *next;
} Entry;

struct PythonModel {
    Arena arena;
    Evaluator evaluator;
    Backend *cpu;
    Context ctx;
    Value imported[2]; /* The configuration and the weights. */
    Text printed;
    Frame *frame; /* Within the model's file. */
    Object *root;
    Entry *entries;
};

PythonModel *python_model_new(Error *err)
{
    return mem_zeroed(1, sizeof(PythonModel), err);
}

void python_model_free(PythonModel *model)
{
    if (!model) return;
    for (Entry *entry = model->entries; entry; entry = entry->next)
        module_slots_free(&entry->slots);
    value_release(model->evaluator.kept);
    value_release(model->imported[0]);
    value_release(model->imported[1]);
    context_destroy(&model->ctx);
    if (model->cpu) model->cpu->destroy(model->cpu);
    address_map_free(&model->evaluator.codes);
    arena_free(&model->evaluator.scratch);
    arena_free(&model->arena);
    text_free(&model->printed);
    mem_free(model);
}

const Text *python_model_printed(const PythonModel *model)
{
    return &model->printed;
}

static void keep_printed(void *data, int64_t index, const char *text, size_t length)
{
    (void)index;
    text_append(data, text, length);
}

static bool start_context(PythonModel *model, const PythonParts *parts, Error *err)
{
    RunOptions options = {.max_steps = MAX_OPERATOR_STEPS, .print = keep_printed, .print_data = &model->printed};
    Context *ctx = &model->ctx;
    model->cpu = cpu_backend_new(1, err);
    return model->cpu && context_init(ctx, model->cpu, model->cpu, &options, err) &&
           context_import_shared(ctx, parts->config, &model->imported[0], err) &&
           context_import_shared(ctx, parts->weights, &model->imported[1], err) &&
           context_begin(ctx, &(int64_t){0}, 1, err) && list_new(ctx, VALUE_LIST, 0, &model->evaluator.kept, err);
}

static bool begin_function(Evaluator *e, Compiler *compiler, Function *function, Error *err)
{
    if (!function) return false;
    compiler->err = e->err = err;
    compiler->steps = e->steps = 0;
    e->fn = lowering_new(compiler, function, view_of_module(&compiler->prelude));
    e->raised = NULL;
    e->has_left = false;
    return true;
}

/* With no expression, only the file's classes are wanted. */
static const Ast *parse_expression(Evaluator *e, const char *text)
{
    Source *source = arena_raw(e->arena, 1, sizeof *source, e->err);
    text = source ? arena_string(e->arena, text ? text : "None", strlen(text ? text : "None"), e->err) : NULL;
    if (!text) return NULL;
    *source = (Source){.name = "--module", .text = text, .length = strlen(text)};
    if (!parse_check_source(source, e->err)) return NULL;
    return parse(e->arena, (Span){source, 0, (uint32_t)source->length}, GOAL_EXPRESSION, NULL, e->err);
}

static Object *call_loader(Evaluator *e, const char *name, Object **values, int count)
{
    return call_with(e, get_attribute(e, import_module(e, "_loading"), name), values, count);
}

static Object *run_source(Evaluator *e, const Source *source, const Ast *wanted)
{
    const char *slash = strrchr(source->name, '/'), *file = slash ? slash + 1 : source->name;
    e->folder = arena_string(e->arena, source->name, file - source->name, e->err);
    const char *name = arena_string(e->arena, file, strcspn(file, "."), e->err);
    if (!e->folder || !name || !natives_module(e) || !import_module(e, "builtins") || !import_module(e, "torch"))
        return NULL;
    return run_module(e, name, source, wanted);
}

bool python_model_load(PythonModel *model, const PythonParts *parts, Error *err)
{
    Evaluator *e = &model->evaluator;
    *e = (Evaluator){.arena = &model->arena, .ctx = &model->ctx, .guard = parts->guard, .is_loading = true};
    Compiler *compiler = start_context(model, parts, err) ? compiler_new(e->arena, err) : NULL;
    if (!compiler || !begin_function(e, compiler, function_new(e->arena, "load", NULL, 0, err), err)) return false;
    const Ast *expression = parse_expression(e, parts->expression);
    Object *file = expression ? run_source(e, parts->source, expression) : NULL;
    Frame *frame = file ? frame_new(e, NULL) : NULL;
    if (!frame) return false;
    frame->module = file;
    frame->locals = file->attributes;
    e->frame = model->frame = frame;
    Object *maker = parts->expression ? evaluate(e, expression) : find_outermost_class(e, file);
    Object *config = maker ? object_of_result(e, model->imported[0]) : NULL;
    model->root =
        config ? call_loader(e, "load", OBJECTS(maker, config, object_of_result(e, model->imported[1]))) : NULL;
    e->is_loading = false;
    return model->root;
}

static Function *default_function(Evaluator *e, Object *value, const Type *type)
{
    Function *function = function_new(e->arena, "default", NULL, 0, e->err);
    if (!begin_function(e, e->fn.compiler, function, e->err)) return NULL;
    Var *var = var_of(e, value);
    if (var && conversion_rank(var, type, RULES_SCRIPT) == RANK_NONE)
        return unsupported(e, "a default does not fit its type");
    var = convert(&e->fn, var, type, RULES_SCRIPT);
    function->result = type;
    return var && emit_terminator(&e->fn, NODE_RETURN, NULL, &var, 1) ? function : NULL;
}

/* An annotation that names a class of the file, or the like, says nothing. */
static const Type *parameter_type(Evaluator *e, const Ast *parameter, Object *fallback, const ArgumentTypes *types)
{
    Scope *scope = arena_alloc(e->arena, 1, sizeof *scope, e->err);
    if (!scope) return NULL;
    scope->module = scope;
    View view = view_of_module(scope);
    const Type *type = parameter->annotation ? annotation_type(e->fn.compiler, &view, parameter->annotation) : NULL;
    bool is_declared = type && !type_holds(type, TYPE_ANY);
    if (!is_declared) type = types ? types->find(types->data, e->arena, parameter->text) : NULL;
    if (fallback && object_is(fallback, VALUE_NONE))
        return type_join(e, type ? type : type_simple(TYPE_TENSOR), type_simple(TYPE_NONE));
    if (!fallback || is_declared) return type ? type : type_simple(TYPE_TENSOR);
    return type_completed(e, type ? type_join(e, type, type_of(e, fallback)) : type_of(e, fallback));
}

/* One whose default no argument could replace, such as a function, is left out. */
static int find_parameters(Evaluator *e, const Object *function, int first, const ArgumentTypes *types,
                           Parameter *params)
{
    const Ast *parameters = function->syntax->left;
    int count = 0;
    bool keyword_only = false;
    for (int i = first; i < parameters->count; i++) {
        const Ast *parameter = parameters->items[i];
        Object *fallback = parameter->value ? function->defaults[i] : NULL;
        bool is_left_out =
            parameter->integer > 0 || (fallback && (!type_of(e, fallback) || !is_known(e, fallback, false)));
        keyword_only |= is_left_out;
        if (is_left_out) continue;
        Parameter *param = &params[count++];
        *param = (Parameter){parameter->text, parameter_type(e, parameter, fallback, types), NULL, keyword_only};
        if (!param->type || (fallback && !(param->default_value = default_function(e, fallback, param->type))))
            return -1;
    }
    return count;
}

static Function *declare_entry(Evaluator *e, Object *method, const ArgumentTypes *types)
{
    Object *function = call_loader(e, "signature_of", &method, 1);
    if (!function) return NULL;
    bool is_bound = function->kind == OBJECT_METHOD;
    if (is_bound) function = function->function;
    if (function->kind != OBJECT_FUNCTION) return unsupported(e, "the entry must be a method");
    Parameter *params = arena_alloc(e->arena, function->syntax->left->count, sizeof *params, e->err);
    int count = params ? find_parameters(e, function, is_bound, types, params) : -1;
    Function *entry = count >= 0 ? function_new(e->arena, function->name, params, count, e->err) : NULL;
    if (entry && function->frame->module->file) entry->span = function->syntax->span;
    return entry;
}

/* Hooks see only positional arguments, so those with no default are passed that way. */
static bool emit_entry(Evaluator *e, Object *method, Function *entry)
{
    CallArguments args = {0};
    for (int i = 0; i < entry->param_count; i++) {
        const Parameter *param = &entry->params[i];
        const char *keyword = param->default_value || param->keyword_only ? param->name : NULL;
        if (!call_arguments_push(e, &args, keyword, object_of_var(e, entry->body->params[i]))) return false;
    }
    Object *result = call_object(e, method, &args);
    entry->result = type_simple(TYPE_NONE);
    if (!result) return e->has_left;
    Var *var = var_of(e, call_loader(e, "as_result", &result, 1));
    if (var) entry->result = var->type;
    return var && emit_terminator(&e->fn, NODE_RETURN, NULL, &var, 1);
}

/* The entry keeps only the tensors that it uses, apart from the context in which they were made. */
static bool export_slots(PythonModel *model, ModuleSlots *slots, Error *err)
{
    model->ctx.slots = slots->slots;
    bool ok = module_slots_export(&model->ctx, 0, slots, err);
    value_release(model->ctx.slots);
    model->ctx.slots = value_none();
    return ok;
}

static Function *make_entry(PythonModel *model, const char *name, const ArgumentTypes *types, bool has_code, Error *err)
{
    Evaluator *e = &model->evaluator;
    Entry *entry = arena_alloc(e->arena, 1, sizeof *entry, err);
    if (!entry || !list_new(NULL, VALUE_TUPLE, 0, &entry->slots.slots, err)) return NULL;
    entry->next = model->entries;
    model->entries = entry;
    e->slots = &entry->slots;
    e->entry_start = ++e->clock;
    e->frame = model->frame;
    e->paths = NULL;
    bool ok = begin_function(e, e->fn.compiler, function_new(e->arena, "find", NULL, 0, err), err);
    Object *method = ok ? call_loader(e, "find_entry", OBJECTS(model->root, object_string(e, name ? name : ""))) : NULL;
    Function *function = method ? declare_entry(e, method, types) : NULL;
    ok = begin_function(e, e->fn.compiler, function, err) && (!has_code || emit_entry(e, method, function));
    slots_undo(e, 0);
    if (ok) function->module_slots = &entry->slots;
    return export_slots(model, &entry->slots, ok ? err : &(Error){0}) && ok ? function : NULL;
}

Function *python_model_declare(PythonModel *model, const char *name, const ArgumentTypes *types, Error *err)
{
    return make_entry(model, name, types, false, err);
}

Function *python_model_entry(PythonModel *model, const char *name, const ArgumentTypes *types, Error *err)
{
    return make_entry(model, name, types, true, err);
}
