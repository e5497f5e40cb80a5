/* overload.c: fits arguments to signatures. The best overload is the one whose worst conversion is mildest, then the
 * one with the fewest conversions, then the first. */
#include <string.h>

#include "base/memory.h"
#include "frontend/lowering/lowering.h"

enum { LISTED_OVERLOADS = 6 };

bool arguments_push(Lowering *fn, Arguments *args, Argument argument)
{
    if (!argument.value || !ARENA_RESERVE(fn->function->arena, args->items, args->capacity, args->count + 1, fn->err))
        return false;
    args->items[args->count++] = argument;
    return true;
}

static int formal_named(const Signature *signature, const char *name)
{
    for (int i = 0; i < signature->count; i++) {
        if (!signature->formals[i].variadic && names_equal(signature->formals[i].name, name)) return i;
    }
    return -1;
}

static int formal_for_keyword(const Definition *definition, const char *keyword)
{
    static const char *const synonyms[][2] = {{"input", "self"}, {"axis", "dim"}, {"keepdims", "keepdim"}};
    int index = formal_named(definition->signature, keyword);
    for (size_t i = 0; index < 0 && definition->rules == RULES_TENSOR && i < COUNT_OF(synonyms); i++) {
        if (names_equal(keyword, synonyms[i][0])) index = formal_named(definition->signature, synonyms[i][1]);
    }
    return index;
}

int match_argument(const Match *match, const Arguments *args, int formal)
{
    if (formal < match->positional && formal < match->definition->signature->positional_count) return formal;
    for (int i = match->positional; i < args->count; i++) {
        if (formal_for_keyword(match->definition, args->items[i].keyword) == formal) return i;
    }
    return -1;
}

const Type *match_type(Lowering *fn, const Match *match, int index)
{
    const Formal *formal = &match->definition->signature->formals[index];
    const Type *type =
        index == match->packed && !formal->variadic ? type_member(formal->type, TYPE_LIST)->items[0] : formal->type;
    return type_substitute(fn->arena, type, &match->bindings, fn->err);
}

/* The formal that takes several arguments: a variadic one, or the list in `x.view(2, 3)`. */
static int find_packed(const Match *match, const Arguments *args)
{
    const Signature *signature = match->definition->signature;
    int last = signature->positional_count - 1;
    if (last + 1 < signature->count && signature->formals[last + 1].variadic) return last + 1;
    if (match->definition->rules != RULES_TENSOR || last < 0 || match->positional <= last) return -1;
    const Type *list = type_member(signature->formals[last].type, TYPE_LIST);
    if (!list || (list->items[0]->kind != TYPE_INT && list->items[0]->kind != TYPE_TENSOR)) return -1;
    const Var *first = args->items[last].value;
    bool several = match->positional > last + 1;
    if (first->type->kind != TYPE_TENSOR) return several && type_is_number(first->type) ? last : -1;
    bool fits_alone = conversion_rank(first, signature->formals[last].type, RULES_TENSOR) != RANK_NONE;
    return several || !fits_alone ? last : -1;
}

static bool miss(Match *match, Misfit misfit, int formal, int argument)
{
    match->misfit = misfit;
    match->formal = formal;
    match->argument = argument;
    return false;
}

static bool fits_shape(Match *match, const Arguments *args)
{
    const Signature *signature = match->definition->signature;
    if (match->packed < 0 && match->positional > signature->positional_count)
        return miss(match, MISFIT_COUNT, signature->count, signature->positional_count);
    for (int i = match->positional; i < args->count; i++) {
        int formal = formal_for_keyword(match->definition, args->items[i].keyword);
        if (formal < 0) return miss(match, MISFIT_KEYWORD, 0, i);
        if (match_argument(match, args, formal) != i) return miss(match, MISFIT_REPEATED, formal, i);
    }
    for (int i = 0; i < signature->count; i++) {
        const Formal *formal = &signature->formals[i];
        if (!formal->variadic && !formal->default_syntax && match_argument(match, args, i) < 0)
            return miss(match, MISFIT_MISSING, i, -1);
    }
    return true;
}

/* The arguments [first, end) go to a formal. */
static int argument_range(const Match *match, const Arguments *args, int formal, int *end)
{
    int first = formal == match->packed ? formal : match_argument(match, args, formal);
    *end = formal == match->packed ? match->positional : first < 0 ? first : first + 1;
    return first;
}

/* An empty display binds only what nothing else has. */
static bool bind_variables(Lowering *fn, Match *match, const Arguments *args, bool from_empty)
{
    const Signature *signature = match->definition->signature;
    for (int formal = 0; formal < signature->count; formal++) {
        const Type *pattern = signature->formals[formal].type;
        for (int end, i = argument_range(match, args, formal, &end); i < end; i++) {
            const Var *value = args->items[i].value;
            if (is_empty_display(value) != from_empty) continue;
            Bindings learnt = match->bindings;
            if (!type_bind(fn->arena, pattern, value->type, &learnt, fn->err)) return false;
            for (int v = 0; v < TYPE_VARIABLE_COUNT; v++) {
                if (from_empty && match->bindings.types[v]) learnt.types[v] = match->bindings.types[v];
            }
            match->bindings = learnt;
        }
    }
    return true;
}

static bool is_literal(const Var *value, const Ast *literal)
{
    const Value *constant = constant_of(value);
    if (!constant) return false;
    if (literal->kind == AST_STRING)
        return constant->kind == VALUE_STRING && names_equal(constant->string->bytes, literal->text);
    return constant->kind == (literal->kind == AST_BOOL ? VALUE_BOOL : VALUE_INT) &&
           constant->i == (int64_t)literal->integer;
}

static bool rank_arguments(Lowering *fn, Match *match, const Arguments *args)
{
    const Definition *definition = match->definition;
    for (int formal = 0; formal < definition->signature->count; formal++) {
        const Ast *literal = definition->signature->formals[formal].literal;
        bool packs = formal == match->packed && !definition->signature->formals[formal].variadic;
        for (int end, i = argument_range(match, args, formal, &end); i < end; i++) {
            const Var *value = args->items[i].value;
            match->expected = match_type(fn, match, formal);
            if (!match->expected) return false;
            bool repeats = definition->signature->formals[formal].repeats > 0 && type_is_number(value->type);
            Rank rank = conversion_rank(value, match->expected, repeats ? RULES_TENSOR : definition->rules);
            if (literal && !is_literal(value, literal)) rank = RANK_NONE;
            if (packs && rank == RANK_EXACT) rank = RANK_WIDENING;
            if (rank == RANK_NONE) {
                miss(match, MISFIT_TYPE, formal, i);
                return true;
            }
            if (rank > match->rank) match->rank = rank;
            match->conversions += rank != RANK_EXACT;
        }
    }
    return true;
}

static bool try_definition(Lowering *fn, Definition *definition, const Arguments *args, Match *match)
{
    const Signature *signature = definition_signature(fn->compiler, definition);
    if (!signature) return false;
    *match = (Match){.definition = definition, .misfit = MISFIT_NONE};
    while (match->positional < args->count && !args->items[match->positional].keyword)
        match->positional++;
    match->packed = find_packed(match, args);
    if (!fits_shape(match, args)) return true;
    if (signature->is_generic && (!bind_variables(fn, match, args, false) || !bind_variables(fn, match, args, true)))
        return false;
    return rank_arguments(fn, match, args);
}

static bool is_better(const Match *match, const Match *best)
{
    if (match->misfit != best->misfit) return match->misfit > best->misfit;
    if (match->misfit == MISFIT_KEYWORD && match->argument != best->argument) return match->argument > best->argument;
    if (match->misfit == MISFIT_KEYWORD)
        return match->definition->signature->count > best->definition->signature->count;
    if (match->misfit != MISFIT_NONE) return match->formal > best->formal;
    return match->rank < best->rank || (match->rank == best->rank && match->conversions < best->conversions);
}

bool overload_select(Lowering *fn, const Overloads *overloads, const Arguments *args, Match *best)
{
    if (!try_definition(fn, overloads->items[0], args, best)) return false;
    for (size_t i = 1; i < overloads->count && (best->misfit != MISFIT_NONE || best->rank != RANK_EXACT); i++) {
        Match match;
        if (!try_definition(fn, overloads->items[i], args, &match)) return false;
        if (is_better(&match, best)) *best = match;
    }
    return true;
}

static void describe_keyword(const Overloads *overloads, const char *keyword, Text *out)
{
    Suggestion suggestion = {.wanted = keyword};
    for (size_t i = 0; i < overloads->count; i++) {
        const Signature *signature = overloads->items[i]->signature;
        for (int j = 0; j < signature->count; j++)
            suggestion_offer(&suggestion, signature->formals[j].name);
    }
    text_printf(out, "has no parameter '%s'%s", keyword, suggestion_text(&suggestion));
}

static void describe_type(Lowering *fn, const Match *miss, const Type *actual, Text *out)
{
    const Definition *definition = miss->definition;
    const Formal *formal = &definition->signature->formals[miss->formal];
    if (formal->literal) {
        text_printf(out, "needs a constant %s for '%s', as the result's type depends on it", spell(fn, formal->type),
                    formal->name);
        return;
    }
    text_printf(out, "needs %s for '%s', not %s%s", spell(fn, miss->expected), formal->name, spell(fn, actual),
                conversion_advice(actual, miss->expected));
    if (formal->assumed) text_puts(out, " (the parameter has no annotation)");
}

/* Whether the receiver is a list whose items are tensors only because it was written `[]`. */
static bool is_untyped_list(const Match *miss, const Arguments *args)
{
    const Var *list = args->items[0].value;
    return names_after(miss->definition->name, "list.") && miss->expected->kind == TYPE_TENSOR &&
           node_is_op(list->node, ID_LIST) && list->node->input_count == 0;
}

static void describe_misfit(Lowering *fn, const Overloads *overloads, const Arguments *args, const Match *miss,
                            Text *out)
{
    const Signature *signature = miss->definition->signature;
    switch (miss->misfit) {
    case MISFIT_COUNT:
        text_printf(out, "takes at most %d positional argument%s, but is given %d", signature->positional_count,
                    signature->positional_count == 1 ? "" : "s", miss->positional);
        break;
    case MISFIT_KEYWORD:
        describe_keyword(overloads, args->items[miss->argument].keyword, out);
        break;
    case MISFIT_REPEATED:
        text_printf(out, "is given '%s' twice", signature->formals[miss->formal].name);
        break;
    case MISFIT_MISSING:
        text_printf(out, "is missing the argument '%s'", signature->formals[miss->formal].name);
        break;
    default:
        describe_type(fn, miss, args->items[miss->argument].value->type, out);
        if (is_untyped_list(miss, args))
            text_puts(out, "; an empty list holds tensors unless annotated, as in 'xs: List[int] = []'");
    }
}

bool overload_report(Lowering *fn, const char *name, const Overloads *overloads, const Arguments *args,
                     const Match *miss)
{
    Text text = {0};
    name = external_spelling(name);
    text_printf(&text, "%s() ", name);
    describe_misfit(fn, overloads, args, miss, &text);
    text_puts(&text, "\nIt can be called as:");
    for (size_t i = 0; i < overloads->count && i < LISTED_OVERLOADS; i++) {
        text_puts(&text, "\n  ");
        definition_write(overloads->items[i], name, &text);
    }
    if (overloads->count > LISTED_OVERLOADS)
        text_printf(&text, "\n  and in %zu more ways", overloads->count - LISTED_OVERLOADS);
    bool points_at_argument = miss->argument >= 0 && args->items[miss->argument].span.source;
    Span span = points_at_argument ? args->items[miss->argument].span : fn->span;
    if (text.failed) {
        error_out_of_memory(fn->err);
    } else {
        error_at(fn->err, span, "%s", text_string(&text));
    }
    text_free(&text);
    return false;
}
