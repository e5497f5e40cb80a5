/* pattern.h: what a text is searched for, to cut it or to replace parts of it. */
#pragma once

#include "tokenizer/fields.h"

/* One of the three is set. */
typedef struct {
    Chars literal; /* Not empty. */
    const struct Regex *regex;
    CharTest test; /* Each character that passes is a match. */
} Pattern;

/* From the field "pattern", which is {"String": ...} or {"Regex": ...}. */
bool pattern_read(Loader *loader, const json_t *object, Pattern *pattern);
bool pattern_of_literal(Loader *loader, Chars literal, Pattern *pattern);
bool pattern_of_regex(Loader *loader, Chars source,
                      Pattern *pattern); /* In Oniguruma's syntax, as the files have it. */
void regexes_free(struct Regex *regexes);

/* Is given all of a text in order, as the matches, which may be empty, and the parts between them, which are not. */
typedef bool (*PartVisitor)(void *data, size_t start, size_t end, bool is_match);
bool pattern_visit(const Pattern *pattern, Chars text, PartVisitor visit, void *data, Error *err);

/* Which unsettled characters an expression could take otherwise than the package does. */
typedef struct {
    bool has_properties;
    bool tells_pictographs;  /* One of those is true of an emoji, or else of an unassigned code point. */
    bool folds_beyond_ascii; /* It ignores the case of a character that is not ASCII. */
} RegexTraits;

/* regex_syntax.c: the same expression for PCRE2. What would have another meaning there is refused. */
bool regex_translate(Chars source, Text *out, RegexTraits *traits, Error *err);

/* regex_properties.c */
bool property_is_category(Chars name);
/* A slower form of a translation that has compiled, which is right for unsettled characters too. */
void regex_add_callouts(Chars translated, Text *out, RegexTraits *traits);
bool callout_passes(const char *callout, int32_t character);
