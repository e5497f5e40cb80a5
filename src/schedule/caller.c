/* A caller that keeps state has one batch of one example, which never ends. So the state stays where it is, on any
 * device, and what has been written once is written in place from then on. */
#include "schedule/caller.h"

#include "base/memory.h"
#include "batch/transform/transform.h"
#include "cpu/cpu.h"
#include "cuda/cuda.h"
#include "runtime/module_slots.h"

enum { MAX_HANDED_DEPTH = 4 }; /* Deeper parts of a result are copied. */

typedef struct {
    const Parameter *parameter;
    Value host, imported;
} Import;

struct Caller {
    Backend *cpu, *accelerator;
    Context ctx;
    Formulas *formulas;
    Tape *tape;
    bool keeps_state, has_lost_state;
    Value slots; /* Of a saved model, once they are imported. */
    Import *imports;
    size_t import_count, import_capacity;
    Text *printed;
};

const Code *caller_compile(Arena *arena, const Arguments *arguments, bool keeps_state, Error *err)
{
    const Function *entry = arguments->entry;
    Role *roles = arena_alloc(arena, entry->param_count, sizeof *roles, err);
    if (!roles) return NULL;
    for (int i = 0; i < entry->param_count; i++)
        roles[i] = arguments->shared[i].given ? ROLE_SHARED : ROLE_DEFAULT;
    BatchProgram program;
    /* An earlier call may have left a nested tensor in an attribute. */
    TransformOptions options = {.optimize = true, .keeps_state = keeps_state, .takes_nested = keeps_state};
    return batch_transform(arena, entry, roles, options, &program, err) ? code_compile(arena, program.body, err) : NULL;
}

static void collect_print(void *data, int64_t index, const char *text, size_t length)
{
    (void)index;
    Caller *caller = data;
    text_append(caller->printed, text, length);
}

Caller *caller_new(const RunnerOptions *options, Formulas *formulas, bool keeps_state, Error *err)
{
    Caller *caller = mem_zeroed(1, sizeof *caller, err);
    if (!caller) return NULL;
    caller->formulas = formulas;
    caller->keeps_state = keeps_state;
    RunOptions run = options->run;
    run.print = collect_print;
    run.print_data = caller;
    Backend *backend = caller->cpu = cpu_backend_new(options->threads, err);
    if (backend && options->device != DEVICE_CPU)
        backend = caller->accelerator = cuda_backend_new(options->device, err);
    if (backend && context_init(&caller->ctx, caller->cpu, backend, &run, err)) return caller;
    caller_free(caller);
    return NULL;
}

static void forget_import(Import *import)
{
    value_release(import->imported);
    value_release(import->host);
    import->host = import->imported = value_none();
}

static void forget_imports(Caller *caller)
{
    while (caller->import_count > 0)
        forget_import(&caller->imports[--caller->import_count]);
}

static void forget_slots(Caller *caller)
{
    value_release(caller->slots);
    caller->slots = value_none();
}

void caller_free(Caller *caller)
{
    if (!caller) return;
    forget_imports(caller);
    forget_slots(caller);
    tape_free(caller->tape);
    context_destroy(&caller->ctx);
    if (caller->accelerator) caller->accelerator->destroy(caller->accelerator);
    if (caller->cpu) caller->cpu->destroy(caller->cpu);
    mem_free(caller->imports);
    mem_free(caller);
}

static Import *find_import(Caller *caller, const Parameter *parameter, Error *err)
{
    for (size_t i = 0; i < caller->import_count; i++) {
        if (caller->imports[i].parameter == parameter) return &caller->imports[i];
    }
    if (!ARRAY_RESERVE(caller->imports, caller->import_capacity, caller->import_count + 1, err)) return NULL;
    caller->imports[caller->import_count] = (Import){.parameter = parameter};
    return &caller->imports[caller->import_count++];
}

/* Fills `args` with borrowed values. */
static bool import_arguments(Caller *caller, const Arguments *arguments, Value *args, Error *err)
{
    for (int i = 0; i < arguments->entry->param_count; i++) {
        if (!arguments->shared[i].given) continue;
        Value host = arguments->shared[i].value, imported;
        Import *import = find_import(caller, &arguments->entry->params[i], err);
        if (!import) return false;
        if (!value_identical(import->host, host)) {
            forget_import(import);
            if (!context_import_shared(&caller->ctx, host, &imported, err)) return false;
            import->host = value_retain(host);
            import->imported = imported;
        }
        *args++ = import->imported;
    }
    return true;
}

static bool begin(Caller *caller, const ModuleSlots *module_slots, int64_t index, Error *err)
{
    Context *ctx = &caller->ctx;
    if (caller->has_lost_state) return error_set(err, "this state was lost when memory ran out");
    if (ctx->batch) {
        ctx->examples[0].index = index;
        ctx->examples[0].steps = 0;
        ctx->examples[0].no_grad = false;
        context_activate(ctx, ctx->batch);
        return true;
    }
    if (module_slots && caller->slots.kind == VALUE_NONE &&
        !module_slots_import(ctx, module_slots, &caller->slots, err))
        return false;
    if (context_begin(ctx, &index, 1, err) && (!module_slots || module_slots_enter(ctx, caller->slots, err)))
        return true;
    context_end(ctx);
    return false;
}

/* Whether the tensor is all that refers to a buffer from the CPU's pool, and is laid out as a host tensor is. */
static bool can_leave(const Context *ctx, const Tensor *tensor)
{
    const Storage *storage = tensor->storage;
    if (tensor->refs > 1 || tensor->device != DEVICE_CPU || tensor->cohort || tensor->replaced || tensor->components)
        return false;
    if (storage->refs > 1 || storage->context != ctx || storage->origin || storage->mapping || storage->resized)
        return false;
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    size_t bytes = layout_numel(&layout) * dtype_size(tensor->dtype);
    return layout_is_contiguous(&layout) && bytes > storage->allocated / 2;
}

static Tensor *take_tensor(Context *ctx, const Tensor *tensor, Error *err)
{
    Storage *pooled = tensor->storage, *block = storage_over(pooled->data, pooled->allocated, NULL, err);
    Storage *elements = block ? storage_within(block, 0, pooled->allocated, err) : NULL;
    Layout layout;
    tensor_layout(tensor, ALL_EXAMPLES, &layout);
    layout_make_contiguous(&layout);
    Tensor *host = elements ? tensor_new(NULL, elements, tensor->dtype, &layout, err) : NULL;
    if (host) {
        block->data = cpu_backend_disown(ctx->cpu, pooled->data);
        block->origin = NULL; /* So it is freed with the tensor. */
        ctx->counters.live_bytes -= pooled->allocated;
        pooled->data = NULL;
    }
    storage_release(elements);
    storage_release(block);
    return host;
}

/* As context_export, but what nothing else refers to gives up its memory. The caller releases `host` in any case. */
static bool hand_over(Context *ctx, Value value, int depth, Value *host, Error *err)
{
    *host = value_none();
    if (value.kind == VALUE_TENSOR && can_leave(ctx, value.tensor)) {
        Tensor *tensor = take_tensor(ctx, value.tensor, err);
        if (tensor) *host = value_tensor(tensor);
        return tensor != NULL;
    }
    if (value.kind < VALUE_TUPLE || *value.refs != 1 || value.list->copies || depth == MAX_HANDED_DEPTH)
        return context_export(ctx, value, host, err);
    if (!list_new(NULL, value.kind, value.list->count, host, err)) return false;
    List *list = host->list;
    list->type = value.list->type;
    while (list->count < value.list->count) {
        size_t i = list->count++;
        if (!hand_over(ctx, value.list->items[i], depth + 1, &list->items[i], err)) return false;
    }
    return true;
}

/* Gives the state its own copy of whatever it has kept of an argument, whose memory is only lent for the call. */
static bool copy_kept(Context *ctx, Value imported, bool is_kept, Error *err)
{
    if (imported.kind < VALUE_TENSOR) return true;
    is_kept |= *imported.refs > 1;
    if (imported.kind == VALUE_TENSOR) {
        Storage *storage = imported.tensor->storage;
        return !storage->origin || !(is_kept || storage->refs > 1) || storage_promote(ctx, storage, err);
    }
    for (size_t i = 0; i < imported.list->count; i++) {
        if (!copy_kept(ctx, imported.list->items[i], is_kept, err)) return false;
    }
    return true;
}

static bool pause_state(Caller *caller, Error *err)
{
    Context *ctx = &caller->ctx;
    context_forget_failure(ctx, 0);
    ctx->failed_count = 0;
    context_activate(ctx, ctx->batch);
    for (size_t i = 0; i < caller->import_count && !caller->has_lost_state; i++)
        caller->has_lost_state = !copy_kept(ctx, caller->imports[i].imported, false, err);
    forget_imports(caller);
    if (caller->has_lost_state) context_end(ctx);
    return !caller->has_lost_state;
}

static void end_call(Caller *caller)
{
    Context *ctx = &caller->ctx;
    context_end(ctx);
    if (!ctx->wrote_frozen) return;
    forget_imports(caller);
    forget_slots(caller);
    ctx->wrote_frozen = false;
}

static bool compute(Caller *caller, const Code *code, const Arguments *arguments, Task *task, Error *err)
{
    Context *ctx = &caller->ctx;
    Value *args = mem_alloc(arguments->entry->param_count, sizeof *args, err), result = value_none();
    bool ok = args && import_arguments(caller, arguments, args, err) &&
              begin(caller, arguments->entry->module_slots, task->index, err) &&
              run_with_tape(ctx, &caller->tape, caller->formulas, code, args, &result, err) &&
              (!ctx->active || hand_over(ctx, result, 0, &task->result, err));
    if (ok && ctx->examples[0].failure) {
        *err = *ctx->examples[0].failure;
        ok = false;
    }
    value_release(result);
    mem_free(args);
    return ok;
}

void caller_call(Caller *caller, const Code *code, const Arguments *arguments, Task *task)
{
    Error err;
    caller->printed = &task->printed;
    bool ok = compute(caller, code, arguments, task, &err);
    if (caller->keeps_state && caller->ctx.batch) {
        ok = pause_state(caller, &err) && ok;
    } else {
        end_call(caller);
    }
    if (!ok) task_fail(task, &err);
}
