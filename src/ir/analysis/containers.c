/* Joining facts, and keeping the records of containers true. */
#include "ir/analysis/analyzer.h"

enum { MAX_DEPTH = 32 };

static bool may_descend(Analyzer *analyzer, int depth, int items)
{
    analyzer->work += 1 + (items > 0 ? items : 0);
    analyzer->has_stopped |= depth > MAX_DEPTH || analyzer->work > analyzer->work_limit;
    return !analyzer->has_stopped;
}

static bool holds_mutable(Fact fact)
{
    return fact.kind == FACT_CONTAINER && fact.container->holds_mutable;
}

static void note_widened(Analyzer *analyzer, const ContainerFact *container)
{
    if (container->born < analyzer->oldest_widened) analyzer->oldest_widened = container->born;
}

static void escape(Analyzer *analyzer, Fact fact, int depth)
{
    if (!holds_mutable(fact) || fact.container->has_escaped) return;
    ContainerFact *container = fact.container;
    if (!may_descend(analyzer, depth, container->count)) return;
    container->has_escaped = true;
    for (int i = 0; i < container->count; i++)
        escape(analyzer, container->items[i], depth + 1);
    escape(analyzer, container->each, depth + 1);
    if (!container->is_mutable) return;
    container->count = UNKNOWN;
    container->each = fact_any();
    note_widened(analyzer, container);
}

void fact_escape(Analyzer *analyzer, Fact fact)
{
    escape(analyzer, fact, 0);
}

static bool widen(Analyzer *analyzer, Fact *fact, Fact other, int depth);

static Fact each_item(Analyzer *analyzer, const ContainerFact *container, int depth)
{
    Fact each = container->each;
    int step = container->kind == VALUE_DICT ? 2 : 1;
    for (int i = step - 1; i < container->count && may_descend(analyzer, depth, 0); i += step)
        widen(analyzer, &each, container->items[i], depth + 1);
    return each;
}

Fact container_each(Analyzer *analyzer, const ContainerFact *container)
{
    return each_item(analyzer, container, 0);
}

static bool may_join(const ContainerFact *a, const ContainerFact *b)
{
    if (a->is_mutable || b->is_mutable || a->kind != b->kind || a->kind == VALUE_DICT || a->type != b->type)
        return false;
    return a->is_size == b->is_size && (a->count == b->count || a->kind == VALUE_LIST);
}

/* Neither may be written, so the join is a value, and a new record. */
static bool widen_container(Analyzer *analyzer, Fact *fact, const ContainerFact *other, int depth)
{
    const ContainerFact *own = fact->container;
    int count = own->count == other->count ? own->count : UNKNOWN;
    if (!may_descend(analyzer, depth, count)) return false;
    ContainerFact *both = container_fact_new(analyzer->arena, own->kind, count, analyzer->err);
    if (!both) {
        analyzer_run_out(analyzer);
        return false;
    }
    both->is_size = own->is_size;
    both->type = own->type;
    both->holds_mutable = own->holds_mutable || other->holds_mutable;
    bool changed = count != own->count;
    for (int i = 0; i < count; i++) {
        both->items[i] = own->items[i];
        changed |= widen(analyzer, &both->items[i], other->items[i], depth + 1);
    }
    if (count == UNKNOWN) {
        both->each = each_item(analyzer, own, depth);
        changed |= widen(analyzer, &both->each, each_item(analyzer, other, depth), depth + 1);
    }
    if (changed) fact->container = both;
    return changed;
}

static bool can_be_optional(Fact fact)
{
    return fact.kind == FACT_TENSOR || fact.kind == FACT_CONTAINER;
}

static bool widen(Analyzer *analyzer, Fact *fact, Fact other, int depth)
{
    if (other.kind == FACT_UNREACHED) return false;
    if (fact->kind == FACT_UNREACHED || (fact_is_none(*fact) && can_be_optional(other))) {
        other.may_be_none |= fact_is_none(*fact);
        *fact = other;
        return true;
    }
    bool changed = can_be_optional(*fact) && !fact->may_be_none && (other.may_be_none || fact_is_none(other));
    fact->may_be_none |= changed;
    if (can_be_optional(*fact) && fact_is_none(other)) return changed;

    FactKind kind = fact->kind == other.kind ? fact->kind : FACT_ANY;
    if (kind == FACT_CONSTANT && value_identical(fact->constant, other.constant)) return false;
    if (kind == FACT_NUMBER && fact->constant.kind == other.constant.kind) return false;
    if (kind == FACT_TENSOR) {
        TensorFact before = fact->tensor;
        fact->tensor = tensor_fact_join(before, other.tensor);
        return changed || !tensor_fact_equal(before, fact->tensor);
    }
    if (kind == FACT_CONTAINER && fact->container == other.container) return changed;
    if (kind == FACT_CONTAINER && may_join(fact->container, other.container))
        return widen_container(analyzer, fact, other.container, depth) || changed;

    Fact before = *fact;
    *fact = fact_any();
    escape(analyzer, before, depth);
    escape(analyzer, other, depth);
    return before.kind != FACT_ANY;
}

bool fact_widen(Analyzer *analyzer, Fact *fact, Fact other)
{
    return widen(analyzer, fact, other, 0);
}

void container_widen(Analyzer *analyzer, ContainerFact *container, int index, Fact item)
{
    /* A join may let this very container escape, if it holds itself. So each works on a copy. */
    bool is_one_item = index >= 0 && index < container->count;
    Fact widened = is_one_item ? container->items[index] : container_each(analyzer, container);
    bool changed = fact_widen(analyzer, &widened, item) || (!is_one_item && container->count != UNKNOWN);
    if (container->has_escaped) {
        fact_escape(analyzer, widened);
    } else if (is_one_item) {
        container->items[index] = widened;
    } else {
        container->count = UNKNOWN;
        container->each = widened;
    }
    if (changed) note_widened(analyzer, container);
}

bool var_may_be_written(const Analyzer *analyzer, const Var *var, ValueKind kind)
{
    KindSet written = analyzer->aliases[var->id].written;
    if (kind == VALUE_TUPLE) return false;
    return written & 1u << (kind == VALUE_LIST ? KIND_LIST : kind == VALUE_DICT ? KIND_DICT : KIND_OBJECT);
}

void container_adopt(Analyzer *analyzer, ContainerFact *container, const Var *var)
{
    container->born = analyzer->clock;
    container->is_mutable = var_may_be_written(analyzer, var, container->kind);
    container->holds_mutable = container->is_mutable || holds_mutable(container->each);
    for (int i = 0; i < container->count; i++)
        container->holds_mutable |= holds_mutable(container->items[i]);
}
