/* sequence.c: whatever a loop runs over is a length and a way to get the item at an index. */
#include "base/memory.h"
#include "frontend/lowering/lowering.h"

bool sequence_of(Lowering *fn, Var *source, Sequence *sequence)
{
    if (source && source->type->kind == TYPE_ANY && fresh_from(source, ID_TOLIST))
        source = convert(fn, source, type_list(fn->arena, type_simple(TYPE_SCALAR), fn->err), RULES_SCRIPT);
    source = gradient_as_tensor(fn, source);
    if (!source) return false;
    TypeKind kind = source->type->kind;
    bool is_indexable =
        kind == TYPE_STR || (class_method(source->type, "__len__") && class_method(source->type, "__getitem__"));
    if (kind != TYPE_LIST && kind != TYPE_DICT && kind != TYPE_TENSOR && kind != TYPE_TUPLE && !is_indexable) {
        const char *advice = kind == TYPE_INT ? "; use range()" : conversion_advice(source->type, NULL);
        return refuse(fn, fn->span, "%s cannot be iterated over%s", spell(fn, source->type), advice);
    }
    *sequence = (Sequence){.kind = kind == TYPE_TUPLE ? SEQUENCE_FIELDS : SEQUENCE_ITEMS,
                           .source = source,
                           .unrolled = kind == TYPE_TUPLE};
    sequence->length = kind == TYPE_TUPLE ? emit_int(fn, source->type->count) : emit_length(fn, source);
    return sequence->length;
}

Var *as_list(Lowering *fn, Var *iterable)
{
    Sequence sequence;
    if (iterable->type->kind == TYPE_LIST) return iterable;
    return sequence_of(fn, iterable, &sequence) ? sequence_as_list(fn, &sequence) : NULL;
}

static Var *lower_int(Lowering *fn, const Ast *argument, const char *what)
{
    return require(fn, lower_expression(fn, argument, NULL), type_simple(TYPE_INT), argument->span, what);
}

static bool lower_range(Lowering *fn, const Ast *call, Sequence *sequence)
{
    Arguments args = {0};
    if (!lower_arguments(fn, call, &args)) return false;
    if (args.count < 1 || args.count > 3 || args.items[args.count - 1].keyword)
        return refuse(fn, call->span, "range() takes one to three arguments, by position");
    Var *bounds[3] = {0};
    for (int i = 0; i < args.count; i++) {
        bounds[i] =
            require(fn, args.items[i].value, type_simple(TYPE_INT), args.items[i].span, "an argument of range()");
        if (!bounds[i]) return false;
    }
    *sequence = (Sequence){.kind = SEQUENCE_RANGE, .length = bounds[0]};
    if (args.count == 1) return true;
    sequence->start = bounds[0];
    sequence->step = bounds[2];
    sequence->length = CALL(fn, "prim.range_length", bounds[0], bounds[1], bounds[2] ? bounds[2] : emit_int(fn, 1));
    return sequence->length;
}

static bool lower_parts(Lowering *fn, const Ast *call, SequenceKind kind, int count, Sequence *sequence)
{
    Sequence *parts = arena_alloc(fn->arena, count, sizeof *parts, fn->err);
    if (!parts) return false;
    for (int i = 0; i < count; i++) {
        if (call->items[i]->kind == AST_KEYWORD || call->items[i]->kind == AST_STARRED)
            return refuse(fn, call->items[i]->span, "%s() takes each sequence by position", call->value->text);
        if (!lower_sequence(fn, call->items[i], &parts[i])) return false;
    }
    *sequence = (Sequence){
        .kind = kind, .parts = parts, .part_count = count, .length = parts[0].length, .unrolled = parts[0].unrolled};
    return true;
}

static bool lower_zip(Lowering *fn, const Ast *call, Sequence *sequence)
{
    if (call->count == 0) return refuse(fn, call->span, "zip() needs at least one sequence");
    if (!lower_parts(fn, call, SEQUENCE_ZIP, call->count, sequence)) return false;
    for (int i = 1; i < call->count; i++)
        sequence->unrolled &= sequence->parts[i].unrolled;
    for (int i = 0; i < call->count; i++) {
        Sequence *part = &sequence->parts[i];
        if (part->unrolled && !sequence->unrolled && !sequence_of(fn, sequence_as_list(fn, part), part)) return false;
        if (i == 0) {
            sequence->length = part->length;
        } else if (sequence->unrolled) {
            sequence->length = emit_int(fn, min_i64(constant_of(sequence->length)->i, constant_of(part->length)->i));
        } else {
            sequence->length = CALL(fn, "builtins.min", sequence->length, part->length);
        }
        if (!sequence->length) return false;
    }
    return true;
}

static bool lower_enumerate(Lowering *fn, const Ast *call, Sequence *sequence)
{
    const Ast *start = call->count == 2 ? call->items[1] : NULL;
    if (start && start->kind == AST_KEYWORD && names_equal(start->text, "start")) start = start->value;
    if (call->count < 1 || call->count > 2 || (start && start->kind == AST_KEYWORD))
        return refuse(fn, call->span, "enumerate() takes a sequence and perhaps a start");
    if (!lower_parts(fn, call, SEQUENCE_ENUMERATE, 1, sequence)) return false;
    if (start) sequence->start = lower_int(fn, start, "the start");
    return !start || sequence->start;
}

static bool lower_reversed(Lowering *fn, const Ast *call, Sequence *sequence)
{
    if (call->count != 1) return refuse(fn, call->span, "reversed() takes one sequence");
    return lower_parts(fn, call, SEQUENCE_REVERSED, 1, sequence);
}

typedef bool (*SequenceMaker)(Lowering *fn, const Ast *call, Sequence *sequence);

static SequenceMaker find_maker(const char *path)
{
    if (names_equal(path, "builtins.range")) return lower_range;
    if (names_equal(path, "builtins.zip")) return lower_zip;
    if (names_equal(path, "builtins.enumerate")) return lower_enumerate;
    return names_equal(path, "builtins.reversed") ? lower_reversed : NULL;
}

bool is_sequence_maker(const char *path)
{
    return find_maker(path);
}

bool lower_sequence(Lowering *fn, const Ast *expression, Sequence *sequence)
{
    const char *path = NULL;
    Symbol *symbol;
    if (expression->kind == AST_CALL && !lower_path(fn, expression->value, &path)) return false;
    SequenceMaker maker = find_maker(path);
    if (maker) return maker(fn, expression, sequence);
    if (!lower_symbol(fn, expression, &symbol)) return false;
    if (symbol && symbol->kind == SYMBOL_CLASS) {
        const Type *type = class_type(fn->compiler, symbol->class);
        if (!type) return false;
        if (type->kind == TYPE_ENUM) return sequence_of(fn, enum_members(fn, type), sequence);
    }
    return sequence_of(fn, lower_expression(fn, expression, NULL), sequence);
}

static Var *source_item(Lowering *fn, Var *source, Var *index)
{
    if (source->type->kind == TYPE_DICT) return CALL(fn, "prim.dict_key", source, index);
    if (source->type->kind == TYPE_TENSOR) return CALL(fn, "torch.select", source, emit_int(fn, 0), index);
    return subscript_read(fn, &(Subscript){.object = source, .indices = {.items = &index, .count = 1}});
}

static Var *offset(Lowering *fn, Var *start, Var *distance)
{
    return start ? emit_binary(fn, OPERATOR_ADD, start, distance) : distance;
}

static Var *index_from_end(Lowering *fn, const Sequence *sequence, Var *index)
{
    if (sequence->unrolled) return emit_int(fn, constant_of(sequence->length)->i - 1 - constant_of(index)->i);
    return emit_binary(fn, OPERATOR_SUBTRACT, emit_binary(fn, OPERATOR_SUBTRACT, sequence->length, emit_int(fn, 1)),
                       index);
}

Var *sequence_item(Lowering *fn, const Sequence *sequence, Var *index)
{
    if (!index) return NULL;
    switch (sequence->kind) {
    case SEQUENCE_RANGE:
        return offset(fn, sequence->start,
                      sequence->step ? emit_binary(fn, OPERATOR_MULTIPLY, index, sequence->step) : index);
    case SEQUENCE_ITEMS:
        return source_item(fn, sequence->source, index);
    case SEQUENCE_FIELDS:
        return emit_field(fn, sequence->source, (int)constant_of(index)->i);
    case SEQUENCE_REVERSED:
        return sequence_item(fn, sequence->parts, index_from_end(fn, sequence, index));
    default:
        break;
    }
    Vars items = {0};
    if (sequence->kind == SEQUENCE_ENUMERATE && !vars_push(fn, &items, offset(fn, sequence->start, index))) return NULL;
    for (int i = 0; i < sequence->part_count; i++) {
        if (!vars_push(fn, &items, sequence_item(fn, &sequence->parts[i], index))) return NULL;
    }
    return emit_tuple(fn, items.items, items.count);
}
