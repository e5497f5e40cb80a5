/* scanner.l: Python's tokens. Indentation becomes INDENT and DEDENT; line breaks within brackets vanish.
 * An f-string is a STRING_PART before each field, the field's own tokens, and a last STRING. */
%top{
#include <assert.h>

#include "parser.h"
}

%option reentrant extra-type="Reader *" prefix="tsi_scan_"
%option 8bit never-interactive nodefault warn
%option noyywrap nounput noinput noyyalloc noyyrealloc noyyfree

%x LINE_START QUOTED

%{
#define YY_DECL static int next_token(Ast **value, Span *span, yyscan_t yyscanner)
/* Flex's own errors concern input and buffers that grow, and it is given neither. */
#define YY_FATAL_ERROR(message) ((void)yy_fatal_error, assert(!message))
#define YY_USER_ACTION *span = locate(reader, yytext, yyleng);

#define CHECK(ok) if (!(ok)) return TOKEN_TSI_YYerror
#define GIVE(token, node) return (*value = (node)) ? (token) : TOKEN_TSI_YYerror
#define PYTHON_ONLY(token) if (!reader->is_printed) return token; GIVE(TOKEN_NAME, reader_name(reader, *span))
#define KEEP_ONLY(count) do { yyless(count); YY_USER_ACTION } while (0)
#define AUGMENTED(id) GIVE(TOKEN_AUGMENTED, reader_node(reader, &(Ast){.span = *span, .op = OPERATOR_##id}))

static Span locate(const Reader *reader, const char *text, size_t length)
{
    uint32_t start = reader->text.start + (uint32_t)(text - reader->buffer);
    return (Span){reader->text.source, start, start + (uint32_t)length};
}

static bool is_within(Reader *reader, NestKind kind)
{
    return reader->nest_count > 0 && reader_nest(reader)->kind == kind;
}

/* Gives the indents or dedents that are owed, one a call. */
static int pending_indent(Reader *reader)
{
    bool deeper = reader->pending_indents > 0;
    reader->pending_indents += deeper ? -1 : 1;
    return deeper ? TOKEN_INDENT : TOKEN_DEDENT;
}

static int finish(Reader *reader, Span *span)
{
    *span = (Span){reader->text.source, reader->text.end, reader->text.end};
    if (reader->nest_count > 0) CHECK(reader_report_unclosed(reader));
    if (reader->goal != GOAL_STATEMENTS) return TOKEN_END;
    if (reader->line_has_tokens) {
        reader->line_has_tokens = false;
        return TOKEN_NEWLINE;
    }
    if (reader->indent_count == 0) return TOKEN_END;
    reader->indent_count--;
    return TOKEN_DEDENT;
}

static int close_string(Reader *reader, Ast **value, Span *span)
{
    CHECK(*value = reader_take_string(reader, *span));
    *span = (*value)->span;
    reader->string_start = span->end;
    reader->nest_count--;
    return TOKEN_STRING;
}

static int open_field(Reader *reader, Ast **value, Span *span)
{
    Nest field = *reader_nest(reader);
    field.kind = NEST_FIELD;
    field.span = *span;
    CHECK((*value = reader_take_string(reader, *span)) && reader_open(reader, field));
    *span = (*value)->span;
    return TOKEN_STRING_PART;
}
%}

space     [ \t\f]
newline   \r\n|\n|\r
comment   #[^\r\n]*
name      [A-Za-z_\x80-\xff][A-Za-z0-9_\x80-\xff]*
digits    [0-9](_?[0-9])*
hex       [0-9a-fA-F]
integer   {digits}|0[xX](_?{hex})+|0[oO](_?[0-7])+|0[bB](_?[01])+
exponent  [eE][-+]?{digits}
float     ({digits}?\.{digits}|{digits}\.){exponent}?|{digits}{exponent}
prefix    [rRuUfFbB]|[rR][fFbB]|[fFbB][rR]
quote     \"|'|\"\"\"|'''
escape    \\({newline}|[abfnrtv\\'"NxuU]|[0-7]{1,3}|x{hex}{2}|u{hex}{4}|U{hex}{8})

%%

%{
    Reader *reader = yyextra;
    if (!reader->started) {
        static const int goals[] = {TOKEN_GOAL_STATEMENTS, TOKEN_GOAL_EXPRESSION, TOKEN_GOAL_SIGNATURE,
                                    TOKEN_GOAL_TYPE_COMMENT};
        reader->started = true;
        if (reader->goal == GOAL_STATEMENTS) BEGIN(LINE_START);
        *span = locate(reader, reader->buffer, 0);
        return goals[reader->goal];
    }
    if (reader->pending_indents != 0) return pending_indent(reader);
%}

<LINE_START>{
{space}*{comment}       CHECK(reader_comment(reader, *span));
{space}*{newline}       ;
{space}+                ;
{space}*[^ \t\f#\r\n]   {
                            span->start = span->end - 1;
                            yyless(yyleng - 1);
                            BEGIN(INITIAL);
                            reader->line_has_tokens = true;
                            CHECK(reader_indent(reader, yytext, yyleng, *span));
                            if (reader->pending_indents != 0) return pending_indent(reader);
                        }
}

{space}+|\\{newline}    ;
{comment}               CHECK(reader_comment(reader, *span));
{newline}               {
                            if (reader->nest_count == 0 && reader->goal == GOAL_STATEMENTS) {
                                BEGIN(LINE_START);
                                reader->line_has_tokens = false;
                                return TOKEN_NEWLINE;
                            }
                        }

and                     return TOKEN_AND;
as                      return TOKEN_AS;
assert                  return TOKEN_ASSERT;
async                   PYTHON_ONLY(TOKEN_ASYNC);
await                   PYTHON_ONLY(TOKEN_AWAIT);
break                   return TOKEN_BREAK;
class                   return TOKEN_CLASS;
continue                return TOKEN_CONTINUE;
def                     return TOKEN_DEF;
del                     return TOKEN_DEL;
elif                    return TOKEN_ELIF;
else                    return TOKEN_ELSE;
except                  PYTHON_ONLY(TOKEN_EXCEPT);
finally                 PYTHON_ONLY(TOKEN_FINALLY);
for                     return TOKEN_FOR;
from                    PYTHON_ONLY(TOKEN_FROM);
global|nonlocal         return TOKEN_GLOBAL;
if                      return TOKEN_IF;
import                  return TOKEN_IMPORT;
in                      return TOKEN_IN;
is                      return TOKEN_IS;
lambda                  PYTHON_ONLY(TOKEN_LAMBDA);
not                     return TOKEN_NOT;
or                      return TOKEN_OR;
pass                    return TOKEN_PASS;
raise                   return TOKEN_RAISE;
return                  return TOKEN_RETURN;
try                     PYTHON_ONLY(TOKEN_TRY);
while                   return TOKEN_WHILE;
with                    return TOKEN_WITH;
yield                   PYTHON_ONLY(TOKEN_YIELD);
None                    return TOKEN_NONE;
True                    return TOKEN_TRUE;
False                   return TOKEN_FALSE;

{name}                  GIVE(TOKEN_NAME, reader_name(reader, *span));
{integer}               GIVE(TOKEN_NUMBER, reader_integer(reader, *span));
{float}                 GIVE(TOKEN_NUMBER, reader_float(reader, *span));
({digits}|{float})[jJ]  GIVE(TOKEN_NUMBER, reader_float(reader, *span));

"+="                    AUGMENTED(ADD);
"-="                    AUGMENTED(SUBTRACT);
"*="                    AUGMENTED(MULTIPLY);
"/="                    AUGMENTED(DIVIDE);
"//="                   AUGMENTED(FLOOR_DIVIDE);
"%="                    AUGMENTED(MODULO);
"**="                   AUGMENTED(POWER);
"@="                    AUGMENTED(MATMUL);
"<<="                   AUGMENTED(SHIFT_LEFT);
">>="                   AUGMENTED(SHIFT_RIGHT);
"&="                    AUGMENTED(BIT_AND);
"|="                    AUGMENTED(BIT_OR);
"^="                    AUGMENTED(BIT_XOR);
"**"                    return TOKEN_POWER;
"//"                    return TOKEN_FLOOR_DIVIDE;
"<<"                    return TOKEN_SHIFT_LEFT;
">>"                    return TOKEN_SHIFT_RIGHT;
"=="                    return TOKEN_EQUAL;
"!="                    return TOKEN_NOT_EQUAL;
"<="                    return TOKEN_LESS_EQUAL;
">="                    return TOKEN_GREATER_EQUAL;
"->"                    return TOKEN_ARROW;
"..."                   return TOKEN_ELLIPSIS;
[-+*/%@&|^~<>=.,;]      return yytext[0];
"&&"                    CHECK(reader_fail(reader, *span, "Python writes '&&' as 'and'"));
"||"                    CHECK(reader_fail(reader, *span, "Python writes '||' as 'or'"));

[(\[{]                  {
                            CHECK(reader_open(reader, (Nest){.span = *span, .opener = yytext[0]}));
                            return yytext[0];
                        }
[)\]}]                  {
                            if (yytext[0] == '}' && is_within(reader, NEST_FIELD)) {
                                reader->nest_count--;
                                reader->string_start = span->end;
                                BEGIN(QUOTED);
                                return TOKEN_FIELD_END;
                            }
                            CHECK(reader_close_bracket(reader, yytext[0], *span));
                            return yytext[0];
                        }
":"|":="                {
                            if (!is_within(reader, NEST_FIELD)) return yyleng == 1 ? ':' : TOKEN_WALRUS;
                            KEEP_ONLY(1);
                            reader_nest(reader)->kind = NEST_SPEC;
                            reader->string_start = span->end;
                            BEGIN(QUOTED);
                            return TOKEN_FIELD_SPEC;
                        }
"!"                     {
                            if (is_within(reader, NEST_FIELD)) return '!';
                            CHECK(reader_fail(reader, *span, "Python writes '!' as 'not'"));
                        }
{prefix}?{quote}        {
                            CHECK(reader_open_string(reader, *span));
                            BEGIN(QUOTED);
                        }
\\                      CHECK(reader_fail(reader, *span, "a backslash must be the last character of its line"));
[[:graph:]]             CHECK(reader_fail(reader, *span, "unexpected character '%c'", yytext[0]));
.                       CHECK(reader_fail(reader, *span, "unexpected control character U+%04X", yytext[0]));

<QUOTED>{
[^\\'"{}\r\n]+|\\       text_append(&reader->string, yytext, yyleng);
{escape}                CHECK(reader_escape(reader, *span));
{newline}               {
                            CHECK(reader_nest(reader)->triple || reader_report_unclosed(reader));
                            text_putc(&reader->string, '\n');
                        }
{quote}                 {
                            const Nest *nest = reader_nest(reader);
                            if (yytext[0] == nest->opener && (yyleng == 3 || !nest->triple)) {
                                CHECK(nest->kind == NEST_STRING || reader_report_unclosed(reader));
                                KEEP_ONLY(nest->triple ? 3 : 1);
                                BEGIN(INITIAL);
                                return close_string(reader, value, span);
                            }
                            text_append(&reader->string, yytext, yyleng);
                        }
"{"|"{{"|"}"|"}}"       {
                            const Nest *nest = reader_nest(reader);
                            if (!nest->formatted) {
                                text_append(&reader->string, yytext, yyleng);
                            } else if (yyleng == 2 && nest->kind == NEST_STRING) {
                                text_putc(&reader->string, yytext[0]);
                            } else if (yytext[0] == '{') {
                                KEEP_ONLY(1);
                                BEGIN(INITIAL);
                                return open_field(reader, value, span);
                            } else {
                                KEEP_ONLY(1);
                                if (nest->kind == NEST_SPEC) return close_string(reader, value, span);
                                CHECK(reader_fail(reader, *span, "in an f-string, a '}' is written as '}}'"));
                            }
                        }
}

<*><<EOF>>              return finish(reader, span);

%%

void *tsi_scan_alloc(yy_size_t size, yyscan_t scanner)
{
    Reader *reader = tsi_scan_get_extra(scanner);
    void *memory = reader->pool + reader->pool_used;
    reader->pool_used += (size + 15) / 16 * 16;
    assert(reader->pool_used <= sizeof reader->pool);
    return memory;
}

void *tsi_scan_realloc(void *memory, yy_size_t size, yyscan_t scanner)
{
    (void)memory, (void)size, (void)scanner;
    return NULL;
}

void tsi_scan_free(void *memory, yyscan_t scanner)
{
    (void)memory, (void)scanner;
}

void scanner_start(Reader *reader, char *buffer, size_t size)
{
    tsi_scan_lex_init_extra(reader, &reader->scanner);
    tsi_scan__scan_buffer(buffer, size, reader->scanner);
}

int tsi_yylex(Ast **value, Span *span, Reader *reader)
{
    reader->last_token = reader->token;
    reader->token = next_token(value, span, reader->scanner);
    return reader->token;
}
