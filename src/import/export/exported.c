/* exported.c: from the program's signature to its `forward`. The graph takes the weights as inputs, and a functional
 * one returns the new values of what it changes. */
#include <string.h>

#include "base/memory.h"
#include "import/aten/aten.h"
#include "import/export/importer.h"
#include "io/archive.h"

/* An input of the graph that the model holds. */
typedef struct {
    const char *name, *path;
    Holder *holder;
} Lifted;

typedef struct {
    Lifted *lifted;
    size_t lifted_count;
    NameTable by_path;
    json_t *arguments, *results; /* Arrays of the operands that the user gives and gets. */
    NameTable written;           /* By the name of a value that was written back: where to. */
} Interface;

Exported *exported_new(Error *err)
{
    return mem_zeroed(1, sizeof(Exported), err);
}

void exported_free(Exported *exported)
{
    if (!exported) return;
    module_tree_free(&exported->tree);
    text_free(&exported->requirements);
    text_free(&exported->gaps);
    mem_free(exported);
}

ModuleTree *exported_tree(Exported *exported)
{
    return &exported->tree;
}

static const json_t *specs_of(const Importer *im, const char *key)
{
    return json_object_get(json_object_get(im->module, "signature"), key);
}

static bool append_operand(Importer *im, json_t *operands, const json_t *operand)
{
    if (!operand) return damaged(im, "its signature lacks a value");
    return json_array_append(operands, (json_t *)operand) == 0 || error_out_of_memory(im->err);
}

static bool hold_tensor(Importer *im, const Pt2 *file, Holder *root, const char *kind, Lifted *lifted)
{
    Value key;
    if (!string_constant(im->arena, lifted->path, strlen(lifted->path), &key, im->err)) return false;
    const Value *tensor = dict_find(file->tensors.list, key);
    if (!tensor) return damaged(im, "the file has no tensor '%s'", lifted->path);
    const json_t *described = json_object_get(json_object_get(im->module, "graph"), "tensor_values");
    bool is_parameter = names_equal(kind, "parameter");
    bool is_tracked = json_is_true(json_object_get(json_object_get(described, lifted->name), "requires_grad"));
    tensor->tensor->is_parameter = is_parameter && is_tracked && dtype_is_float(tensor->tensor->dtype);
    return (lifted->holder = holder_add(im, root, lifted->path, *tensor, is_parameter));
}

static bool read_input(Importer *im, const Pt2 *file, Holder *root, const json_t *spec, Interface *interface)
{
    const char *kind;
    const json_t *input = operand_parts(spec, &kind);
    if (names_equal(kind, "user_input")) return append_operand(im, interface->arguments, json_object_get(input, "arg"));
    if (names_equal(kind, "constant_input"))
        return append_operand(im, interface->arguments, json_object_get(input, "value"));
    if (!names_equal(kind, "parameter") && !names_equal(kind, "buffer") && !names_equal(kind, "tensor_constant"))
        return refuse(im, (Span){0}, "an input of the kind '%s' is not supported", kind);
    const char *key = names_format(im->arena, im->err, "%s_name", kind);
    if (!key) return false;
    Lifted *lifted = &interface->lifted[interface->lifted_count++];
    *lifted = (Lifted){.name = text_at(json_object_get(input, "arg"), "name"), .path = text_at(input, key)};
    return hold_tensor(im, file, root, kind, lifted) &&
           names_put(im->arena, &interface->by_path, lifted->path, lifted, im->err);
}

static bool read_inputs(Importer *im, const Pt2 *file, Interface *interface)
{
    const json_t *specs = specs_of(im, "input_specs");
    Holder *root = holders_new(im);
    interface->lifted = arena_alloc(im->arena, json_array_size(specs), sizeof *interface->lifted, im->err);
    if (!root || !interface->lifted) return false;
    for (size_t i = 0; i < json_array_size(specs); i++) {
        if (!read_input(im, file, root, json_array_get(specs, i), interface)) return false;
    }
    return holders_finish(im, root);
}

/* The name in the graph of what an output is written back to; else NULL. */
static const char *mutated_name(const Interface *interface, const char *kind, const json_t *output)
{
    if (names_equal(kind, "user_input_mutation")) return text_at(output, "user_input_name");
    const char *key = names_equal(kind, "buffer_mutation") ? "buffer_name" : "parameter_name";
    const Lifted *lifted = strstr(kind, "_mutation") ? names_find(&interface->by_path, text_at(output, key)) : NULL;
    return lifted ? lifted->name : NULL;
}

static bool lower_output(Importer *im, const json_t *spec, Interface *interface)
{
    const char *kind;
    const json_t *output = operand_parts(spec, &kind), *operand = json_object_get(output, "arg");
    if (names_equal(kind, "user_output")) return append_operand(im, interface->results, operand);
    const char *mutated = mutated_name(interface, kind, output);
    if (!mutated) return refuse(im, (Span){0}, "an output of the kind '%s' is not supported", kind);
    Var *target = names_find(&im->scope->values, mutated);
    Var *value = names_find(&im->scope->values, text_at(operand, "name"));
    if (!target || !value) return damaged(im, "it has no value to write to '%s'", mutated);
    return CALL(&im->fn, "Tensor.copy_", target, value) &&
           names_put(im->arena, &interface->written, text_at(operand, "name"), target, im->err);
}

/* A result that was written back is the buffer or input itself. Its value may be another, which a later write changes.
 */
static bool bind_written(Importer *im, const Interface *interface)
{
    for (size_t i = 0; i < json_array_size(interface->results); i++) {
        const char *name = operand_name(json_array_get(interface->results, i));
        Var *target = name ? names_find(&interface->written, name) : NULL;
        if (target && !bind_value(im, name, target)) return false;
    }
    return true;
}

static Var *lower_result(Importer *im, Interface *interface)
{
    const json_t *specs = specs_of(im, "output_specs");
    for (size_t i = 0; i < json_array_size(specs); i++) {
        if (!lower_output(im, json_array_get(specs, i), interface)) return NULL;
    }
    if (!bind_written(im, interface)) return NULL;
    Structure result;
    size_t next = 0;
    if (!structure_read(im, "out_spec", &result) || !structure_fill(im, &result, interface->results, &next))
        return NULL;
    if (next < json_array_size(interface->results)) return damaged(im, "its result has too few leaves");
    return structure_type(im, &result, false) ? emit_structure(im, &result) : NULL;
}

static bool lower_forward(Importer *im, Interface *interface)
{
    Function *function = declare_forward(im, interface->arguments);
    if (!function || !unpack_arguments(im) || !check_inputs(im)) return false;
    for (const Lifted *lifted = interface->lifted; lifted < interface->lifted + interface->lifted_count; lifted++) {
        if (!bind_value(im, lifted->name, emit_holder(im, lifted->holder))) return false;
    }
    if (!note_uses(im, specs_of(im, "output_specs")) || !lower_nodes(im, json_object_get(im->module, "graph")))
        return false;
    im->fn.span = function->span;
    return module_tree_finish(&im->fn, lower_result(im, interface)) && define_forward(im, function);
}

bool exported_load(Exported *exported, const Pt2 *file, const char *path, bool is_argument, Error *err)
{
    ModuleTree *tree = &exported->tree;
    if (!module_tree_init(tree, err) || !aten_index(tree->compiler, NEWEST_ARCHIVE_VERSION, RULES_EXPORTED))
        return false;
    tree->has_fixed_tensors = true;
    GraphScope scope = {0};
    Importer im = {.fn = {.compiler = tree->compiler},
                   .arena = &tree->arena,
                   .err = err,
                   .exported = exported,
                   .path = path,
                   .is_argument = is_argument,
                   .program = file->program,
                   .module = json_object_get(file->program, "graph_module"),
                   .scope = &scope};
    exported->torch_version = names_format(im.arena, err, "%s", text_at(im.program, "torch_version"));
    Interface interface = {.arguments = json_array(), .results = json_array()};
    bool ok = exported->torch_version && ((interface.arguments && interface.results) || error_out_of_memory(err)) &&
              read_inputs(&im, file, &interface) && lower_forward(&im, &interface) &&
              module_slots_group(&tree->module_slots, err);
    json_decref(interface.arguments);
    json_decref(interface.results);
    return ok && (!(exported->requirements.failed || exported->gaps.failed) || error_out_of_memory(err));
}

bool exported_describe(Exported *exported, const char *entry, Text *out, Error *err)
{
    text_printf(out, "a program exported by PyTorch %s\n", exported->torch_version);
    if (!module_tree_describe(&exported->tree, entry, out, err)) return false;
    if (exported->requirements.length > 0) text_printf(out, "inputs:\n%s", text_string(&exported->requirements));
    text_printf(out, "unsupported operators:%s%s", exported->gaps.length > 0 ? "\n" : " none\n",
                text_string(&exported->gaps));
    return true;
}
