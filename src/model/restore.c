#include "model/restore.h"

#include "batch/transform/transform.h"
#include "cpu/cpu.h"
#include "interp/interp.h"

/* Loading must end, whatever the file holds. */
enum { MAX_RESTORING_STEPS = 10000000 };

static void discard_print(void *data, int64_t index, const char *text, size_t length)
{
    (void)data, (void)index, (void)text, (void)length;
}

static bool run_restorer(Context *ctx, const Code *code, const ModuleSlots *saved, ModuleSlots *restored, Error *err)
{
    Value imported = value_none(), result = value_none();
    bool ok = module_slots_import(ctx, saved, &imported, err) && context_begin(ctx, &(int64_t){0}, 1, err) &&
              module_slots_enter(ctx, imported, err) && interp_run(ctx, code, NULL, &result, err);
    if (ok && ctx->examples[0].failure) {
        *err = *ctx->examples[0].failure;
        ok = false;
    }
    ok = ok && module_slots_export(ctx, 0, restored, err);
    value_release(result);
    context_end(ctx);
    value_release(imported);
    return ok;
}

bool restore_state(SavedModel *saved, Error *err)
{
    Function *restorer;
    if (!saved_restorer(saved, &restorer, err)) return false;
    if (!restorer) return true;
    Arena arena = {0};
    BatchProgram program;
    bool ok = batch_transform(&arena, restorer, NULL, (TransformOptions){0}, &program, err);
    const Code *code = ok ? code_compile(&arena, program.body, err) : NULL;
    Backend *cpu = code ? cpu_backend_new(1, err) : NULL;
    RunOptions options = {.max_steps = MAX_RESTORING_STEPS, .print = discard_print};
    Context ctx = {0};
    ModuleSlots *module_slots = module_tree_slots(saved_tree(saved)), restored = {0};
    ok = cpu && context_init(&ctx, cpu, cpu, &options, err) && run_restorer(&ctx, code, module_slots, &restored, err);
    context_destroy(&ctx);
    if (cpu) cpu->destroy(cpu);
    arena_free(&arena);
    module_slots_free(ok ? module_slots : &restored);
    if (ok) *module_slots = restored;
    return ok;
}
