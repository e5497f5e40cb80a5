#include "base/memory.h"
#include "import/aten/aten.h"
#include "import/torchscript/printed.h"

SavedModel *saved_new(Error *err)
{
    return mem_zeroed(1, sizeof(SavedModel), err);
}

void saved_free(SavedModel *saved)
{
    if (!saved) return;
    module_tree_free(&saved->tree);
    mem_free(saved);
}

bool saved_load(SavedModel *saved, const SavedParts *parts, Error *err)
{
    saved->version = parts->version;
    saved->dialect = (Dialect){.global_path = printed_name,
                               .member = printed_member,
                               .class_type = printed_class_type,
                               .statement = lower_printed_statement,
                               .call = lower_printed_call,
                               .value = printed_value,
                               .followed = printed_number,
                               .variant = printed_variant};
    if (!module_tree_init(&saved->tree, err)) return false;
    saved->tree.compiler->dialect = &saved->dialect;
    if (!aten_index(saved->tree.compiler, saved->version, RULES_EXACT) || !printed_bind_files(saved, parts) ||
        !saved_bind_values(saved, parts))
        return false;
    saved_find_mode(saved, parts->is_trace);
    return true;
}

ModuleTree *saved_tree(SavedModel *saved)
{
    return &saved->tree;
}

bool saved_restorer(SavedModel *saved, Function **restorer, Error *err)
{
    *restorer = NULL;
    if (saved->unrestored_count == 0) return true;
    Lowering fn;
    if (!module_tree_begin(&saved->tree, "__setstate__", NULL, 0, &fn, err)) return false;
    for (size_t i = 0; i < saved->unrestored_count; i++) {
        const Unrestored *next = &saved->unrestored[i];
        Argument held[] = {{.value = emit_held(&fn, &next->object)}, {.value = emit_held(&fn, &next->state)}};
        Arguments args = {.items = held, .count = COUNT_OF(held)};
        if (!held[0].value || !held[1].value || !invoke_definition(&fn, next->method, &args)) return false;
    }
    *restorer = module_tree_finish(&fn, emit_none(&fn));
    return *restorer;
}
