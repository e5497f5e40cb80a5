/* What a builtin gives, when it cannot simply be run on what is known. */
#include "base/memory.h"
#include "ir/analysis/analyzer.h"
#include "runtime/module_slots.h"

static Fact escape_all(Analyzer *analyzer, const Node *node, const Fact *args)
{
    for (int i = 0; i < node->input_count; i++)
        fact_escape(analyzer, args[i]);
    return fact_any();
}

static Fact read_attribute(Analyzer *analyzer, const Node *node, Fact module)
{
    const Attribute *attribute = node->data;
    if (module.kind != FACT_CONSTANT || attribute->is_settable || module.constant.member >= attribute->count)
        return fact_any();
    Value value = module_slots_at(attribute->module_slots, attribute->slots[module.constant.member]);
    if (module_slots_constant_type(value)) return fact_constant(value);
    if (containers_may_change(&analyzer->aliases[node->outputs[0]->id])) return fact_any();
    Fact fact;
    if (value.kind >= VALUE_TUPLE) analyzer->work += min_i64((int64_t)value.list->count, FACT_MAX_ITEMS);
    if (fact_describe(analyzer->arena, value, true, &fact, analyzer->err)) return fact;
    analyzer_run_out(analyzer);
    return fact_any();
}

static Fact test_for_none(const Fact *args)
{
    for (int i = 0; i < 2; i++) {
        Fact other = args[1 - i];
        if (fact_is_none(args[i]) && other.kind != FACT_ANY && !other.may_be_none)
            return fact_constant(value_bool(fact_is_none(other)));
    }
    return fact_any();
}

/* Any number stands for those of its kind. */
static Fact test_type(Analyzer *analyzer, const Node *node, Fact tested)
{
    Fact result, example = fact_constant(tested.constant);
    bool is_plain = tested.kind == FACT_CONSTANT || tested.kind == FACT_NUMBER;
    return is_plain && evaluate_on_facts(analyzer, node, &example, &result) ? result : fact_any();
}

static Fact look_into_dict(Analyzer *analyzer, const Node *node, const Fact *args, bool *cannot_fail)
{
    const ContainerFact *dict = args[0].container;
    bool has_key = args[1].kind == FACT_CONSTANT && args[1].constant.kind == VALUE_STRING;
    if (!has_key) return node_is_op(node, ID_GETITEM) ? container_each(analyzer, dict) : fact_any();
    const Fact *found = dict_fact_find(dict, args[1].constant.string);
    *cannot_fail = found || !node_is_op(node, ID_GETITEM);
    if (node_is_op(node, ID_GETITEM)) return found ? *found : fact_any();
    return fact_constant(value_bool(found != NULL));
}

/* Everything that an operator which only moves items could put anywhere. */
static Fact movable_items(Analyzer *analyzer, const Node *node, const Fact *args, int first)
{
    Fact each = {.kind = FACT_UNREACHED};
    for (int i = first; i < node->input_count; i++) {
        bool is_item = node->op->ragged >> min_i64(i, 31) & 1;
        TypeKind kind = node->inputs[i]->type->kind;
        if (is_item || (args[i].kind != FACT_CONTAINER && type_holds(node->inputs[i]->type, TYPE_LIST)) ||
            (kind == TYPE_TUPLE && args[i].kind != FACT_CONTAINER)) {
            fact_widen(analyzer, &each, args[i]);
        } else if (args[i].kind == FACT_CONTAINER) {
            fact_widen(analyzer, &each, container_each(analyzer, args[i].container));
        }
    }
    return each;
}

/* An operator on a list whose length is unknown, or at an unknown place in it. */
static Fact move_items(Analyzer *analyzer, const Node *node, const Fact *args)
{
    ContainerFact *list = args[0].container;
    if (node->op->flags & OP_WRITES) container_widen(analyzer, list, UNKNOWN, movable_items(analyzer, node, args, 1));
    const Type *result = node->outputs[0]->type;
    if (node_is_op(node, ID_GETITEM) || result->kind == TYPE_TENSOR) return container_each(analyzer, list);
    if (!type_holds_mutable(result)) return fact_any();
    if ((node->op->flags & OP_WRITES) || result->kind != TYPE_LIST || result->items[0]->kind != TYPE_TENSOR) {
        /* The result may be the list itself only if it is written. */
        fact_escape(analyzer, node->op->flags & OP_WRITES ? args[0] : movable_items(analyzer, node, args, 0));
        return fact_any();
    }
    ContainerFact *made = container_fact_new(analyzer->arena, VALUE_LIST, UNKNOWN, analyzer->err);
    if (!made) {
        analyzer_run_out(analyzer);
        return fact_any();
    }
    made->each = movable_items(analyzer, node, args, 0);
    container_adopt(analyzer, made, node->outputs[0]);
    return fact_container(made);
}

static bool is_container(const Fact *args, int count, ValueKind kind)
{
    return count > 0 && args[0].kind == FACT_CONTAINER && args[0].container->kind == kind;
}

/* Whether what it gives may depend on more than its arguments. */
static bool needs_running_program(const Node *node)
{
    bool makes_container = node_is_op(node, ID_LIST) || node_is_op(node, ID_TUPLE) || node_is_op(node, ID_OBJECT);
    if (node->op->flags & (OP_VARIES | OP_AUTOGRAD) || (node->input_count == 0 && !makes_container)) return true;
    return node->outputs[0]->type->kind == TYPE_DEVICE || node_is_op(node, ID_DICT);
}

Fact analyze_builtin(Analyzer *analyzer, const Node *node, const Fact *args, bool *cannot_fail)
{
    const Op *op = node->op;
    if (op->id == ID_ATTRIBUTE) return read_attribute(analyzer, node, args[0]);
    if (op->id == ID_IS) return test_for_none(args);
    if (op->id == ID_ISINSTANCE || op->id == ID_HAS_KIND) return test_type(analyzer, node, args[0]);
    if (needs_running_program(node)) return escape_all(analyzer, node, args);
    bool looks_up = op->id == ID_GETITEM || op->id == ID_CONTAINS || op->id == ID_DICT_HAS;
    if (looks_up && is_container(args, node->input_count, VALUE_DICT))
        return look_into_dict(analyzer, node, args, cannot_fail);

    Fact result;
    *cannot_fail = evaluate_on_facts(analyzer, node, args, &result);
    if (*cannot_fail) return result;
    bool is_constructor = op->id == ID_LIST || op->id == ID_TUPLE || op->id == ID_OBJECT;
    if ((op->flags & OP_STRUCTURAL) && !is_constructor && is_container(args, node->input_count, VALUE_LIST) &&
        node->inputs[0]->type->kind == TYPE_LIST)
        return move_items(analyzer, node, args);
    bool only_reads = !(op->flags & OP_WRITES) && !type_holds_mutable(node->outputs[0]->type);
    return only_reads ? fact_any() : escape_all(analyzer, node, args);
}
