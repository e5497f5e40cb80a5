/* table.c: indexes the rows by name, and parses those of a name when it is first called. */
#include <stdlib.h>
#include <string.h>

#include "import/aten/aten.h"
#include "ops/prelude_files.h"

static bool add_row(Compiler *compiler, Span text, int version, Rules rules)
{
    const char *line = text.source->text + text.start;
    size_t length = strcspn(line, ".@("), heading = strcspn(line, "(");
    const char *bound = memchr(line, '@', heading);
    if (bound && version > strtol(bound + 1, NULL, 10)) return true;
    const char *name = arena_string(compiler->arena, line, length, compiler->err);
    AtenRow *row = name ? arena_alloc(compiler->arena, 1, sizeof *row, compiler->err) : NULL;
    if (!row) return false;
    text.start += (uint32_t)heading;
    row->definition = (Definition){.name = name, .text = text, .scope = &compiler->prelude, .rules = rules};
    return overloads_add(compiler, &compiler->aten, name, &row->definition);
}

static const char *end_of_row(const char *line)
{
    const char *end = strchrnul(line, '\n');
    while (end[0] && end[1] == ' ')
        end = strchrnul(end + 1, '\n');
    return end;
}

static bool index_table(Compiler *compiler, const Source *table, int version, Rules rules)
{
    for (const char *line = table->text, *end; *line; line = end + (*end == '\n')) {
        end = line[0] == '\n' ? line : end_of_row(line);
        Span text = {table, (uint32_t)(line - table->text), (uint32_t)(end - table->text)};
        if (line[0] != '#' && line[0] != '\n' && !add_row(compiler, text, version, rules)) return false;
    }
    return true;
}

bool aten_index(Compiler *compiler, int version, Rules rules)
{
    for (Source file = {0}; prelude_next(&file);) {
        if (!prelude_has_extension(&file, ".table")) continue;
        Source *table = arena_raw(compiler->arena, 1, sizeof *table, compiler->err);
        if (!table) return false;
        *table = file;
        if (!index_table(compiler, table, version, rules)) return false;
    }
    return true;
}

/* No default holds a round bracket, so the first that closes ends the parameters. */
static Span parameters_of(Span row)
{
    const char *text = row.source->text;
    row.end = (uint32_t)(strchr(text + row.start, ')') + 1 - text);
    return row;
}

static bool expand_options(Compiler *compiler, Ast *parameters)
{
    static const char text[] = "(dtype: Optional[dtype] = None, layout: Optional[int] = None,"
                               " device: Optional[device] = None, pin_memory: Optional[bool] = None)";
    static const Source source = {.name = "**options", .text = text, .length = sizeof text - 1, .is_prelude = true};
    Ast **written = parameters->items;
    int count = parameters->count;
    parameters->items = NULL;
    parameters->count = 0;
    parameters->capacity = 0;
    for (int i = 0; i < count; i++) {
        if (written[i]->integer != 2) {
            if (!ast_append(compiler->arena, parameters, written[i], compiler->err)) return false;
            continue;
        }
        const Ast *options =
            parse(compiler->arena, (Span){&source, 0, sizeof text - 1}, GOAL_SIGNATURE, NULL, compiler->err);
        for (int j = 0; options && j < options->left->count; j++) {
            if (!ast_append(compiler->arena, parameters, options->left->items[j], compiler->err)) return false;
        }
        if (!options) return false;
    }
    return true;
}

static bool parse_row(Compiler *compiler, AtenRow *row)
{
    Span text = row->definition.text, parameters = parameters_of(text);
    Ast *heading = parse(compiler->arena, parameters, GOAL_SIGNATURE, NULL, compiler->err);
    if (!heading || !expand_options(compiler, heading->left)) return false;
    const char *start = text.source->text, *equals = memchr(start + parameters.end, '=', text.end - parameters.end);
    if (equals) {
        text.start = (uint32_t)(equals + strlen("= ") - start);
        row->body = parse(compiler->arena, text, GOAL_EXPRESSION, NULL, compiler->err);
        if (!row->body) return false;
    }
    row->definition.syntax = heading;
    return true;
}

bool aten_rows(Compiler *compiler, const char *name, const Overloads **rows)
{
    *rows = names_find(&compiler->aten, name);
    for (size_t i = 0; *rows && i < (*rows)->count; i++) {
        Definition *definition = (*rows)->items[i];
        if (!definition->syntax && !parse_row(compiler, (AtenRow *)definition)) return false;
        if (!definition_signature(compiler, definition)) return false;
    }
    return true;
}
