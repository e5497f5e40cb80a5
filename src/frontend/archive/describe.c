/* describe.c: what `tsi check` says of a saved model. */
#include <inttypes.h>

#include "base/address_map.h"
#include "base/memory.h"
#include "frontend/archive/printed.h"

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
        if (!count_tensors(census, holdings_at(attribute->holdings, attribute->slots[i]), count, err)) return false;
    }
    return true;
}

static bool count_attributes(const SavedModel *saved, Census *census, bool only_parameters, Error *err)
{
    for (size_t c = 0; c < saved->class_count; c++) {
        const Class *class = saved->classes[c];
        for (int i = 0; class->module && i < class->module->count; i++) {
            const Member *member = &class->module->members[i];
            if (only_parameters && !class_lists_name(class, "__parameters__", member->attribute.name)) continue;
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

static bool write_sizes(const SavedModel *saved, Text *out, Error *err)
{
    Census census = {0};
    bool ok = count_attributes(saved, &census, true, err) && count_attributes(saved, &census, false, err);
    for (size_t i = 0; ok && i < saved->constant_count; i++)
        ok = count_member(&census, &saved->constants[i], &census.others, err);
    address_map_free(&census.seen);
    write_count("parameters", census.parameters, out);
    write_count("buffers and constants", census.others, out);
    return ok;
}

typedef struct {
    Lowering *fn;
    NameTable seen; /* Spellings of operators, and messages. */
    Text *out;
    int count;
} Findings;

/* False for anything that is not a dotted name. */
static bool write_dotted(const Ast *expression, bool as_path, Text *out)
{
    if (expression->kind == AST_NAME) {
        text_puts(out, as_path && names_equal(expression->text, "torch") ? "aten" : expression->text);
        return true;
    }
    if (expression->kind != AST_ATTRIBUTE || !write_dotted(expression->value, as_path, out)) return false;
    text_printf(out, ".%s", expression->text);
    return true;
}

static bool check_callee(Findings *findings, const Ast *callee)
{
    Lowering *fn = findings->fn;
    Text path = {0};
    bool ok = true;
    if (write_dotted(callee, true, &path) && !names_find(&findings->seen, text_string(&path))) {
        char *kept = arena_string(fn->arena, text_string(&path), path.length, fn->err);
        ok = kept && names_put(fn->arena, &findings->seen, kept, kept, fn->err);
        if (ok && !printed_call_exists(fn, kept)) {
            text_puts(findings->out, findings->count++ > 0 ? ", " : "");
            write_dotted(callee, false, findings->out);
        }
    }
    text_free(&path);
    return ok;
}

static bool find_unsupported(Findings *findings, const Ast *node)
{
    if (!node) return true;
    if (node->kind == AST_CALL && !check_callee(findings, node->value)) return false;
    const Ast *parts[] = {node->condition, node->left, node->right, node->value, node->body, node->otherwise};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (!find_unsupported(findings, parts[i])) return false;
    }
    for (int i = 0; i < node->count; i++) {
        if (!find_unsupported(findings, node->items[i])) return false;
    }
    return true;
}

/* Operators are sought in all the code. Other gaps are known only of the methods that were compiled. */
static bool write_gaps(SavedModel *saved, Text *out, Error *err)
{
    Lowering fn;
    if (!saved_begin(saved, "check", NULL, 0, &fn, err)) return false;
    Findings findings = {.fn = &fn, .out = out};
    text_puts(out, "unsupported operators: ");
    for (size_t i = 0; i < saved->source_count; i++) {
        if (!find_unsupported(&findings, saved->syntax[i])) return false;
    }
    text_puts(out, findings.count > 0 ? "\n" : "none\n");
    for (size_t i = 0, shown = 0; i < saved->gap_count; i++) {
        const Gap *gap = &saved->gaps[i];
        if (names_find(&findings.seen, gap->message)) continue;
        if (!names_put(&saved->arena, &findings.seen, gap->message, (Gap *)gap, err)) return false;
        if (shown++ == 0) text_puts(out, "lines that fail if they are reached:\n");
        text_printf(out, "  %s:%d: %s\n", gap->span.source->name, span_position(gap->span).line, gap->message);
    }
    return true;
}

static bool write_method(SavedModel *saved, const char *name, Text *out, Error *err)
{
    const Function *entry = saved_entry(saved, name, err);
    if (!entry) return false;
    function_write_signature(entry, out);
    text_putc(out, '\n');
    return true;
}

bool saved_describe(SavedModel *saved, const char *entry, Text *out, Error *err)
{
    text_printf(out, "module %s, in an archive of version %d\n", saved->root_class->type.name, saved->version);
    if (saved_is_training(saved)) text_puts(out, "saved in training mode; --eval switches it\n");
    if (entry && !write_method(saved, entry, out, err)) return false;
    for (int i = 0; !entry && saved_method_name(saved, i); i++) {
        if (!write_method(saved, saved_method_name(saved, i), out, err)) return false;
    }
    return write_sizes(saved, out, err) && write_gaps(saved, out, err);
}
