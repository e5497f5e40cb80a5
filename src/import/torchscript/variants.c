/* variants.c: a function is compiled again for arguments that are quantised or sparse tensors, and may return one,
 * since printed code calls them all Tensor. */
#include "import/aten/aten.h"
#include "import/torchscript/printed.h"

static const Type *parameter_type(const Signature *declared, const Arguments *args, int index)
{
    bool is_given = index < args->count && index < declared->positional_count && !args->items[index].keyword;
    if (is_given && tensor_object_in(args->items[index].value->type)) return args->items[index].value->type;
    return declared->formals[index].type;
}

static bool variant_fits(const Variant *variant, const Arguments *args)
{
    const Signature *signature = &variant->signature;
    for (int i = 0; i < signature->count; i++) {
        if (!type_equal(signature->formals[i].type, parameter_type(variant->original->signature, args, i)))
            return false;
    }
    return true;
}

static Definition *add_variant(Compiler *compiler, const Definition *original, const Arguments *args)
{
    const Signature *declared = original->signature;
    Variant *variant = arena_raw(compiler->arena, 1, sizeof *variant, compiler->err);
    Formal *formals = arena_raw(compiler->arena, declared->count, sizeof *formals, compiler->err);
    if (!variant || !formals) return NULL;
    for (int i = 0; i < declared->count; i++) {
        formals[i] = declared->formals[i];
        formals[i].type = parameter_type(declared, args, i);
    }
    *variant = (Variant){original, *original, *declared, saved_of(compiler)->variants};
    variant->signature.formals = formals;
    variant->definition.signature = &variant->signature;
    variant->definition.instances = NULL;
    saved_of(compiler)->variants = variant;
    return &variant->definition;
}

Definition *printed_variant(Compiler *compiler, Definition *definition, const Arguments *args)
{
    if (definition->builds_record || !tensor_object_among(args)) return definition;
    if (!definition_signature(compiler, definition)) return NULL;
    for (Variant *variant = saved_of(compiler)->variants; variant; variant = variant->next) {
        if (variant->original != definition) continue;
        if (!compiler_spend(compiler, 1, definition->syntax->span)) return NULL;
        if (variant_fits(variant, args)) return &variant->definition;
    }
    return add_variant(compiler, definition, args);
}

bool lower_printed_return(Lowering *fn, const Ast *returned)
{
    Var *value = lower_expression(fn, returned, fn->function->result);
    /* Nothing may have relied on the declared type so far. */
    if (value && tensor_object_in(value->type) && !fn->returned && !fn->definition->is_recursive)
        fn->function->result = value->type;
    return emit_return(fn, value, returned->span);
}
