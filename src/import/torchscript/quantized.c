/* quantized.c: quantised tensors, which printed code calls Tensor, but which are objects of the prelude's here.
 * So the types tell where they go: a function is compiled again for such arguments, and may return such a result.
 * An operator takes them only by a row of its own, and no kernel can mistake their integers for their values. */
#include "import/aten/aten.h"
#include "import/torchscript/printed.h"

bool type_holds_quantized(const Type *type)
{
    const Class *class = class_of(type);
    if (class) return class->members.module->is_prelude && names_after(class->symbol->name, "_Quantized");
    for (int i = 0; i < type->count; i++) {
        if (type_holds_quantized(type->items[i])) return true;
    }
    return false;
}

bool passes_quantized(const Arguments *args)
{
    for (int i = 0; i < args->count; i++) {
        if (type_holds_quantized(args->items[i].value->type)) return true;
    }
    return false;
}

static const Type *parameter_type(const Signature *declared, const Arguments *args, int index)
{
    bool is_given = index < args->count && index < declared->positional_count && !args->items[index].keyword;
    if (is_given && type_holds_quantized(args->items[index].value->type)) return args->items[index].value->type;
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

Definition *quantized_variant(Compiler *compiler, Definition *definition, const Arguments *args)
{
    if (definition->builds_record || !passes_quantized(args)) return definition;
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
    if (value && type_holds_quantized(value->type) && !fn->returned && !fn->definition->is_recursive)
        fn->function->result = value->type;
    return emit_return(fn, value, returned->span);
}

Var *quantized_call(Lowering *fn, const char *name, const char *spelling, const Arguments *args)
{
    const char *own = names_format(fn->arena, fn->err, "quantized_tensor::%s", name);
    if (!own) return NULL;
    /* The ordinary rows serve for containers, and for the operators that take nothing but quantised tensors. */
    Var *result = aten_call(fn, aten_exists(fn, own) ? own : name, args);
    if (result || fn->err->kind != ERROR_INPUT || fn->compiler->is_broken) return result;
    return refuse(fn, fn->span, "the operator %s is not supported for these quantised arguments", spelling);
}
