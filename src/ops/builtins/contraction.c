/* Plans for einsum and tensordot, which torch/einsum.ts describes and carries out. They depend on ranks alone.
 * Each dimension has a label: a letter, or a position under the ellipsis. */
#include <string.h>

#include "base/memory.h"
#include "ops/builtins/builtin.h"
#include "runtime/tensor/layout.h"

enum { LETTERS = 'z' + 1, LABELS = LETTERS + MAX_RANK };

/* No label is in one twice, but for an operand's own, which are no more than its rank. */
typedef struct {
    int count;
    uint8_t items[LABELS];
} Labels;

typedef struct {
    Context *ctx;
    Value lists;
    Error *err;
} Planner;

static int find(const Labels *labels, int label)
{
    const uint8_t *found = memchr(labels->items, label, labels->count);
    return found ? (int)(found - labels->items) : -1;
}

static void append(Labels *labels, int label)
{
    labels->items[labels->count++] = (uint8_t)label;
}

static void add_missing(Labels *labels, const Labels *more)
{
    for (int i = 0; i < more->count; i++) {
        if (find(labels, more->items[i]) < 0) append(labels, more->items[i]);
    }
}

/* Those of `labels` that are, or are not, in `others`. */
static Labels filtered(const Labels *labels, const Labels *others, bool are_in)
{
    Labels kept = {0};
    for (int i = 0; i < labels->count; i++) {
        if ((find(others, labels->items[i]) >= 0) == are_in) append(&kept, labels->items[i]);
    }
    return kept;
}

static Labels joined(Labels first, const Labels *second, const Labels *third)
{
    add_missing(&first, second);
    add_missing(&first, third);
    return first;
}

static bool emit(Planner *planner, const Labels *numbers)
{
    Value list;
    if (!list_new(planner->ctx, VALUE_LIST, numbers->count, &list, planner->err)) return false;
    for (int i = 0; i < numbers->count; i++)
        list.list->items[list.list->count++] = value_int(numbers->items[i]);
    return push_owned(planner->lists.list, list, planner->err);
}

/* Where each of `wanted` is in `labels`. */
static bool emit_places(Planner *planner, const Labels *labels, Labels wanted)
{
    for (int i = 0; i < wanted.count; i++)
        wanted.items[i] = (uint8_t)find(labels, wanted.items[i]);
    return emit(planner, &wanted);
}

/* `left` becomes the labels of the result. */
static bool plan_pair(Planner *planner, Labels *left, const Labels *right, const Labels *needed)
{
    Labels shared = filtered(left, right, true), summed = filtered(&shared, needed, false);
    Labels of_left = filtered(needed, left, true), of_right = filtered(needed, right, true);
    Labels batch = filtered(needed, &shared, true);
    Labels rows = filtered(&of_left, right, false), columns = filtered(&of_right, left, false);
    bool is_swapped = rows.count > 0 && columns.count > 0 &&
                      find(needed, columns.items[columns.count - 1]) < find(needed, rows.items[0]);
    Labels counts = {5, {batch.count, rows.count, summed.count, columns.count, is_swapped}}, none = {0};
    Labels result = is_swapped ? joined(batch, &columns, &rows) : joined(batch, &rows, &columns);
    bool ok = emit(planner, &counts);
    if (summed.count == 0) {
        result = filtered(needed, &result, true);
        ok = ok && emit_places(planner, left, of_left) && emit_places(planner, right, of_right) &&
             emit_places(planner, &result, columns) && emit_places(planner, &result, rows);
    } else {
        ok = ok && emit_places(planner, left, joined(batch, &rows, &summed)) &&
             emit_places(planner, right, joined(batch, &summed, &columns)) && emit(planner, &none) &&
             emit(planner, &none);
    }
    *left = result;
    return ok;
}

/* Leaves one dimension for each label that is needed. */
static bool plan_operand(Planner *planner, int64_t position, Labels *labels, const Labels *needed)
{
    Labels distinct = {0}, repeats = {0};
    for (int i = 0; i < labels->count; i++) {
        int first = find(&distinct, labels->items[i]);
        if (first < 0) {
            append(&distinct, labels->items[i]);
        } else {
            append(&repeats, first);
            append(&repeats, distinct.count);
        }
    }
    *labels = filtered(&distinct, needed, true);
    Value which = value_int(position), list;
    return container_of(planner->ctx, VALUE_LIST, &which, 1, &list, planner->err) &&
           push_owned(planner->lists.list, list, planner->err) && emit(planner, &repeats) &&
           emit_places(planner, &distinct, filtered(&distinct, needed, false));
}

typedef struct {
    const char *text;
    int length;
} Term;

static bool is_letter(char c)
{
    return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/* The ellipsis stands for `width` dimensions, which are aligned on the right. Too many labels are cut short. */
static bool read_term(Term term, int width, Labels *labels, Error *err)
{
    bool has_ellipsis = false;
    labels->count = 0;
    for (int i = 0; i < term.length; i++) {
        if (is_letter(term.text[i])) {
            if (labels->count < LETTERS) append(labels, term.text[i]);
        } else if (!has_ellipsis && term.length - i >= 3 && memcmp(term.text + i, "...", 3) == 0) {
            for (int d = width; d > 0 && labels->count < LETTERS; d--)
                append(labels, LABELS - d);
            has_ellipsis = true;
            i += 2;
        } else {
            return error_set(err, "'%.*s' may hold only letters and one '...'", term.length, term.text);
        }
    }
    return true;
}

static bool read_inputs(const char *text, const List *ranks, int example, Labels *inputs, Error *err)
{
    size_t count = 1;
    for (const char *c = text; *c; c++)
        count += *c == ',';
    if (count != ranks->count)
        return error_set(err, "the equation names %zu operands, but %zu were given", count, ranks->count);
    for (size_t i = 0; i < count; i++) {
        Term term = {text, (int)strcspn(text, ",")};
        int rank = (int)value_for(ranks->items[i], example).i;
        if (!read_term(term, rank - (term.length - 3), &inputs[i], err)) return false;
        if (inputs[i].count != rank)
            return error_set(err, "'%.*s' does not fit a %d-d operand", term.length, text, rank);
        text += term.length + 1;
    }
    return true;
}

/* With no text, it has the ellipsis and then the letters that appear once, in their order. */
static bool read_output(const char *text, const Labels *inputs, size_t count, Labels *output, Error *err)
{
    size_t uses[LABELS] = {0};
    int width = 0;
    for (size_t i = 0; i < count; i++) {
        for (int d = 0; d < inputs[i].count; d++)
            uses[inputs[i].items[d]]++;
    }
    while (width < MAX_RANK && uses[LABELS - 1 - width] > 0)
        width++;
    if (!read_term(text ? (Term){text, (int)strlen(text)} : (Term){"...", 3}, width, output, err)) return false;
    for (int label = 0; !text && label < LETTERS; label++) {
        if (uses[label] == 1) append(output, label);
    }
    for (int d = 0; d < output->count; d++) {
        if (uses[output->items[d]] == 0 || find(output, output->items[d]) != d)
            return error_set(err, "each letter of the output '%s' must come from an input, and only once", text);
    }
    return true;
}

/* Prefers one that shares a label, since any other makes an outer product. One that is taken has a count of -1. */
static size_t next_operand(const Labels *labels, const Labels *inputs, size_t count)
{
    size_t first = count;
    for (size_t i = 0; i < count; i++) {
        if (inputs[i].count < 0) continue;
        if (filtered(&inputs[i], labels, true).count > 0) return i;
        if (first == count) first = i;
    }
    return first;
}

static bool plan_operands(Planner *planner, Labels *inputs, size_t count, const Labels *output)
{
    Labels result = {0}, none = {0};
    for (size_t step = 0; step < count; step++) {
        size_t chosen = next_operand(&result, inputs, count);
        Labels labels = inputs[chosen], needed = *output;
        inputs[chosen].count = -1;
        for (size_t i = 0; i < count; i++)
            add_missing(&needed, &inputs[i]);
        Labels wanted = joined(needed, &result, &none);
        if (!plan_operand(planner, (int64_t)chosen, &labels, &wanted)) return false;
        if (step == 0)
            result = labels;
        else if (!plan_pair(planner, &result, &labels, &needed))
            return false;
    }
    return emit_places(planner, &result, *output);
}

static bool plan_equation(Planner *planner, char *text, const List *ranks, Labels *inputs)
{
    char *arrow = strstr(text, "->");
    if (arrow) *arrow = '\0';
    Labels output;
    return read_inputs(text, ranks, planner->ctx->example, inputs, planner->err) &&
           read_output(arrow ? arrow + 2 : NULL, inputs, ranks->count, &output, planner->err) &&
           plan_operands(planner, inputs, ranks->count, &output);
}

static bool einsum_plan(Call *call, Value *result, Error *err)
{
    const String *equation = call->args[0].string;
    const List *ranks = call->args[1].list;
    Planner planner = {call->ctx, .err = err};
    if (!list_new(call->ctx, VALUE_LIST, 8 * ranks->count, &planner.lists, err)) return false;
    char *text = mem_zeroed(equation->length + 1, 1, err);
    Labels *inputs = text ? mem_zeroed(ranks->count + 1, sizeof *inputs, err) : NULL;
    for (size_t i = 0, length = 0; text && i < equation->length; i++) {
        if (equation->bytes[i] != ' ') text[length++] = (char)(equation->bytes[i] ? equation->bytes[i] : '?');
    }
    bool ok = inputs && plan_equation(&planner, text, ranks, inputs);
    mem_free(inputs);
    mem_free(text);
    return give_if(ok, result, planner.lists);
}

static bool tensordot_plan(Call *call, Value *result, Error *err)
{
    const List *left_dims = call->args[1].list, *right_dims = call->args[3].list;
    Labels left = {0}, right = {0};
    for (int d = 0; d < call->args[0].i; d++)
        append(&left, d);
    for (int d = 0; d < call->args[2].i; d++)
        append(&right, MAX_RANK + d);
    for (size_t i = 0; i < left_dims->count; i++) {
        int label, dim;
        if (!dim_wrap(value_for(left_dims->items[i], call->ctx->example).i, left.count, &label, err) ||
            !dim_wrap(value_for(right_dims->items[i], call->ctx->example).i, right.count, &dim, err))
            return false;
        if (left.count == 0 || right.count == 0) return error_set(err, "a 0-d tensor has no dimension to sum over");
        if (find(&right, label) >= 0 || right.items[dim] < MAX_RANK) return error_set(err, "a dimension is repeated");
        right.items[dim] = (uint8_t)label;
    }
    Labels needed = filtered(&left, &right, false), of_right = filtered(&right, &left, false);
    add_missing(&needed, &of_right);
    Planner planner = {call->ctx, .err = err};
    if (!list_new(call->ctx, VALUE_LIST, 5, &planner.lists, err)) return false;
    return give_if(plan_pair(&planner, &left, &right, &needed), result, planner.lists);
}

static const Op ops[] = {
    {"prim.einsum_plan(equation: str, ranks: List[int]) -> List[List[int]]", .builtin = einsum_plan},
    {"prim.tensordot_plan(rank: int, dims: List[int], other_rank: int, other_dims: List[int]) -> List[List[int]]",
     .builtin = tensordot_plan},
};
OP_FAMILY(builtin_contraction, ops);
