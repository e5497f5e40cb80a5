/* Archives put together entry by entry: other kinds of file, and pickles and code that do not fit one another. */
#include <check.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zip.h>

#include "base/memory.h"
#include "model/model.h"
#include "runtime/value/format.h"
#include "schedule/runner.h"

typedef struct {
    const char *bytes;
    size_t size;
} Bytes;

typedef struct {
    const char *name;
    Bytes content;
} Entry;

#define BYTES(literal)               \
    {                                \
        literal, sizeof(literal) - 1 \
    }

/* Pieces of pickles. The module has the one attribute `a`, and the storage has six floats. */
#define MODULE(value) "\x80\2c__torch__\nM\n)\x81}(X\1\0\0\0a" value "ub."
#define STORAGE(count) "(X\7\0\0\0storagectorch\nFloatStorage\nX\1\0\0\0000X\6\0\0\0cuda:0K" count "tQ"
#define TENSOR_ON(storage, offset, size, stride)                                        \
    "ctorch._utils\n_rebuild_tensor_v2\n(" storage offset size "\x85" stride "\x85\x89" \
    "ccollections\nOrderedDict\n)RtR"
#define TENSOR(offset, size, stride) TENSOR_ON(STORAGE("\6"), offset, size, stride)

static void write_zip(const char *path, const Entry *entries, size_t count)
{
    zip_t *zip = zip_open(path, ZIP_CREATE | ZIP_TRUNCATE, NULL);
    ck_assert_ptr_nonnull(zip);
    for (size_t i = 0; i < count; i++) {
        zip_source_t *source = zip_source_buffer(zip, entries[i].content.bytes, entries[i].content.size, 0);
        ck_assert_int_ge(zip_file_add(zip, entries[i].name, source, 0), 0);
    }
    ck_assert_int_eq(zip_close(zip), 0);
}

static void call_forward(Model *model, Text *outcome, Error *err)
{
    const Function *entry = model_entry(model, NULL, NULL, err);
    RunnerOptions options = {.device = DEVICE_CPU, .threads = 1, .repeat = 1, .optimize = true, .run.max_steps = 100};
    Arguments arguments = {0};
    Runner *runner = entry && arguments_init(&arguments, entry, err) ? runner_new(&arguments, &options, err) : NULL;
    Task task = {0};
    if (!runner || !runner_call(runner, &task, err)) {
        text_printf(outcome, "refused: %s", err->message);
    } else if (task.failure) {
        text_printf(outcome, "failed: %s", task.failure->message);
    } else {
        ck_assert(format_repr(NULL, task.result, outcome, err));
    }
    task_destroy(&task, 0);
    runner_free(runner);
    arguments_destroy(&arguments);
}

/* The result of `forward`, or why it was refused or failed. */
static void run_entries(const Entry *entries, size_t count, Text *outcome)
{
    char path[] = "/tmp/tsi_archive_XXXXXX";
    close(mkstemp(path));
    write_zip(path, entries, count);
    Model model;
    Error err;
    if (model_load(&model, path, &(ModelOptions){0}, &err)) {
        call_forward(&model, outcome, &err);
    } else {
        text_printf(outcome, "refused: %s", err.message);
    }
    model_close(&model);
    unlink(path);
}

typedef struct {
    const char *type; /* Of the attribute. */
    Bytes pickle;
    const char *body; /* Of `forward`. */
    const char *expected;
    const char *version;
} Case;

static void run_case(const Case *test, Text *outcome)
{
    static const float elements[] = {0, 1, 2, 3, 4, 5};
    const char *version = test->version ? test->version : "10\n";
    Text code = {0};
    text_printf(&code, "class M(Module):\n  a : %s\n  def forward(self: __torch__.M) -> Any:\n    %s\n", test->type,
                test->body ? test->body : "return self.a");
    const Entry entries[] = {
        {"m/data.pkl", test->pickle},
        {"m/constants.pkl", BYTES("\x80\2).")},
        {"m/code/__torch__.py", {code.data, code.length}},
        {"m/data/0", {(const char *)elements, sizeof elements}},
        {"m/version", {version, strlen(version)}},
    };
    run_entries(entries, COUNT_OF(entries), outcome);
    text_free(&code);
}

static const Case cases[] = {
    {"Tensor", BYTES(MODULE(TENSOR("K\1", "K\3", "K\2"))), .expected = "tensor([1., 3., 5.])"},
    {"Tensor", BYTES(MODULE(TENSOR("K\5", "K\3", "K\0"))), .expected = "tensor([5., 5., 5.])"},
    {"Tensor", BYTES(MODULE(TENSOR("K\2", "K\3", "K\2"))), .expected = "reaches outside its storage of 6"},
    {"Tensor", BYTES(MODULE(TENSOR("J\xFF\xFF\xFF\xFF", "K\1", "K\1"))), .expected = "at offset -1 reaches outside"},
    {"Tensor", BYTES(MODULE(TENSOR("K\5", "K\2", "J\xFF\xFF\xFF\xFF"))), .expected = "has the stride -1"},
    {"Tensor", BYTES(MODULE(TENSOR("K\0", "J\xFF\xFF\xFF\xFF", "K\1"))), .expected = "a size cannot be negative"},
    {"Tensor", BYTES(MODULE(TENSOR("K\0", "J\0\0\0\x40", "\x8A\6\0\0\0\0\0\x40"))), .expected = "reaches outside"},
    {"Tensor", BYTES(MODULE(TENSOR_ON(STORAGE("\7"), "K\0", "K\1", "K\1"))), .expected = "should have 28"},
    {"Tensor", BYTES(MODULE("K\1")), .expected = "M.a: its value is not Tensor"},
    {"Tensor", BYTES("\x80\2c__torch__\nM\n)\x81}b."), .expected = "M.a: the archive has no value for it"},
    {"List[int]", BYTES(MODULE("](\x8A\5\0\0\0\0\xFFM\0\1e")), .expected = "[-4294967296, 256]"},
    {"List[int]", BYTES(MODULE("](K\1Ne")), .expected = "its value is not int"},
    {"Tuple[int, int]", BYTES(MODULE("K\1\x85")), .expected = "its value is not Tuple[int, int]"},
    {"Union[List[int], List[bool]]",
     BYTES(MODULE("]\x88"
                  "a")),
     .expected = "[True]"},
    {"Device", BYTES(MODULE("ctorch\ndevice\nX\6\0\0\0cuda:1\x85R")), .expected = "device(type='cpu')"},
    {"Any", BYTES(MODULE("]q\0h\0a")), .expected = "or holds itself"},
    {"Any", BYTES(MODULE("}]Ns")), .expected = "cannot be the key"},
    {"Any", BYTES(MODULE("cos\nsystem\n)R")), .expected = "names os.system"},
    {"Any", BYTES(MODULE("ctorch._utils\n_rebuild_qtensor\n)R")),
     .expected = "a quantised tensor is described wrongly"},
    {"__torch__.torch.classes.quantized.LinearPackedParamsBase",
     BYTES(MODULE("c__torch__.torch.classes.quantized\nLinearPackedParamsBase\n)\x81K\1b")),
     .expected = "PackedLinear.__setstate__: its value is not Tuple"},
    {"Any", BYTES(MODULE("c__torch__.torch.classes.my\nThing\n")), .expected = "a class written in C++"},
    {"Any", BYTES(MODULE("c__torch__\nAbsent\n)\x81")), .expected = "no code for the class __torch__.Absent"},
    {"Any", BYTES(MODULE("h\7")), .expected = "refers to a value that it lacks"},
    {"Any", BYTES(MODULE("X\1\0\0\0\xFF")), .expected = "not valid UTF-8"},
    {"Any", BYTES(MODULE("\x97")), .expected = "the opcode 0x97"},
    {"Any", BYTES(MODULE("\x8F")), .expected = "holds a set, which TorchScript does not write"},
    {"Any", BYTES("\x80\2X\xFF\xFF\xFF\xFF"), .expected = "ends too early"},
    {"Any", BYTES("\x80\2N."), .expected = "does not hold a module"},
    {"Any", BYTES(MODULE("N")), .expected = "its version is 11", .version = "11"},

    /* Code that breaks its promises gets an error or a harmless value. */
    {"Optional[Tensor]", BYTES(MODULE("N")), "return torch.neg(unchecked_cast(Tensor, self.a))",
     .expected = "failed: TypeError: this value is not Tensor"},
    {"Any", BYTES(MODULE("K\1")), "return unchecked_cast(List[int], self.a)[0]", .expected = "is not List[int]"},
    {"int", BYTES(MODULE("K\1")), "return torch.numel(uninitialized(Tuple[int, Tensor])[1])", .expected = "0"},
    {"int", BYTES(MODULE("K\1")), "return CONSTANTS.c0", .expected = "failed: NotImplementedError: the archive has no"},

    {"List[int]", BYTES(MODULE("]")), "return unchecked_cast(List[Tensor], self.a)", .expected = "is not List[Tensor]"},

    {"int", BYTES(MODULE("K\1")), "lambda, from = self.a, 2\n    return torch.add(lambda, from)", .expected = "3"},

    /* What cannot be compiled matters only if it is reached. */
    {"List[int]", BYTES(MODULE("]")), "b = 2\n    if bool(self.a):\n      b = ops.mine.op(b)\n    return b",
     .expected = "2"},
    {"List[int]", BYTES(MODULE("]K\1a")), "b = 2\n    if bool(self.a):\n      b = ops.mine.op(b)\n    return b",
     .expected = "failed: NotImplementedError: the operator ops.mine.op is not supported"},
    {"List[int]", BYTES(MODULE("]")), "for i in range(torch.len(self.a)):\n      b = torch.relu(\"\")\n    return 3",
     .expected = "3"},

    {"int", BYTES(MODULE("K\1")), "return torch.numel(torch.linspace(0, 1))", .expected = "100", .version = "7"},
    {"int", BYTES(MODULE("K\1")), "return torch.numel(torch.logspace(0, 1))", .expected = "100", .version = "8"},
    {"int", BYTES(MODULE("K\1")), "return torch.full([1], 7)", .expected = "tensor([7.])", .version = "4"},
    {"int", BYTES(MODULE("K\1")), "return torch.full([1], 7)", .expected = "tensor([7])", .version = "5"},
    {"int", BYTES(MODULE("K\1")), "return torch.div(torch.tensor(7), 2)", .expected = "tensor(3.5000)", .version = "4"},
    {"int", BYTES(MODULE("K\1")), "b = ops.prim.NumToTensor(2)\n    c = torch.add_(b, 1)\n    return int(b)",
     .expected = "3"},
};

START_TEST(each_case_has_its_outcome)
{
    Text outcome = {0};
    run_case(&cases[_i], &outcome);
    const char *text = text_string(&outcome), *expected = cases[_i].expected;
    bool is_error = strstr(text, "refused: ") == text || strstr(text, "failed: ") == text;
    ck_assert_msg(is_error ? strlen(expected) > 8 && strstr(text, expected) : strcmp(text, expected) == 0,
                  "expected '%s', got '%s'", expected, text);
    text_free(&outcome);
}
END_TEST

START_TEST(every_cut_of_a_pickle_is_refused)
{
    for (size_t size = 0; size < cases[0].pickle.size; size++) {
        Case cut = cases[0];
        Text outcome = {0};
        cut.pickle.size = size;
        run_case(&cut, &outcome);
        ck_assert_ptr_nonnull(strstr(text_string(&outcome), "data.pkl: the pickle ends too early"));
        text_free(&outcome);
    }
}
END_TEST

static const struct {
    const char *entries[2], *expected;
} other_files[] = {
    {{"m/data.pkl", "m/version"}, "is a checkpoint from torch.save"},
    {{"m/data/sample_inputs/data.pkl", "m/archive_format"}, "holds no program named 'model'"},
    {{"m/models/model.json", "m/version"}, "models/model.json has no schema_version"},
    {{"m/model.json", "m/version"}, "the TorchScript format of early 2019"},
    {{"a.npy", "b.npy"}, "holds tensors, not a program"},
    {{"folder/model.pt", "folder/notes.txt"}, "unpack it first"},
};

START_TEST(other_zip_files_are_named)
{
    const Entry entries[] = {{other_files[_i].entries[0], BYTES("1")}, {other_files[_i].entries[1], BYTES("1")}};
    Text outcome = {0};
    run_entries(entries, COUNT_OF(entries), &outcome);
    ck_assert_msg(strstr(text_string(&outcome), other_files[_i].expected), "got '%s'", text_string(&outcome));
    text_free(&outcome);
}
END_TEST

Suite *archive_suite(void)
{
    Suite *suite = suite_create("archive");
    TCase *tests = tcase_create("archive");
    tcase_set_timeout(tests, 60);
    tcase_add_loop_test(tests, each_case_has_its_outcome, 0, COUNT_OF(cases));
    tcase_add_test(tests, every_cut_of_a_pickle_is_refused);
    tcase_add_loop_test(tests, other_zip_files_are_named, 0, COUNT_OF(other_files));
    suite_add_tcase(suite, tests);
    return suite;
}
