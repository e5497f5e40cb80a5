/* Every string builtin on bytes that are not UTF-8, which an archive can make. Only a sanitizer sees a stray read. */
#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "ops/builtins/characters.h"

enum { ROUNDS = 300, MAX_ARGS = 6, LONGEST = 90 };

static Value random_string(unsigned *seed)
{
    static const char alphabet[] = "a A\n\t\0{}%1\x80\x80\xA3\xA9\xBF\xC3\xCE\xE2\xED\xF0\xFF";
    char bytes[LONGEST];
    size_t length = rand_r(seed) % (rand_r(seed) % 2 ? 4 : LONGEST);
    for (size_t i = 0; i < length; i++)
        bytes[i] = alphabet[rand_r(seed) % (sizeof alphabet - 1)];
    Value string;
    Error err;
    ck_assert(string_new(bytes, length, &string, &err));
    return string;
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

static bool has_type(const char *annotation, const char *type)
{
    return starts_with(annotation, type) && strchr(",) ", annotation[strlen(type)]);
}

/* A letter for each parameter, in capitals if it is optional. False unless there is a string, and only plain values. */
static bool read_schema(const char *schema, char kinds[static MAX_ARGS + 1])
{
    static const char *const types[] = {"str", "Optional[str]", "int", "Optional[int]", "bool"};
    size_t count = 0;
    for (const char *at = schema; (at = strstr(at, ": ")); count++) {
        at += strlen(": ");
        size_t type = 0;
        while (type < COUNT_OF(types) && !has_type(at, types[type]))
            type++;
        if (type == COUNT_OF(types) || count == MAX_ARGS) return false;
        kinds[count] = "sSiIb"[type];
    }
    kinds[count] = '\0';
    return strchr(kinds, 's');
}

static Value random_argument(char kind, unsigned *seed)
{
    if ((kind == 'S' || kind == 'I') && rand_r(seed) % 2) return value_none();
    if (kind == 's' || kind == 'S') return random_string(seed);
    return kind == 'b' ? value_bool(rand_r(seed) % 2) : value_int(rand_r(seed) % LONGEST - LONGEST / 2);
}

START_TEST(builtins_stay_within_malformed_text)
{
    Context ctx;
    Error err;
    ck_assert(context_init(&ctx, NULL, NULL, &(RunOptions){0}, &err));
    unsigned seed = 1;
    int tried = 0;
    for (size_t index = 0; index < op_count(); index++) {
        const Op *op = op_at(index);
        char kinds[MAX_ARGS + 1] = "";
        if (!op->builtin || (op->flags & OP_VARIES) || !read_schema(op->schema, kinds)) continue;
        tried++;
        for (int round = 0, count = (int)strlen(kinds); round < ROUNDS; round++) {
            Value args[MAX_ARGS] = {0}, result;
            for (int i = 0; i < count; i++)
                args[i] = random_argument(kinds[i], &seed);
            ck_assert(context_begin(&ctx, &(int64_t){0}, 1, &err));
            ck_assert_msg(op_apply(&ctx, op, NULL, NULL, args, count, &result, &err), "%s", op->schema);
            if (result.kind == VALUE_STRING)
                ck_assert_uint_eq(result.string->characters, utf8_count(result.string->bytes, result.string->length));
            value_release(result);
            for (int i = 0; i < count; i++)
                value_release(args[i]);
            context_end(&ctx);
        }
    }
    ck_assert_int_gt(tried, 50);
    context_destroy(&ctx);
}
END_TEST

START_TEST(positions_stay_right_while_a_string_grows)
{
    Error err;
    unsigned seed = 2;
    Value text = random_string(&seed);
    for (int round = 0; round < ROUNDS; round++) {
        Value more = random_string(&seed), longer;
        ck_assert(string_extend(text.string, more.string, &longer, &err));
        value_release(more);
        value_release(text);
        text = longer;
        size_t character = rand_r(&seed) % (text.string->characters + 1);
        size_t offset = character_offset(text.string, character);
        ck_assert_uint_eq(utf8_count(text.string->bytes, offset), character);
        ck_assert(offset == 0 || !utf8_continues(text.string->bytes[offset]));
        ck_assert_uint_eq(character_index(text.string, offset), character);
    }
    value_release(text);
}
END_TEST

Suite *strings_suite(void)
{
    Suite *suite = suite_create("strings");
    TCase *tests = tcase_create("strings");
    tcase_set_timeout(tests, 60);
    tcase_add_test(tests, builtins_stay_within_malformed_text);
    tcase_add_test(tests, positions_stay_right_while_a_string_grows);
    suite_add_tcase(suite, tests);
    return suite;
}
