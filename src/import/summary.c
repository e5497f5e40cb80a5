/* summary.c: what `tsi check` says of a tree of modules. */
#include <inttypes.h>

#include "base/address_map.h"
#include "import/tree_builder.h"

typedef struct {
    int64_t tensors, elements;
} Count;

typedef struct {
    AddressMap seen; /* Tied weights count once. */
    Count parameters, others;
} Census;

/* Loading has limited the depth. */
static bool count_tensors(Census *census, Value value, Count *count, Error *err)
{
    size_t ignored;
    if (value.kind < VALUE_TENSOR || address_map_find(&census->seen, value.refs, &ignored)) return true;
    if (!address_map_put(&census->seen, value.refs, 0, err)) return false;
    if (value.kind == VALUE_TENSOR) {
        Layout layout;
        tensor_layout(value.tensor, ALL_EXAMPLES, &layout);
        count->tensors++;
        if (__builtin_add_overflow(count->elements, layout_numel(&layout), &count->elements))
            count->elements = INT64_MAX;
    }
    for (size_t i = 0; value.kind >= VALUE_TUPLE && i < value.list->count; i++) {
        if (!count_tensors(census, value.list->items[i], count, err)) return false;
    }
    return true;
}

static bool count_member(Census *census, const Member *member, Count *count, Error *err)
{
    const Attribute *attribute = &member->attribute;
    for (int i = 0; i < attribute->count; i++) {
        if (!count_tensors(census, module_slots_at(attribute->module_slots, attribute->slots[i]), count, err))
            return false;
    }
    return true;
}

static bool count_attributes(const ModuleTree *tree, Census *census, bool only_parameters, Error *err)
{
    for (size_t c = 0; c < tree->class_count; c++) {
        const Class *class = tree->classes[c];
        for (int i = 0; class->module && i < class->module->count; i++) {
            const Member *member = &class->module->members[i];
            if (only_parameters && !member->is_parameter) continue;
            if (!count_member(census, member, only_parameters ? &census->parameters : &census->others, err))
                return false;
        }
    }
    return true;
}

static void write_count(const char *label, Count count, Text *out)
{
    text_printf(out, "%s: %" PRId64 " in %" PRId64 " tensor%s\n", label, count.elements, count.tensors,
                count.tensors == 1 ? "" : "s");
}

static bool write_sizes(const ModuleTree *tree, Text *out, Error *err)
{
    Census census = {0};
    bool ok = count_attributes(tree, &census, true, err) && count_attributes(tree, &census, false, err);
    for (size_t i = 0; ok && i < tree->constant_count; i++)
        ok = count_member(&census, &tree->constants[i], &census.others, err);
    address_map_free(&census.seen);
    write_count("parameters", census.parameters, out);
    write_count("buffers and constants", census.others, out);
    return ok;
}

static bool write_method(ModuleTree *tree, const char *name, Text *out, Error *err)
{
    const Function *entry = module_tree_entry(tree, name, err);
    if (!entry) return false;
    function_write_signature(entry, out);
    text_putc(out, '\n');
    return true;
}

bool module_tree_describe(ModuleTree *tree, const char *entry, Text *out, Error *err)
{
    const char *training = module_tree_training_note(tree);
    if (training) text_printf(out, "%s\n", training);
    if (entry && !write_method(tree, entry, out, err)) return false;
    for (int i = 0; !entry && module_tree_method_name(tree, i); i++) {
        if (!write_method(tree, module_tree_method_name(tree, i), out, err)) return false;
    }
    return write_sizes(tree, out, err);
}
