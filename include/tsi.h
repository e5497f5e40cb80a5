/* tsi.h: run PyTorch source and archives from C. Link with `pkg-config --cflags --libs tsi`.
 *
 * Ownership. A `tsi_value *` that a function returns is yours to release, and one that it takes is taken over, even if
 * it fails. A `const tsi_value *` is borrowed: the caller's stays the caller's, and an item lasts as its container
 * does. Errors are values, of the kind TSI_ERROR. A function that is given one passes it on, so it is enough to check
 * the last result. The library never prints, exits or aborts. Threads may share a model and values freely. A tsi_state
 * serves one call at a time. Later versions may add functions, kinds, options and keys of tsi_describe. What is here
 * will not change. */
#ifndef TSI_H
#define TSI_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define TSI_VERSION "0.1.0"
const char *tsi_version(void); /* Of the library that is loaded. */

/* ---- Values ---- */

typedef struct tsi_value tsi_value;

typedef enum {
    TSI_ERROR = 0,
    TSI_NONE = 1,
    TSI_BOOL = 2,
    TSI_INT = 3,
    TSI_FLOAT = 4,
    TSI_STRING = 5,
    TSI_TENSOR = 6,
    TSI_LIST = 7,
    TSI_TUPLE = 8,
    TSI_DICT = 9,
    TSI_TOKENIZER = 10
} tsi_kind;

/* What tsi_as_int gives for an error. */
enum {
    TSI_FAILED = 1,        /* The script failed while it ran. */
    TSI_REFUSED = 2,       /* Nothing ran: a file, a method, an argument or an option is at fault. */
    TSI_OUT_OF_MEMORY = 3, /* Also if it is the option max_memory that was reached. */
    TSI_CANCELLED = 4      /* See the option "interruptible". */
};

tsi_value *tsi_none(void);
tsi_value *tsi_bool(bool truth);
tsi_value *tsi_int(int64_t number);
tsi_value *tsi_float(double number);
tsi_value *tsi_string(const char *utf8, size_t length); /* Copies it. */
tsi_value *tsi_list(void);
tsi_value *tsi_tuple(void);
tsi_value *tsi_dict(void);
/* These return the container, or an error. One that has been retained can no longer grow. */
tsi_value *tsi_append(tsi_value *list_or_tuple, tsi_value *item);
tsi_value *tsi_insert(tsi_value *dict, tsi_value *key, tsi_value *item);
tsi_value *tsi_put(tsi_value *dict, const char *key, tsi_value *item);
/* A tensor from an npy file, an image or audio; a dict of tensors from safetensors, npz or an index of shards; the
 * state dict or the one tensor in a file from torch.save; the value in a .json file; or else a list of the lines of
 * UTF-8 text. Audio keeps its own rate, which no model can see, so a call or batch in which those differ is refused.
 * An entry of a kind that tsi lacks fails the call that uses it. */
tsi_value *tsi_read(const char *path);
/* Float32, channels by frames, resampled to `sample_rate` hertz unless that is 0. `mono` averages the channels.
 * Audio whose rate is stated here may be mixed with any other. */
tsi_value *tsi_read_audio(const char *path, int sample_rate, bool mono);
/* Of audio that either of those gave; for a container, of the first audio in it that kept its own rate; else 0. */
int tsi_sample_rate(const tsi_value *value);
/* For a parameter annotated tokenizers.Tokenizer: from a tokenizer.json, and from the text of one. */
tsi_value *tsi_read_tokenizer(const char *path);
tsi_value *tsi_tokenizer(const char *json, size_t length);

tsi_value *tsi_retain(const tsi_value *value);
void tsi_release(tsi_value *value); /* Accepts NULL. */

/* Readers give 0 or NULL for a value of another kind, for an index past the end, and for NULL. */
tsi_kind tsi_kind_of(const tsi_value *value);
int64_t tsi_as_int(const tsi_value *value);  /* An int, a bool, or an error's code. */
double tsi_as_float(const tsi_value *value); /* A float, an int or a bool. */
/* A string, or an error's message, with a NUL after it. `length` may be NULL. */
const char *tsi_as_string(const tsi_value *value, size_t *length);
size_t tsi_count(const tsi_value *container);
const tsi_value *tsi_item(const tsi_value *container, size_t index);
const tsi_value *tsi_key(const tsi_value *dict, size_t index);
/* What the script printed on its way to this result or error; NULL if nothing. `length` may be NULL. */
const char *tsi_printed(const tsi_value *result, size_t *length);

/* ---- Tensors ---- */

/* CUDA tensors. `device_id` is the N of "cuda:N", and the memory is of that device's primary context, as cudaMalloc's
 * is. Making a value of one waits for the legacy default stream, which is DLPack's stream 1. So queue your writes on
 * that stream, or make it wait for an event of yours, or finish them. When a call returns, tsi has finished with its
 * arguments, and its results are complete for any stream. A result may be released while your kernels that use it are
 * still queued. Where a CUDA tensor is needed on the host or on another device, it is copied. */
enum { TSI_DEVICE_CPU = 1, TSI_DEVICE_CUDA = 2 };
enum {
    TSI_CODE_INT = 0,
    TSI_CODE_UINT = 1,
    TSI_CODE_FLOAT = 2,
    TSI_CODE_BFLOAT = 4,
    TSI_CODE_COMPLEX = 5,
    TSI_CODE_BOOL = 6,
    TSI_CODE_FLOAT8_E4M3FN = 10,
    TSI_CODE_FLOAT8_E5M2 = 12
};

/* This has the layout and the numbers of DLPack's DLTensor, so a pointer to either serves as one to the other. */
typedef struct {
    void *data;
    int32_t device_type, device_id;
    int32_t ndim;
    uint8_t code, bits;
    uint16_t lanes; /* Always 1. */
    const int64_t *shape;
    const int64_t *strides; /* In elements; NULL for row-major order. */
    uint64_t byte_offset;
} tsi_view;

struct DLManagedTensor;

/* A tensor over your memory, which tsi never writes. It is copied only if it is not row-major, or not aligned to its
 * elements, which on a CUDA device is refused. Leave it unchanged while the value exists, and make a new value for new
 * contents.
 * `release`, unless it is NULL, is called once with `owner` when the memory is no longer needed, even after an error.
 */
tsi_value *tsi_tensor(const tsi_view *view, void (*release)(void *owner), void *owner);
/* Always copies, within the same device, so the memory is yours again at once. */
tsi_value *tsi_tensor_copy(const tsi_view *view);
tsi_value *tsi_to_host(const tsi_value *tensor); /* The same tensor if it is in host memory, else a copy there. */
/* A bool, int or float that keeps its dtype if it becomes a tensor or part of one, as a NumPy scalar does.
 * A number that none of those can hold gives a 0-d tensor. */
tsi_value *tsi_scalar(const void *element, uint8_t code, uint8_t bits);
tsi_value *tsi_from_dlpack(struct DLManagedTensor *tensor); /* As tsi_tensor, with its deleter. */
const tsi_view *tsi_as_tensor(const tsi_value *value);      /* Row-major, with strides, and with no byte_offset. */
/* Shares the elements, which last until its deleter is called. NULL also if there is no memory. */
struct DLManagedTensor *tsi_to_dlpack(const tsi_value *tensor);

/* ---- Models ----
 * `options` and `arguments` are dicts with strings for keys, and may be NULL. A `method` is a function of source, or a
 * method of a module such as "encoder.forward"; NULL means `forward`, else `main`, else the only one.
 * In a .py file a parameter with no annotation is *open*: it takes its type from its argument, and the method is
 * compiled for each set of those types that it meets. */

typedef struct tsi_model tsi_model;

/* Options: "device" ("cpu", "cuda" or "cuda:N"), "threads", "seed", "max_steps", "timeout" (seconds),
 * "max_memory" (bytes), "strict", "eval", and:
 *   "quantize"    "int8": products with weights are computed in 8 bits, at some loss of accuracy
 *   "attributes"  a dict of new values for those that tsi_attributes names, which the model retains and uses in place
 *   "models"      a dict of paths: an archive or exported program for each parameter annotated nn.Module
 * For an nn.Module in a .py file:
 *   "module"   a Python expression for it, such as "Net(3)"; by default the file's one outermost module class
 *   "config"   keywords for its constructor: a dict, or the path of a JSON object
 *   "weights"  its state dict: a dict of tensors, which the model retains and uses in place, or the path of a file
 * Returns NULL on failure, and then sets `*error` unless that is NULL. */
tsi_model *tsi_load(const char *path, const tsi_value *options, tsi_value **error);
void tsi_unload(tsi_model *model); /* Accepts NULL. No call may be running. Its states and results stay valid. */
/* A string: what Python code has printed while it was loaded. After a failure, tsi_printed of the error has it. */
tsi_value *tsi_load_printed(tsi_model *model);

/* A string that the model's user should be shown, as that it runs in training mode; else None. */
tsi_value *tsi_warning(tsi_model *model);
tsi_value *tsi_methods(tsi_model *model); /* A list of names. */
/* Compiles a method, and gives a dict of:
 *   "name", "signature"       strings
 *   "parameters", "required"  lists of names
 *   "tokenizers"              a list of the names of the parameters that take a tokeniser
 *   "training"                a bool: whether the model is in training mode
 *   "draws"                   a bool: whether its code has a draw of random numbers, even in a branch that is never
 *                             taken, as dropout outside training has. tsi_may_draw takes longer, and tells more.
 *   "yields"                  a bool: whether it is a generator. Its result is then the list of what it yields.
 *   "result"                  a type: a dict of its "name", its "kind", the types of its "items" and the names of its
 *                             "fields". The kinds are "None", "bool", "int", "float", "Scalar", "str", "Tensor",
 *                             "List", "Tuple", "Dict", "Union", "class" and "Any".
 *   "open"                    a list of names. If there are any, nothing is compiled yet: their types and the result
 *                             are given as Any, "draws" is true and "yields" is false. */
tsi_value *tsi_describe(tsi_model *model, const char *method);
/* The same, compiled for the types of these arguments. An open parameter that has none takes the type of its default,
 * or else Tensor. */
tsi_value *tsi_describe_call(tsi_model *model, const char *method, const tsi_value *arguments);
/* A bool: whether the method may draw random numbers that depend on its index, when it is given these `shared`
 * arguments, and any values for the parameters in the list of names `varying`. Either may be NULL.
 * `varying` may also be an example, whose keys are those names, and whose values give open parameters their types. */
tsi_value *tsi_may_draw(tsi_model *model, const char *method, const tsi_value *shared, const tsi_value *varying);

/* A list of the dotted names of its modules' attributes, parameters and buffers, such as "encoder.cutoff". */
tsi_value *tsi_attributes(tsi_model *model);
tsi_value *tsi_attribute(tsi_model *model, const char *name); /* A copy of one, as it was loaded. */
tsi_value *tsi_extra_files(tsi_model *model); /* A list of the names of the files that were saved beside the model. */
tsi_value *tsi_extra_file(tsi_model *model, const char *name); /* A string if it is UTF-8, else a tensor of uint8. */

/* One call, from the state that the module was saved in. Options:
 *   "index"          keys its random numbers. Without it, each call, example and state takes the model's next index.
 *   "agree_with"     a value, such as an earlier example, whose audio counts as this call's when sample rates are
 *                    compared. It is for a job that is split into several calls or batches.
 *   "interruptible"  a bool. If the process has a handler for SIGINT, that signal runs it and also stops the call after
 *                    its current operator, with the error TSI_CANCELLED. It is meant for the main thread: while one
 *                    call has this option, it does nothing for others.
 *   "results"        "host", the default: all tensors come back in host memory. "device": those that the script has on
 *                    a CUDA device stay there, in memory of their own that any thread may release.
 *   "gradient"       the name of an input, or a list of up to 16. The call then gives a tuple: its result, and a dict
 *                    from each name to the gradient of the sum of the result's elements. Dots lead into an argument by
 *                    keys, fields and positions, as in "data.positions".
 *   "gradient_of"    the part of the result to differentiate, such as "energy" or "0", if it is not one tensor. */
tsi_value *tsi_call(tsi_model *model, const char *method, const tsi_value *arguments, const tsi_value *options);
/* One such call for each dict in the list `examples`, computed together. What an example lacks comes from `shared`.
 * Returns a list of results in order, with an error in the place of each example that failed, or else one error.
 * Options are those of tsi_call, where "index" is an int for the first example or a list with one for each. */
tsi_value *tsi_batch(tsi_model *model, const char *method, const tsi_value *examples, const tsi_value *shared,
                     const tsi_value *options);

/* ---- State: one instance of a model's module, whose attributes and random numbers carry on from call to call. ---- */

typedef struct tsi_state tsi_state;

tsi_state *tsi_state_new(tsi_model *model, tsi_value **error); /* Fails as tsi_load does. */
/* A second state, which goes on from where this one stands and draws the same random numbers. Weights stay shared. */
tsi_state *tsi_state_copy(tsi_state *state, tsi_value **error);
void tsi_state_free(tsi_state *state); /* Accepts NULL. */
/* As tsi_call. A call that fails keeps what it had changed until then, as in PyTorch.
 * A state that was made before a fork is refused in the child. So is a method of a .py file that assigns an attribute:
 * of such a module, a state keeps what is written to tensors in place. */
tsi_value *tsi_step(tsi_state *state, const char *method, const tsi_value *arguments, const tsi_value *options);
tsi_value *tsi_state_attribute(tsi_state *state, const char *name); /* A copy of one, as it is now. */
/* Gives it a copy of the value, for this state alone. Returns None or an error.
 * Of a .py file only a tensor can be set, and it keeps its shape and dtype. */
tsi_value *tsi_state_set(tsi_state *state, const char *name, const tsi_value *value);

/* ---- Operators of your own ---- */

/* Gets one example's arguments as a tuple, in host memory, in the schema's order and with defaults filled in. It stores
 * a new value or an error in `*result`, which is taken over. The result must depend only on the arguments, since calls
 * may be merged or moved. Several threads may call it at once. It must not use the model that calls it. */
typedef void tsi_operator(void *data, const tsi_value *arguments, tsi_value **result);

/* Adds an operator for all models that are loaded afterwards, for as long as the process lasts. The schema is as
 * PyTorch writes it: "ns::scale(Tensor x, float by=2.0) -> Tensor". Returns None or an error. */
tsi_value *tsi_register(const char *schema, tsi_operator *function, void *data);
tsi_value *tsi_error(const char *message); /* With the code TSI_FAILED. */

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
