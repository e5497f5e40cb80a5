/* training.c: the `training` flags of a tree's modules. */
#include "import/tree_builder.h"

/* Returns whether any flag was on. */
static bool visit_flags(const ModuleTree *tree, bool clear)
{
    bool any = false;
    for (size_t c = 0; c < tree->class_count; c++) {
        const Member *member = module_member(&tree->classes[c]->type, "training");
        for (int i = 0; member && i < member->attribute.count; i++) {
            Value *flag = &tree->module_slots.slots.list->items[member->attribute.slots[i]];
            if (member->is_cell) flag = &flag->list->items[0];
            if (flag->kind != VALUE_BOOL || !flag->i) continue;
            any = true;
            if (clear) *flag = value_bool(false);
        }
    }
    return any;
}

const char *module_tree_training_note(const ModuleTree *tree)
{
    if (tree->always_trains)
        return "training mode is fixed in its trace, so --eval cannot switch it; trace or export it after model.eval()";
    if (!visit_flags(tree, false)) return NULL;
    return "saved in training mode, and runs that way; --eval switches it (the option eval, in C or Python)";
}

void module_tree_eval(ModuleTree *tree)
{
    visit_flags(tree, true);
}
