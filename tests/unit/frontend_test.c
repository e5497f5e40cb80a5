#include <check.h>
#include <string.h>

#include "base/memory.h"
#include "frontend/module.h"

/* The entry's signature if it compiles to valid IR, else "LINE:COLUMN: message". */
static void describe_bytes(const char *bytes, size_t length, Text *out)
{
    Source source = {.name = "", .text = bytes, .length = length};
    Error err;
    Module *module = module_parse(&source, &err);
    const Function *function = module ? module_entry(module, NULL, &err) : NULL;
    if (function) {
        ck_assert_msg(function_verify(function, &err), "%s", err.message);
        function_write_signature(function, out);
    } else {
        error_write_line(&err, out);
    }
    module_free(module);
}

static void expect_bytes(const char *bytes, size_t length, const char *expected)
{
    Text outcome = {0};
    describe_bytes(bytes, length, &outcome);
    ck_assert_msg(strstr(text_string(&outcome), expected), "expected \"%s\" in \"%s\"", expected,
                  text_string(&outcome));
    text_free(&outcome);
}

typedef struct {
    const char *source, *expected;
} Case;

static void expect(Case test)
{
    expect_bytes(test.source, strlen(test.source), test.expected);
}

static const Case layouts[] = {
    {"\xEF\xBB\xBF"
     "def f():\r\n\tif True:\r\n\t\treturn 1\r\n",
     "f() -> int"},
    {"\f\ndef f():\n  \f    x = 1\n\n  # comment\n    return x", "f() -> int"},
    {"def f():\r    return '''a\r'''\r", "f() -> str"},
    {"def größe(温度: int): return 温度\n   ", "größe(温度: int) -> int"},
    {"def f(d: dict[str, int]): return f\"{d[\"a\"]:{d['b']}}\"", "-> str"},
    {"def f():\n    return “a”", "2:12: the character '“' (U+201C)"},
    {"def f():\n    return\xC2\xA0"
     "1",
     "(U+00A0)"},
    {"def f():\n    return 'caf\xE9'", "2:16: the byte 0xE9 is not valid UTF-8"},
    {"def f():\n    return (1,\n", "2:12: this '(' is never closed"},
    {"def f():\n    x = (1\n    return x\n", "is the '(' on line 2 not closed?"},
    {"def f():\n    return '''a\n", "2:12: this string has no closing quote"},
    {"def f():\n    return f'{1'", "2:16: this string has no closing quote"},
    {"def f():\n    return f'a}'", "a '}' is written as '}}'"},
    {"def f():\n    return '\\x4'", "\\x needs 2 hexadecimal digits"},
    {"def f():\n    return '\\ud800'", "not a Unicode character"},
    {"def f():\n    return 012", "cannot start with 0"},
    {"def f():\n    return 9223372036854775808", "does not fit in 64 bits"},
    {"def f():\n    return 1 +\n", "2:15: expected an expression, but found the end of the line"},
    {"", "defines no function"},
    {"def a(): pass\ndef b(): pass", "choose an entry among: a, b"},
};

START_TEST(source_is_read_as_python_reads_it)
{
    expect(layouts[_i]);
}
END_TEST

START_TEST(utf16_is_named)
{
    static const char marked[] = "\xFF\xFE"
                                 "d\0e\0f\0",
                      bare[] = "\0d\0e\0f";
    expect_bytes(marked, sizeof marked - 1, "encoded as UTF-16");
    expect_bytes(bare, sizeof bare - 1, "encoded as UTF-16");
}
END_TEST

static const Case inferences[] = {
    {"def f(c: bool):\n    if c: return 1", "-> Optional[int]"},
    {"def f(c: bool): return (1, None) if c else (2, 'a')", "-> Tuple[int, Optional[str]]"},
    {"def f(c: bool): return [] if c else ['a']", "-> List[str]"},
    {"def f(n: int, v: float): return n * v, n // n, n / n, n ** n", "-> Tuple[float, int, float, float]"},
    {"def f(x): return x.item() + 1", "-> Scalar"},
    {"def f(x, n=2, mask=None): return n", "n: int = 2, mask: Optional[Tensor] = None"},
    {"def f(n: int):\n    last = None\n    for i in range(n): last = i\n    return last", "-> Optional[int]"},
    {"def f(n: int | None):\n    if n is None: n = 1\n    while n < 9: n += 1\n    return n", ") -> int"},
    {"def f(v: int | str | None):\n    assert isinstance(v, int) or v is None\n    return v", "-> Optional[int]"},
    {"def f(n: int):\n    if n is None: return undefined\n    return n", "-> int"},
    {"import torch\ndef f():\n    if torch.jit.is_scripting(): return 1\n    return undefined", "-> int"},
    {"def f(x):\n    total = 0.0\n    for row in x: total += row\n    return total", "-> float"},
    {"def f(xs: list[int], x):\n    xs = [x]\n    return xs", "-> List[Tensor]"},
    {"N = 1\ndef g(n: int):\n n += 1\n return n\nM = g(N)\nprint(N)\ndef main(): return N + M", "-> int"},
    {"from torch.jit.annotations import BroadcastingList2\ndef f(k: BroadcastingList2[int] = 1): return k",
     "-> List[int]"},
    {"def f(x): return x.max(0)", "-> torch.return_types.max"},
    {"def f(x): return [v for v in x.tolist()]", "-> List[Scalar]"},
    {"import torch\ndef g(n: int): return n\nforward = torch.jit.script(g)", "g(n: int) -> int"},
};

START_TEST(types_are_inferred)
{
    expect(inferences[_i]);
}
END_TEST

static const Case refusals[] = {
    {"def f(c: bool):\n    if c: y = 1\n    return y", "3:12: 'y' is not assigned on every path"},
    {"def f(c: bool):\n    if c: y = 1\n    else: y = 'a'\n    return y", "3:11: 'y' becomes str here, but is int"},
    {"def f(c: bool) -> int:\n    if c: return 1", "can reach its end without a 'return'"},
    {"def f(c: bool):\n    if c: g = min\n    else: g = max\n    return g(1, 2)", "must name the same function"},
    {"def f(n: int):\n    g = min\n    while n:\n        n = g(n, 1)\n        g = max", "must name the same function"},
    {"def f(x): return x.tolist() + 1", "annotate the result of tolist()"},
    {"def f(n: int): return f(n - 1)", "'f' is recursive, so its result needs a type"},
    {"def f(n: int):\n    del n\n    return n", "'n' has been deleted"},
    {"def f(n: int): return (1, 'a')[n]", "its index must be a constant"},
    {"def f(): return (1, 2)[2]", "Tuple[int, int] has no item 2"},
    {"def f(): return [1] + 2", "'+' does not apply to List[int] and int"},
    {"def f(): return {(1, 2): 3}", "cannot be the key of a dict"},
    {"def f(x): return x.view(2.5)", "needs List[int] for"},
    {"def f(x): return x.szie()", "did you mean 'size'?"},
    {"def f(x): return x.sum", "'sum' is a method"},
    {"def g(n): return n\ndef main(): return g(1)", "the parameter has no annotation"},
    {"def g(n: int): return n\ndef main(): return g(1, n=2)", "g() is given 'n' twice"},
    {"import torch\ndef f(x): return torch._where(x, x, x)", "'torch._where' is unknown"},
    {"import prim\ndef f(x): return prim.field(x, 0)", "needs the module 'prim'"},
    {"import numpy as np\ndef f(): return np.pi", "2:17: 'np' needs the module 'numpy'"},
    {"def f(x): return x.grad_fn", "the tape cannot be read or extended"},
    {"import torch\ndef f(x): return x.to(torch.complex32)", "use complex64"},
    {"def f(): return set()", "use a Dict"},
    {"def f():\n xs = []\n xs.append(1)", "an empty list holds tensors unless annotated"},
    {"def f(x): return x.__add__()", "takes one plain argument"},
    {"A = B\nB = 1\ndef f(): return A", "'B' is not defined until further down"},
    {"A = 'A'\ndef f(a: A): pass", "nested more than"},
    {"class C:\n    def __init__(self, c: bool):\n        if c: self.a = 1\ndef f(): return C(True)",
     "outside any branch"},
    {"class C:\n    def __init__(self):\n        self.a = self.get()\n    def get(self): return self.a\ndef f(): "
     "return C()",
     "C has no attribute 'a'"},
    {"class C:\n    def __init__(self):\n        self.next: 'C | None' = None\ndef f(): return C()", "hold itself"},
    {"import torch\nclass M(torch.nn.Module): pass\ndef f(): return M()", "must be the one of --module"},
};

START_TEST(mistakes_are_explained)
{
    expect(refusals[_i]);
}
END_TEST

/* A function whose body is `start`, then `repeated` many times, then `end`. */
static const struct {
    const char *start, *repeated, *end;
    int times;
    const char *expected;
} large[] = {
    {"return n", " + n", "", 900, "-> int"},
    {"return n", " + n", "", 5000, "chained more than 1000 deep"},
    {"return ", "-", "n", 50000, "nested too deeply"},
    {"return ", "(", "n", 300, "more than 200 brackets"},
    {"return n", " < n", "", 5000, "nested more than 2000 deep"},
    {"if n: pass", "\n elif n: n += 1", "\n return n", 900, "-> int"},
    {"pass", "\n if n > 1: n -= 1", "\n return n", 5000, "-> int"},
    {"t = n", "\n t = (t, t)", "", 40, "this type is nested"},
    {"return [n", ", n", "]", 20000, "-> List[int]"},
    {"#", "................", "", 300000, "at most 4 MiB"},
};

START_TEST(size_and_depth_have_limits)
{
    Text source = {0};
    text_printf(&source, "def f(n: int):\n %s", large[_i].start);
    for (int i = 0; i < large[_i].times; i++)
        text_puts(&source, large[_i].repeated);
    text_puts(&source, large[_i].end);
    expect_bytes(source.data, source.length, large[_i].expected);
    text_free(&source);
}
END_TEST

START_TEST(a_failed_entry_leaves_the_module_usable)
{
    static const char text[] = "def even(n: int) -> bool: return n == 0 or odd(n - 1) or missing\n"
                               "def odd(n: int) -> bool: return even(n - 1)\n"
                               "def sound(n: int): return n\n";
    Source source = {.name = "", .text = text, .length = sizeof text - 1};
    Error err;
    Module *module = module_parse(&source, &err);
    ck_assert_ptr_null(module_entry(module, "even", &err));
    ck_assert_ptr_null(module_entry(module, "odd", &err));
    ck_assert_ptr_null(module_entry(module, "suond", &err));
    ck_assert_ptr_nonnull(strstr(err.message, "did you mean 'sound'?"));
    ck_assert_ptr_nonnull(module_entry(module, "sound", &err));
    module_free(module);
}
END_TEST

/* Whatever is cut from a program, the rest compiles to valid IR or is refused. */
START_TEST(damaged_programs_do_not_crash)
{
    static const char text[] = "class P:\n"
                               "    def __init__(self, v: int): self.v = [v]\n"
                               "def main(x, n: int | None = None):\n"
                               "    for i, (a, *b) in enumerate(((1, 2), (3, 4))):\n"
                               "        while n is not None and n > a:\n"
                               "            n = None if x[i, 1:].sum() > 0 else n - b[0]\n"
                               "            if n: continue\n"
                               "            break\n"
                               "    return {f'{k!r:>3}': P(k).v for k in range(2) if k}\n";
    expect_bytes(text, sizeof text - 1, "-> Dict[str, List[int]]");
    for (size_t start = 0; start + 3 < sizeof text; start++) {
        Text source = {0}, outcome = {0};
        text_append(&source, text, start);
        text_puts(&source, text + start + 1 + start % 3);
        describe_bytes(source.data, source.length, &outcome);
        ck_assert_uint_gt(outcome.length, 0);
        text_free(&source);
        text_free(&outcome);
    }
}
END_TEST

Suite *frontend_suite(void)
{
    Suite *suite = suite_create("frontend");
    TCase *cases = tcase_create("frontend");
    tcase_set_timeout(cases, 60);
    tcase_add_loop_test(cases, source_is_read_as_python_reads_it, 0, COUNT_OF(layouts));
    tcase_add_test(cases, utf16_is_named);
    tcase_add_loop_test(cases, types_are_inferred, 0, COUNT_OF(inferences));
    tcase_add_loop_test(cases, mistakes_are_explained, 0, COUNT_OF(refusals));
    tcase_add_loop_test(cases, size_and_depth_have_limits, 0, COUNT_OF(large));
    tcase_add_test(cases, a_failed_entry_leaves_the_module_usable);
    tcase_add_test(cases, damaged_programs_do_not_crash);
    suite_add_tcase(suite, cases);
    return suite;
}
