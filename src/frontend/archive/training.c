/* training.c: the `training` flags of a saved model's modules. */
#include "frontend/archive/printed.h"

/* Returns whether any flag was on. */
static bool visit_flags(const SavedModel *saved, bool clear)
{
    bool any = false;
    for (size_t c = 0; c < saved->class_count; c++) {
        const Member *member = module_member(&saved->classes[c]->type, "training");
        for (int i = 0; member && i < member->attribute.count; i++) {
            Value *flag = &saved->holdings.slots.list->items[member->attribute.slots[i]];
            if (member->is_cell) flag = &flag->list->items[0];
            if (flag->kind != VALUE_BOOL || !flag->i) continue;
            any = true;
            if (clear) *flag = value_bool(false);
        }
    }
    return any;
}

bool saved_is_training(const SavedModel *saved)
{
    return visit_flags(saved, false);
}

void saved_eval(SavedModel *saved)
{
    visit_flags(saved, true);
}
