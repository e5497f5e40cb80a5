/* names.h: hash tables keyed by name, and the nearest name to a misspelling. */
#pragma once

#include "base/arena.h"

typedef struct {
    const char *name; /* NULL in an empty slot. */
    void *value;
} NameSlot;

/* Start from `NameTable table = {0}`. It lives in an arena, and does not copy names. */
typedef struct {
    NameSlot *slots;
    size_t capacity, count;
} NameTable;

void *names_find(const NameTable *table, const char *name); /* NULL if it is absent. */
bool names_put(Arena *arena, NameTable *table, const char *name, void *value, Error *err);

bool names_equal(const char *a, const char *b);                /* Either may be NULL, which equals nothing. */
const char *names_after(const char *name, const char *prefix); /* The rest of the name, or NULL. */
const char *names_format(Arena *arena, Error *err, const char *format, ...) __attribute__((format(printf, 3, 4)));

enum { LONGEST_SUGGESTION = 48 };

/* Start from `Suggestion suggestion = {.wanted = name}`. */
typedef struct {
    const char *wanted;
    int distance;
    char best[LONGEST_SUGGESTION + 1];
    char sentence[LONGEST_SUGGESTION + 24];
} Suggestion;

void suggestion_offer(Suggestion *suggestion, const char *name);
/* Offers the word after `prefix` in each name that starts with it, unless that word is private. */
void suggestion_offer_all(Suggestion *suggestion, const NameTable *table, const char *prefix);
/* "; did you mean 'NAME'?", or nothing if no name came near. */
const char *suggestion_text(Suggestion *suggestion);
