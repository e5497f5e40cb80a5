/* library.c: indexes operators by name without parsing them, so that a run pays only for those that it uses.
 * A prelude file is cut into pieces at each line that starts a definition.
 * A function whose name starts with an underscore is a helper, unless `@public` makes it an operator. */
#include <ctype.h>
#include <string.h>

#include "base/memory.h"
#include "frontend/compiler.h"
#include "ops/prelude_files.h"
#include "ops/registry.h"

/* `name = other.name` in a prelude file. */
typedef struct Alias {
    const char *name, *target;
    struct Alias *next;
} Alias;

typedef struct {
    Compiler *compiler;
    const char *folder;
    Alias *aliases;
} Indexer;

const Overloads *library_find(const Compiler *compiler, const char *name)
{
    return names_find(&compiler->operators, name);
}

bool library_is_private(const char *name)
{
    const char *dot = strchr(name, '.');
    return !dot || dot[1] == '_' || names_after(name, "prim.");
}

bool overloads_add(Compiler *compiler, NameTable *table, const char *name, Definition *definition)
{
    if (!name) return false;
    Overloads *overloads = names_find(table, name);
    if (!overloads) {
        overloads = arena_alloc(compiler->arena, 1, sizeof *overloads, compiler->err);
        if (!overloads || !names_put(compiler->arena, table, name, overloads, compiler->err)) return false;
    }
    if (!ARENA_RESERVE(compiler->arena, overloads->items, overloads->capacity, overloads->count + 1, compiler->err))
        return false;
    overloads->items[overloads->count++] = definition;
    return true;
}

static size_t word_length(const char *text)
{
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* What follows `self:` if that opens the parameters; else NULL. */
static const char *self_type(const char *parameters)
{
    const char *rest = names_after(parameters + strspn(parameters, "( \n"), "self:");
    return rest ? rest + strspn(rest, " ") : NULL;
}

static Rules rules_for(const char *name)
{
    static const char *const python[] = {"builtins.", "operator.", "list.", "dict.", "str.", "math.", "unicodedata."};
    for (size_t i = 0; i < COUNT_OF(python); i++) {
        if (names_after(name, python[i])) return RULES_BUILTIN;
    }
    return RULES_TENSOR;
}

static bool add_operator(Compiler *compiler, Definition fields, const char *parameters)
{
    Definition *definition = fields.name ? arena_raw(compiler->arena, 1, sizeof *definition, compiler->err) : NULL;
    if (!definition) return false;
    *definition = fields;
    definition->scope = &compiler->prelude;
    definition->rules = rules_for(fields.name);
    if (!overloads_add(compiler, &compiler->operators, fields.name, definition)) return false;
    const char *function = names_after(fields.name, "torch.");
    if (!function || !self_type(parameters)) return true;
    return overloads_add(compiler, &compiler->operators,
                         names_format(compiler->arena, compiler->err, "Tensor.%s", function), definition);
}

static const char *receiver_namespace(const char *parameters)
{
    static const char *const namespaces[][2] = {{"List", "list"},   {"Dict", "dict"},     {"str", "str"},
                                                {"dtype", "dtype"}, {"device", "device"}, {"float", "float"},
                                                {"int", "int"}};
    const char *type = self_type(parameters);
    for (size_t i = 0; type && i < COUNT_OF(namespaces); i++) {
        if (names_after(type, namespaces[i][0])) return namespaces[i][1];
    }
    return "Tensor";
}

static bool index_function(Indexer *indexer, Span piece, const char *word)
{
    Compiler *compiler = indexer->compiler;
    const char *start = piece.source->text + piece.start;
    int length = (int)word_length(word);
    const char *name;
    if (names_after(start, "@public")) {
        name = names_format(compiler->arena, compiler->err, "%s.%.*s", indexer->folder, length, word);
    } else if (word[0] == '_') {
        name = arena_string(compiler->arena, word, length, compiler->err);
    } else {
        const char *space = start[0] == '@' ? receiver_namespace(word + length) : indexer->folder;
        const char *suffix = names_after(start, "@getter") ? ".getter" : names_after(start, "@setter") ? ".setter" : "";
        name = names_format(compiler->arena, compiler->err, "%s.%.*s%s", space, length, word, suffix);
    }
    return add_operator(compiler, (Definition){.name = name, .text = piece}, word + length);
}

static bool index_alias(Indexer *indexer, const char *line)
{
    Compiler *compiler = indexer->compiler;
    int length = (int)word_length(line);
    const char *target = "";
    for (const char *word = line + length + strlen(" = "); target; word += word_length(word) + 1) {
        const char *part = arena_string(compiler->arena, word, word_length(word), compiler->err);
        target = part && target[0] ? external_member(compiler, target, part) : part;
        if (word[word_length(word)] != '.') break;
    }
    const char *name = names_format(compiler->arena, compiler->err, "%s.%.*s", indexer->folder, length, line);
    Alias *alias = target && name ? arena_raw(compiler->arena, 1, sizeof *alias, compiler->err) : NULL;
    if (!alias) return false;
    *alias = (Alias){name, target, indexer->aliases};
    indexer->aliases = alias;
    return true;
}

static bool index_piece(Indexer *indexer, Span piece)
{
    Compiler *compiler = indexer->compiler;
    const char *line = piece.source->text + piece.start;
    if (line[0] == '@') line = strchr(line, '\n') + 1;
    if (names_after(line, "def ")) return index_function(indexer, piece, line + strlen("def "));
    if (names_after(line, "class ")) {
        line += strlen("class ");
    } else if (line[0] != '_') {
        return index_alias(indexer, line);
    }
    const char *name = arena_string(compiler->arena, line, word_length(line), compiler->err);
    return name && scope_add(compiler, &compiler->prelude, SYMBOL_UNPARSED, name, piece);
}

static bool starts_piece(const char *line)
{
    if (line[0] == '@' || names_after(line, "def ") || names_after(line, "class ")) return true;
    size_t length = word_length(line);
    return length > 0 && names_after(line + length, " = ");
}

static bool index_file(Indexer *indexer, const Source *source)
{
    const char *folder = strchr(source->name, '/') + 1;
    indexer->folder = arena_string(indexer->compiler->arena, folder, strcspn(folder, "/"), indexer->compiler->err);
    if (!indexer->folder) return false;
    Span piece = {0};
    bool decorated = false;
    for (const char *line = source->text; *line; line += *line == '\n') {
        if (!decorated && starts_piece(line)) {
            piece.end = (uint32_t)(line - source->text);
            if (piece.source && !index_piece(indexer, piece)) return false;
            piece = (Span){source, piece.end, (uint32_t)source->length};
        }
        decorated = line[0] == '@';
        line = strchrnul(line, '\n');
    }
    return !piece.source || index_piece(indexer, piece);
}

static bool add_aliases(Compiler *compiler, const Alias *aliases)
{
    for (const Alias *alias = aliases; alias; alias = alias->next) {
        const Overloads *target = library_find(compiler, alias->target);
        if (!target) return error_set(compiler->err, "the prelude's %s stands for no operator", alias->name);
        for (size_t i = 0; i < target->count; i++) {
            if (!overloads_add(compiler, &compiler->operators, alias->name, target->items[i])) return false;
        }
    }
    return true;
}

/* Each also goes by the name of its overload, as in torch.ops.ns.scale.default. */
static bool add_registered(Compiler *compiler)
{
    for (const RegisteredOp *added = registry_first(); added; added = added->next) {
        const Op *op = &added->op;
        const char *name = arena_string(compiler->arena, op->schema, op_name_length(op), compiler->err);
        const char *full = name ? names_format(compiler->arena, compiler->err, "%s.%s", name, added->overload) : NULL;
        if (!add_operator(compiler, (Definition){.name = full, .op = op}, "") ||
            !add_operator(compiler, (Definition){.name = name, .op = op}, ""))
            return false;
    }
    return true;
}

bool library_index(Compiler *compiler)
{
    compiler->prelude = (Scope){.module = &compiler->prelude, .is_prelude = true};
    for (size_t i = 0; i < op_count(); i++) {
        const Op *op = op_at(i);
        size_t length = op_name_length(op);
        const char *name = arena_string(compiler->arena, op->schema, length, compiler->err);
        if (!add_operator(compiler, (Definition){.name = name, .op = op}, op->schema + length)) return false;
    }
    Indexer indexer = {.compiler = compiler};
    for (Source file = {0}; prelude_next(&file);) {
        if (!prelude_has_extension(&file, ".ts")) continue;
        Source *source = arena_raw(compiler->arena, 1, sizeof *source, compiler->err);
        if (!source) return false;
        *source = file;
        if (!index_file(&indexer, source)) return false;
    }
    return add_aliases(compiler, indexer.aliases) && add_registered(compiler);
}
