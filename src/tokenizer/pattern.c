#include "tokenizer/pattern.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>
#include <stdlib.h>
#include <utf8proc.h>

#include "base/memory.h"

/* A search may take this many steps, and more for each byte of the text, before it counts as running away. */
enum { BASE_STEPS = 1 << 22, STEPS_PER_BYTE = 14 };
enum { MAX_BACKTRACKING_BYTES = 1 << 28 };

typedef struct Regex {
    pcre2_code *code;
    pcre2_code *with_callouts; /* NULL unless it has properties, or if this form is too large. */
    RegexTraits traits;
    struct Regex *next;
} Regex;

static bool report(int code, const char *what, Error *err)
{
    if (code == PCRE2_ERROR_NOMEMORY || code == PCRE2_ERROR_HEAP_FAILED) return error_out_of_memory(err);
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof message);
    return error_set(err, "%s: %s", what, (const char *)message);
}

static pcre2_code *compile(const Text *source, Error *err)
{
    int problem = PCRE2_ERROR_NOMEMORY;
    PCRE2_SIZE offset;
    uint32_t options = PCRE2_UTF | PCRE2_UCP | PCRE2_MULTILINE | PCRE2_NO_AUTO_CAPTURE;
    pcre2_code *code = source->failed ? NULL
                                      : pcre2_compile((PCRE2_SPTR)text_string(source), source->length, options,
                                                      &problem, &offset, NULL);
    if (code) {
        pcre2_jit_compile(code, PCRE2_JIT_COMPLETE); /* If the system refuses, PCRE2 interprets. */
    } else {
        report(problem, "it cannot be compiled", err);
    }
    return code;
}

static bool compile_both(Chars source, Regex *regex, Error *err)
{
    Text translated = {0}, with_callouts = {0};
    if (regex_translate(source, &translated, &regex->traits, err)) regex->code = compile(&translated, err);
    if (regex->code) regex_add_callouts(chars_of_text(&translated), &with_callouts, &regex->traits);
    if (regex->traits.has_properties) regex->with_callouts = compile(&with_callouts, err);
    text_free(&translated);
    text_free(&with_callouts);
    /* Few texts need the second form, so only those fail without it. */
    bool lacks_second = regex->traits.has_properties && !regex->with_callouts;
    return regex->code && !(lacks_second && err->kind == ERROR_MEMORY);
}

bool pattern_of_regex(Loader *loader, Chars source, Pattern *pattern)
{
    Regex *regex = arena_alloc(&loader->arena, 1, sizeof *regex, loader->err);
    if (!regex) return false;
    regex->next = loader->regexes;
    loader->regexes = regex;
    *pattern = (Pattern){.regex = regex};
    if (compile_both(source, regex, loader->err)) return true;
    error_prefix(loader->err, "the regular expression '%s'", excerpt(source).text);
    return false;
}

bool pattern_of_literal(Loader *loader, Chars literal, Pattern *pattern)
{
    *pattern = (Pattern){.literal = literal};
    return literal.length > 0 || pattern_of_regex(loader, CHARS(""), pattern);
}

bool pattern_read(Loader *loader, const json_t *object, Pattern *pattern)
{
    const json_t *json = field(object, "pattern");
    bool is_regex = field(json, "Regex");
    Chars text;
    if (!is_regex && !field(json, "String"))
        return error_set(loader->err, "\"pattern\" must be an object with a \"String\" or a \"Regex\"");
    return field_chars(loader, json, is_regex ? "Regex" : "String", REQUIRED, &text) &&
           (is_regex ? pattern_of_regex : pattern_of_literal)(loader, text, pattern);
}

void regexes_free(Regex *regexes)
{
    for (Regex *regex = regexes; regex; regex = regex->next) {
        pcre2_code_free(regex->code);
        pcre2_code_free(regex->with_callouts);
    }
}

static int answer_callout(pcre2_callout_block *block, void *data)
{
    (void)data;
    if (block->current_position == block->subject_length) return 1;
    int32_t character = char_at((const char *)block->subject, block->current_position);
    return callout_passes((const char *)block->callout_string, character) ? 0 : 1;
}

static bool is_pcre2_newer(void)
{
    enum { PACKAGE_UNICODE = 16 };
    char version[32];
    pcre2_config(PCRE2_CONFIG_UNICODE_VERSION, version);
    return strtol(version, NULL, 10) > PACKAGE_UNICODE;
}

/* Whether PCRE2 may pair it with other cases than the package does. */
static bool has_new_case(int32_t character)
{
    enum { FIRST_IDEOGRAPHIC_PLANE = 0x20000 };
    /* Old small letters whose capitals are new. */
    static const CharRange given_capitals[] = {{0x19B, 0x19B},   {0x264, 0x264},   {0x277, 0x277},  {0x27C, 0x27C},
                                               {0xA7D3, 0xA7D3}, {0xA7D5, 0xA7D5}, {0xAB4B, 0xAB4C}};
    if (!char_is_new(character)) return char_in_ranges(character, given_capitals, COUNT_OF(given_capitals));
    int category = char_category(character);
    if (category == UTF8PROC_CATEGORY_CN)
        return character < FIRST_IDEOGRAPHIC_PLANE && !char_is_pictograph(character) && is_pcre2_newer();
    return category == UTF8PROC_CATEGORY_LU || category == UTF8PROC_CATEGORY_LL;
}

static const pcre2_code *choose_code(const Regex *regex, Chars text, Error *err)
{
    RegexTraits traits = regex->traits;
    const pcre2_code *code = regex->code;
    if (!traits.has_properties && !traits.folds_beyond_ascii) return code;
    for (size_t at = 0; at < text.length;) {
        int32_t character = char_next(text.bytes, &at);
        if (character < 0x80) continue;
        if (traits.folds_beyond_ascii && has_new_case(character)) {
            error_set(err,
                      "the tokeniser's regular expression ignores case, and the cases of U+%04X depend on the "
                      "version of Unicode",
                      (unsigned)character);
            return NULL;
        }
        if (!traits.tells_pictographs && char_is_pictograph(character)) continue;
        if (!traits.has_properties || !char_is_unsettled(character)) continue;
        code = regex->with_callouts;
        if (code) continue;
        error_set(err,
                  "the tokeniser's regular expression is too large for a text with U+%04X, which depends on the "
                  "version of Unicode",
                  (unsigned)character);
        return NULL;
    }
    return code;
}

typedef struct {
    const Pattern *pattern;
    Chars text;
    const pcre2_code *code;
    size_t jit_size; /* 0 if it is interpreted. */
    pcre2_match_data *match;
    pcre2_match_context *limits;
    size_t start, end; /* Of the match. `start` is SIZE_MAX if there is none. */
} Search;

static bool find_regex(Search *search, size_t from, Error *err)
{
    const pcre2_code *code = search->code;
    PCRE2_SPTR subject = (PCRE2_SPTR)search->text.bytes;
    size_t length = search->text.length;
    int status = search->jit_size ? pcre2_jit_match(code, subject, length, from, 0, search->match, search->limits) : 0;
    /* Compiled code has a small stack, which a group that repeats over a long text fills. */
    if (!search->jit_size || status == PCRE2_ERROR_JIT_STACKLIMIT)
        status =
            pcre2_match(code, subject, length, from, PCRE2_NO_UTF_CHECK | PCRE2_NO_JIT, search->match, search->limits);
    if (status < 0) return status == PCRE2_ERROR_NOMATCH || report(status, "the tokeniser's regular expression", err);
    const PCRE2_SIZE *ends = pcre2_get_ovector_pointer(search->match);
    search->start = ends[0];
    search->end = ends[1];
    return true;
}

static bool find(Search *search, size_t from, Error *err)
{
    const Pattern *pattern = search->pattern;
    Chars text = search->text;
    search->start = SIZE_MAX;
    if (pattern->regex) return find_regex(search, from, err);
    if (!pattern->test) {
        const char *found =
            memmem(text.bytes + from, text.length - from, pattern->literal.bytes, pattern->literal.length);
        if (found) search->start = found - text.bytes;
        search->end = search->start + pattern->literal.length;
        return true;
    }
    for (search->end = from; search->end < text.length; from = search->end) {
        if (!pattern->test(char_next(text.bytes, &search->end))) continue;
        search->start = from;
        break;
    }
    return true;
}

static bool visit_parts(Search *search, PartVisitor visit, void *data, Error *err)
{
    Chars text = search->text;
    size_t done = 0;
    bool has_matched = false;
    for (size_t from = 0; from <= text.length;) {
        if (!find(search, from, err)) return false;
        if (search->start == SIZE_MAX) break;
        /* An empty match does not count where another has just ended. */
        if (has_matched && search->end == done) {
            from += from < text.length ? char_width(text.bytes[from]) : 1;
            continue;
        }
        if (search->start > done && !visit(data, done, search->start, false)) return false;
        if (!visit(data, search->start, search->end, true)) return false;
        from = done = search->end;
        has_matched = true;
    }
    return done == text.length || visit(data, done, text.length, false);
}

bool pattern_visit(const Pattern *pattern, Chars text, PartVisitor visit, void *data, Error *err)
{
    Search search = {.pattern = pattern, .text = text};
    if (text.length == 0) return true;
    if (!pattern->regex) return visit_parts(&search, visit, data, err);
    search.code = choose_code(pattern->regex, text, err);
    if (!search.code) return false;
    pcre2_pattern_info(search.code, PCRE2_INFO_JITSIZE, &search.jit_size);
    search.match = pcre2_match_data_create(1, NULL);
    search.limits = pcre2_match_context_create(NULL);
    bool ok = (search.match && search.limits) || error_out_of_memory(err);
    if (ok) {
        pcre2_set_match_limit(search.limits,
                              (uint32_t)min_i64(BASE_STEPS + STEPS_PER_BYTE * (int64_t)text.length, UINT32_MAX));
        pcre2_set_heap_limit(search.limits, MAX_BACKTRACKING_BYTES >> 10);
        pcre2_set_callout(search.limits, answer_callout, NULL);
        ok = visit_parts(&search, visit, data, err);
    }
    pcre2_match_context_free(search.limits);
    pcre2_match_data_free(search.match);
    return ok;
}
