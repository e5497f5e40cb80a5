#include "grad/rules.h"

#include <stdio.h>

#include "base/memory.h"

enum { NAME_SIZE = 128, NAMED_FORMULA = -1 };

static const char *const combines[] = {"", "sum", "prod", "max", "min", "logsumexp", "assign", "factors"};

typedef struct {
    const char *start;
    int length;
} Word;

/* The derivatives that the prelude cannot spell, since it cannot pass on any number of arguments. */
static const struct {
    const char *name;
    OpId op;
    const char *parameters[2];
    int rest;
} variadic_rules[] = {
    {"_d_subscript_self", ID_ADD_SUBSCRIPT, {"total", "grad"}, 1},
    {"_d_assign_subscript_self", ID_ASSIGN_SUBSCRIPT, {"copy", "zero"}, 2},
    {"_d_assign_subscript_value", ID_SUBSCRIPT, {"grad"}, 2},
    {"_d_add_subscript_value", ID_SUBSCRIPT, {"grad"}, 2},
};

/* The name of parameter `index`; empty if there are not so many. */
static Word parameter_name(const char *schema, int index)
{
    int depth = 0;
    for (const char *at = strchr(schema, '('); *at && (depth > 1 || *at != ')'); at++) {
        depth += (*at == '(' || *at == '[') - (*at == ')' || *at == ']');
        if (depth != 1 || (*at != '(' && *at != ',')) continue;
        const char *name = at + 1 + strspn(at + 1, " *");
        int length = (int)strcspn(name, ":,)");
        if (length > 0 && index-- == 0) return (Word){name, length};
    }
    return (Word){"", 0};
}

static int find_parameter(const char *schema, Word wanted)
{
    for (int index = 0;; index++) {
        Word name = parameter_name(schema, index);
        if (name.length == 0) return -1;
        if (name.length == wanted.length && memcmp(name.start, wanted.start, name.length) == 0) return index;
    }
}

int schema_parameter(const char *schema, const char *name)
{
    return find_parameter(schema, (Word){name, (int)strlen(name)});
}

static bool read_parameter(const char *schema, const char *name, RuleParameter *parameter)
{
    static const char *const kinds[] = {
        [SOURCE_GRAD] = "grad",   [SOURCE_TOTAL] = "total",   [SOURCE_FACTORS] = "factors",
        [SOURCE_COPY] = "copy",   [SOURCE_ZERO] = "zero",     [SOURCE_POSITION] = "position",
        [SOURCE_START] = "start", [SOURCE_OUTPUT] = "output", [SOURCE_INDICES] = "indices",
    };
    Word word = {name, (int)strlen(name)};
    int suffix = (int)strlen("_like");
    parameter->outline = word.length > suffix && strcmp(name + word.length - suffix, "_like") == 0;
    if (parameter->outline) word.length -= suffix;
    parameter->kind = SOURCE_ARGUMENT;
    parameter->argument = find_parameter(schema, word);
    for (size_t kind = 0; parameter->argument < 0 && kind < COUNT_OF(kinds); kind++) {
        if (strncmp(kinds[kind], name, word.length) == 0 && !kinds[kind][word.length]) parameter->kind = kind;
    }
    return parameter->kind != SOURCE_ARGUMENT || parameter->argument >= 0;
}

static const Rule *make_rule(Tape *tape, const char *schema, Rule fields, const char *const *names)
{
    Rule *rule = arena_raw(&tape->arena, 1, sizeof *rule, &tape->error);
    if (!tape_check(tape, rule)) return NULL;
    *rule = fields;
    for (int i = 0; i < rule->count; i++) {
        if (i == RULE_MAX_PARAMETERS || !read_parameter(schema, names[i], &rule->parameters[i])) {
            tape_check(tape,
                       error_set(&tape->error, "internal error: a derivative of %s takes '%s'", schema, names[i]));
            return NULL;
        }
        rule->accumulates |= rule->parameters[i].kind == SOURCE_TOTAL;
        rule->defers |= rule->parameters[i].kind == SOURCE_FACTORS;
    }
    return rule;
}

static const Formula *find_formula(Tape *tape, const char *name)
{
    const Formula *formula = NULL;
    return tape_check(tape, tape->formulas->find(tape->formulas, name, &formula, &tape->error)) ? formula : NULL;
}

static const Rule *look_up(Tape *tape, const Step *step, int operand, const char *combine)
{
    if (!step->derivative) return NULL;
    char name[NAME_SIZE];
    const char *schema = step->schema, *stem = step->derivative + strspn(step->derivative, "_");
    Word parameter = parameter_name(schema, operand);
    snprintf(name, sizeof name, "_d_%.*s_%s%s%.*s", (int)strcspn(stem, "("), stem, combine, combine[0] ? "_" : "",
             parameter.length, parameter.start);
    for (size_t i = 0; i < COUNT_OF(variadic_rules); i++) {
        if (strcmp(variadic_rules[i].name, name) != 0) continue;
        const char *const *names = variadic_rules[i].parameters;
        Rule fields = {.op = op_find(variadic_rules[i].op), .rest = variadic_rules[i].rest, .count = names[1] ? 2 : 1};
        return make_rule(tape, schema, fields, names);
    }
    const Formula *formula = find_formula(tape, name);
    if (!formula && combine[0]) return look_up(tape, step, operand, "");
    return formula ? make_rule(tape, schema, (Rule){.formula = formula, .count = formula->count}, formula->names)
                   : NULL;
}

static const void *remember(Tape *tape, const void *address, int number, const void *item)
{
    TableSlot *slot = tape->halted ? NULL : table_put(&tape->rules, address, number, &tape->error);
    if (slot) slot->item = item;
    tape_check(tape, slot);
    return item;
}

const char *const *rule_combine(Value name)
{
    for (size_t i = 0; name.kind == VALUE_STRING && i < COUNT_OF(combines); i++) {
        if (strcmp(combines[i], name.string->bytes) == 0) return &combines[i];
    }
    return combines;
}

const Rule *rule_find(Tape *tape, const Step *step, int operand, const char *const *combine)
{
    if (!combine) combine = combines;
    int number = operand * (int)COUNT_OF(combines) + (int)(combine - combines);
    const TableSlot *known = table_find(&tape->rules, step->schema, number);
    return known ? known->item : remember(tape, step->schema, number, look_up(tape, step, operand, *combine));
}

const Rule *rule_for_factors(Tape *tape, const Step *step)
{
    const Rule *plain = rule_find(tape, step, 0, NULL);
    const Rule *rule = rule_find(tape, step, 0, &combines[COUNT_OF(combines) - 1]);
    return rule && plain && rule->formula != plain->formula ? rule : NULL;
}

Value tape_call(Tape *tape, const char *name, const Value *args)
{
    const TableSlot *known = table_find(&tape->rules, name, NAMED_FORMULA);
    const Formula *formula = known ? known->item : remember(tape, name, NAMED_FORMULA, find_formula(tape, name));
    if (!formula && !tape->halted) tape_check(tape, error_set(&tape->error, "internal error: %s is missing", name));
    return tape_formula(tape, formula, args);
}
