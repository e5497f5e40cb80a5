/* Properties in regular expressions, for the characters on which PCRE2's tables may differ from the package's.
 * A class with a property becomes a choice: the class itself for a settled character, and else callouts that ask tsi.
 */
#include <strings.h>

#include "tokenizer/pattern.h"

/* In the order of utf8proc's numbers. */
static const char category_names[] = "cnlullltlmlomnmcmendnlnopcpdpspepipfposmscsksozszlzpcccfcsco";

/* The two callouts that are not properties. */
#define SETTLED "old"
#define UNSETTLED "new"

bool property_is_category(Chars name)
{
    if (name.length == 0 || name.length > 2) return false;
    for (const char *known = category_names; *known; known += 2) {
        if (strncasecmp(name.bytes, known, name.length) == 0) return true;
    }
    return strncasecmp(name.bytes, "lc", 2) == 0;
}

static bool has_property(int32_t character, const char *name)
{
    if (strncmp(name, "sc:", 3) == 0) {
        Script script = unsettled_script(character);
        return strcmp(name + 3, script.name) == 0 || strcmp(name + 3, script.code) == 0;
    }
    const char *category = category_names + 2 * (size_t)char_category(character);
    if (strcmp(name, "lc") == 0) return category[0] == 'l' && strchr("ult", category[1]);
    return strncmp(name, category, strlen(name)) == 0;
}

bool callout_passes(const char *callout, int32_t character)
{
    if (strcmp(callout, SETTLED) == 0) return !char_is_unsettled(character);
    if (strcmp(callout, UNSETTLED) == 0) return char_is_unsettled(character);
    bool is_negated = callout[0] == '^';
    return has_property(character, callout + is_negated) != is_negated;
}

static bool is_property(const char *at)
{
    return at[0] == '\\' && (at[1] == 'p' || at[1] == 'P');
}

/* Of a property, an escaped byte or a plain one. */
static size_t item_length(const char *at)
{
    if (is_property(at)) return strcspn(at, "}") + 1;
    return at[0] == '\\' ? 2 : 1;
}

/* Both engines ignore a name's case, spaces, hyphens and underscores. */
static void put_callout(const char *property, Text *out)
{
    bool is_negated = (property[1] == 'P') != (property[3] == '^');
    text_puts(out, is_negated ? "(?C{^" : "(?C{");
    for (const char *at = property + 3; *at != '}'; at++) {
        if (!strchr("^ -_", *at)) text_putc(out, (char)char_to_lower((unsigned char)*at));
    }
    text_puts(out, "})");
}

/* A pictograph is a symbol of the common script, or else unassigned. */
static bool tells_pictographs(const char *property)
{
    static const char *const scripts[] = {"sc:common}", "sc:zyyy}", "sc:unknown}", "sc:zzzz}"};
    const char *name = property + (property[3] == '^' ? 4 : 3);
    if (strncmp(name, "sc:", 3) != 0) return strchr("sScC", name[0]) != NULL;
    for (size_t i = 0; i < sizeof scripts / sizeof *scripts; i++) {
        if (strncasecmp(name, scripts[i], strlen(scripts[i])) == 0) return true;
    }
    return false;
}

/* `members` is what stands between a class's brackets, or a lone property. */
static void put_class(Chars whole, Chars members, bool is_negated, Text *out, RegexTraits *traits)
{
    Text listed = {0}, callouts = {0};
    for (const char *at = members.bytes; at < members.bytes + members.length; at += item_length(at)) {
        if (is_property(at)) {
            if (callouts.length > 0) text_putc(&callouts, '|');
            put_callout(at, &callouts);
            if (listed.length > 0) text_puts(&listed, "\\E"); /* Means nothing, but ends an escape such as \x9. */
            traits->has_properties = true;
            traits->tells_pictographs |= tells_pictographs(at);
        } else {
            text_append(&listed, at, item_length(at));
        }
    }
    if (callouts.length == 0) {
        text_append_chars(out, whole);
    } else {
        text_puts(out, "(?:(?=(?C{" SETTLED "})");
        text_append_chars(out, whole);
        text_printf(out, "|(?C{" UNSETTLED "})(?%c%s", is_negated ? '!' : '=', callouts.data);
        if (listed.length > 0) {
            text_puts(out, "|[");
            text_append_chars(out, chars_of_text(&listed));
            text_putc(out, ']');
        }
        text_puts(out, "))(?s:.))");
    }
    out->failed |= listed.failed || callouts.failed;
    text_free(&listed);
    text_free(&callouts);
}

void regex_add_callouts(Chars translated, Text *out, RegexTraits *traits)
{
    for (size_t at = 0, end; at < translated.length; at = end) {
        const char *item = translated.bytes + at;
        end = at + item_length(item);
        if (item[0] == '[') {
            while (translated.bytes[end] != ']')
                end += item_length(translated.bytes + end);
            bool is_negated = item[1] == '^';
            Chars members = chars_slice(translated, at + 1 + is_negated, end++);
            put_class(chars_slice(translated, at, end), members, is_negated, out, traits);
        } else if (is_property(item)) {
            put_class(chars_slice(translated, at, end), chars_slice(translated, at, end), false, out, traits);
        } else {
            text_append(out, item, end - at);
        }
    }
}
