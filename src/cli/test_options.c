#include "cli/test_options.h"

#include <getopt.h>
#include <string.h>

#include "base/memory.h"
#include "io/lines.h"

/* "--module Net(1, 2)" is one word to getopt, with an equals sign for its first space. */
static bool add_line(Words *words, const String *line, Arena *arena, Error *err)
{
    char *word = arena_string(arena, line->bytes, line->length, err);
    if (!word) return false;
    for (size_t end = strlen(word); end > 0 && strchr(" \t", word[end - 1]); end--)
        word[end - 1] = '\0';
    if (word[0] == '\0' || word[0] == '#') return true;
    size_t name_length = strcspn(word, " =");
    if (word[0] == '-' && word[name_length] == ' ') word[name_length] = '=';
    return words_add(words, word, err);
}

bool test_options_read(Options *options, const char *script, const char *path, Arena *arena, Error *err)
{
    static const Command check = {.name = "check", .bit = COMMAND_CHECK};
    Words words = {0};
    Value lines = value_none();
    *options = (Options){0};
    bool ok = words_add(&words, check.name, err) && words_add(&words, "MODEL", err) &&
              (!path || text_file_read_lines(path, NULL, &lines, err));
    for (size_t i = 0; ok && path && i < lines.list->count; i++)
        ok = add_line(&words, lines.list->items[i].string, arena, err);
    optind = 0;
    if (ok && !options_parse(options, &check, (int)words.count, (char **)words.items, err)) {
        error_prefix(err, "%s takes the options of `tsi check`", path);
        ok = false;
    }
    if (ok) options->operands.items[0] = script;
    options->command = COMMAND_TEST;
    value_release(lines);
    mem_free(words.items);
    return ok;
}
