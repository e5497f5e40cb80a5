#include "frontend/symbols/names.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "base/memory.h"

static NameSlot *find_slot(const NameTable *table, const char *name)
{
    uint64_t hash = 0xCBF29CE484222325; /* FNV-1a */
    for (const char *letter = name; *letter; letter++)
        hash = (hash ^ (uint8_t)*letter) * 0x100000001B3;
    for (size_t i = hash ^ hash >> 32;; i++) {
        NameSlot *slot = &table->slots[i & (table->capacity - 1)];
        if (!slot->name || strcmp(slot->name, name) == 0) return slot;
    }
}

void *names_find(const NameTable *table, const char *name)
{
    return table->count > 0 ? find_slot(table, name)->value : NULL;
}

static bool grow(Arena *arena, NameTable *table, Error *err)
{
    NameTable grown = {.capacity = table->capacity ? table->capacity * 2 : 16, .count = table->count};
    grown.slots = arena_alloc(arena, grown.capacity, sizeof *grown.slots, err);
    if (!grown.slots) return false;
    for (size_t i = 0; i < table->capacity; i++) {
        if (table->slots[i].name) *find_slot(&grown, table->slots[i].name) = table->slots[i];
    }
    *table = grown;
    return true;
}

bool names_put(Arena *arena, NameTable *table, const char *name, void *value, Error *err)
{
    if (table->count * 2 >= table->capacity && !grow(arena, table, err)) return false;
    NameSlot *slot = find_slot(table, name);
    if (!slot->name) table->count++;
    *slot = (NameSlot){name, value};
    return true;
}

bool names_equal(const char *a, const char *b)
{
    return a && b && strcmp(a, b) == 0;
}

const char *names_after(const char *name, const char *prefix)
{
    size_t length = strlen(prefix);
    return strncmp(name, prefix, length) == 0 ? name + length : NULL;
}

const char *names_format(Arena *arena, Error *err, const char *format, ...)
{
    va_list args;
    va_start(args, format);
    size_t size = (size_t)vsnprintf(NULL, 0, format, args) + 1;
    va_end(args);
    char *name = arena_raw(arena, size, 1, err);
    if (!name) return NULL;
    va_start(args, format);
    vsnprintf(name, size, format, args);
    va_end(args);
    return name;
}

/* Insertions, deletions, replacements and swaps of neighbours. Both names are at most LONGEST_SUGGESTION long. */
static int edit_distance(const char *a, int a_length, const char *b, int b_length)
{
    int table[LONGEST_SUGGESTION + 1][LONGEST_SUGGESTION + 1] = {{0}};
    for (int i = 0; i <= a_length; i++) {
        for (int j = 0; j <= b_length; j++) {
            int best = i + j;
            if (i > 0 && j > 0) {
                best = (int)min_i64(table[i - 1][j], table[i][j - 1]) + 1;
                best = (int)min_i64(best, table[i - 1][j - 1] + ((a[i - 1] | 0x20) != (b[j - 1] | 0x20)));
            }
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                best = (int)min_i64(best, table[i - 2][j - 2] + 1);
            table[i][j] = best;
        }
    }
    return table[a_length][b_length];
}

void suggestion_offer(Suggestion *suggestion, const char *name)
{
    size_t length = strcspn(name, "."), wanted_length = strlen(suggestion->wanted);
    if (length > LONGEST_SUGGESTION || wanted_length > LONGEST_SUGGESTION) return;
    if (length == wanted_length && memcmp(name, suggestion->wanted, length) == 0) return;
    int distance = edit_distance(suggestion->wanted, (int)wanted_length, name, (int)length);
    bool abbreviates = length >= 3 && strncmp(name, suggestion->wanted, length) == 0;
    if (distance > (int)(wanted_length + 1) / 3 && !abbreviates) return;
    bool better = distance < suggestion->distance ||
                  (distance == suggestion->distance && strncmp(name, suggestion->best, length) < 0);
    if (suggestion->best[0] && !better) return;
    suggestion->distance = distance;
    snprintf(suggestion->best, sizeof suggestion->best, "%.*s", (int)length, name);
}

void suggestion_offer_all(Suggestion *suggestion, const NameTable *table, const char *prefix)
{
    for (size_t i = 0; i < table->capacity; i++) {
        const char *word = table->slots[i].name ? names_after(table->slots[i].name, prefix) : NULL;
        if (word && (word[0] != '_' || !prefix[0])) suggestion_offer(suggestion, word);
    }
}

const char *suggestion_text(Suggestion *suggestion)
{
    if (!suggestion->best[0]) return "";
    snprintf(suggestion->sentence, sizeof suggestion->sentence, "; did you mean '%s'?", suggestion->best);
    return suggestion->sentence;
}
