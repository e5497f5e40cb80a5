#include "fuse/circuit/advance.h"

#include "base/memory.h"
#include "fuse/circuit/tracer.h"

enum {
    GATES_PER_OPERATOR = 48, /* Past this, the tensors are large enough for the operators' own kernels. */
    TURNS_WORTH_TRACING = 2, /* For each example. */
    /* A GPU's thread is far slower than a core, the cells are on the host, and each circuit must be compiled. */
    LANES_WORTH_A_GPU = 1024,
    GATES_WORTH_A_GPU = 64,
    LANES_PER_VECTOR = 8,
    LANES_PER_VECTOR_OF_A_GPU = 2048, /* About as many as it takes through a gate in the same time. */
    MIN_STEPS_IN_ONE_GO = 256,
    STEPS_INPUT = 0,
};

typedef struct {
    Tracer tracer;
    Circuit circuit;
    size_t carried_count; /* The first so many of the lifted values are the loop's own. */
    int *positions;       /* Of those, among all that the loop carries. */
    int lanes;            /* 1 if the examples are all alike. */
    Cell *cells;          /* By lane, then by input. */
} Advance;

static Backend *choose_backend(const Advance *advance, const Context *ctx)
{
    const CircuitBuilder *builder = &advance->tracer.builder;
    for (size_t i = 0; i < builder->gate_count; i++) {
        if (builder->gates[i].op == GATE_HOST) return ctx->cpu;
    }
    return advance->lanes >= LANES_WORTH_A_GPU && builder->gate_count >= GATES_WORTH_A_GPU ? ctx->backend : ctx->cpu;
}

/* How many steps a circuit may take before the machine looks at the clock again. */
static int64_t steps_in_one_go(const Advance *advance, const Context *ctx)
{
    const double prompt_work = 0x1p24,
                 usual_work = 0x1p29; /* In vectors through gates: some ms, and some tenths of a second. */
    bool is_on_cpu = choose_backend(advance, ctx)->device == DEVICE_CPU;
    int vectors = advance->lanes / (is_on_cpu ? LANES_PER_VECTOR : LANES_PER_VECTOR_OF_A_GPU) + 1;
    double work = ctx->options.is_prompt || ctx->options.timeout > 0 ? prompt_work : usual_work;
    return max_i64((int64_t)(work / vectors / (double)advance->tracer.builder.gate_count), MIN_STEPS_IN_ONE_GO);
}

/* It is at most what is left of --max-steps for the example that has least. */
static double step_allowance(const Advance *advance, const Context *ctx)
{
    int64_t most = 0, allowance = steps_in_one_go(advance, ctx);
    for (int lane = 0; lane < ctx->active->count; lane++)
        most = max_i64(most, ctx->examples[ctx->active->examples[lane]].steps);
    return (double)(ctx->options.max_steps > 0 ? min_i64(ctx->options.max_steps - most, allowance) : allowance);
}

static bool connect(Tracer *tracer, const Lifted *lifted, Term term, Wire *next)
{
    if (term.value.kind != lifted->kind) return false;
    Wire wires[MAX_ELEMENTS] = {0};
    if (lifted->kind != VALUE_TENSOR) {
        wires[0] = tracer_number(tracer, term);
    } else if (!tensors_match(tracer, lifted->model, term.value.tensor) ||
               tracer_elements(tracer, term.value.tensor, wires) != lifted->count) {
        return false;
    }
    DType dtype = lifted->model ? wire_dtype_for(lifted->model->dtype) : number_dtype(lifted->kind);
    for (int i = 0; i < lifted->count; i++)
        next[lifted->first + i] = wire_cast(&tracer->builder, wires[i], dtype);
    return true;
}

/* Feeds a turn's results back to its inputs. Whatever else the loop carries must have stayed as it was. */
static bool close_circuit(Advance *advance, const Value *carried, const Term *results, int count)
{
    Tracer *tracer = &advance->tracer;
    CircuitBuilder *builder = &tracer->builder;
    Wire *next = builder_allocate(builder, tracer->input_count, sizeof *next);
    if (!next) return false;
    for (size_t wire = 0; wire < builder->gate_count; wire++) {
        if (builder->gates[wire].op == POINTWISE_LOAD) next[builder->gates[wire].integer] = (Wire)wire;
    }
    size_t done = 0;
    for (int i = 0; i < count; i++) {
        bool was_lifted = done < advance->carried_count && advance->positions[done] == i;
        if (was_lifted && !connect(tracer, &tracer->lifted[done++], results[i], next)) return false;
        if (!was_lifted && (results[i].wire != NO_WIRE || !value_identical(results[i].value, carried[i]))) return false;
    }
    next[STEPS_INPUT] = tracer->steps;
    Wire allowance = wire_real(builder, DTYPE_FLOAT64, step_allowance(advance, tracer->outer));
    builder_require(builder, wire_binary(builder, POINTWISE_le, DTYPE_FLOAT64, tracer->steps, allowance));
    advance->circuit = (Circuit){.gates = builder->gates,
                                 .gate_count = (int)builder->gate_count,
                                 .lists = builder->lists,
                                 .input_count = tracer->input_count,
                                 .next = next,
                                 .completes = builder->when,
                                 .cancelled = (const bool *)tracer->outer->options.cancelled};
    return !builder->spent && advance->circuit.gate_count <= GATES_PER_OPERATOR * tracer->operators;
}

static bool build_circuit(Advance *advance, const Node *loop, const Value *carried)
{
    Tracer *tracer = &advance->tracer;
    Term *terms = builder_allocate(&tracer->builder, loop->input_count, sizeof *terms);
    advance->positions = builder_allocate(&tracer->builder, loop->input_count, sizeof *advance->positions);
    tracer->steps = tracer_input(tracer, DTYPE_FLOAT64);
    for (int i = 0; i < loop->input_count; i++) {
        if (tracer->builder.spent || !tracer_lift(tracer, carried[i], true, &terms[i])) return false;
        if (tracer->lifted_count > advance->carried_count) advance->positions[advance->carried_count++] = i;
    }
    if (!trace_turn(tracer, loop, terms)) return false;
    advance->lanes = tracer->is_varied ? tracer->outer->active->count : 1;
    return close_circuit(advance, carried, terms, loop->input_count);
}

static Cell *cells_of(const Advance *advance, const Lifted *lifted, int lane)
{
    return advance->cells + (size_t)lane * advance->circuit.input_count + lifted->first;
}

static void load_elements(const Lifted *lifted, const char *elements, Cell *cells)
{
    DType dtype = lifted->model->dtype;
    size_t width = dtype_size(dtype);
    for (int i = 0; i < lifted->count; i++) {
        if (dtype == DTYPE_BOOL) {
            cells[i].int64 = elements[i] != 0;
        } else {
            cell_copy(&cells[i], elements + i * width, width);
        }
    }
}

static bool fetch_cells(const Advance *advance, Context *ctx, const Lifted *lifted, Error *err)
{
    DType dtype = lifted->model->dtype;
    size_t bytes = lifted->count * dtype_size(dtype);
    char **places = mem_alloc(advance->lanes, sizeof *places, err);
    char *copies = places ? mem_alloc(advance->lanes, bytes, err) : NULL;
    for (int lane = 0; copies && lane < advance->lanes; lane++) {
        int example = ctx->active->examples[lane];
        places[lane] = tensor_data(value_for(lifted->value, example).tensor, example);
    }
    bool ok = copies && context_fetch(ctx, dtype, lifted->count, places, advance->lanes, copies, err);
    for (int lane = 0; ok && lane < advance->lanes; lane++)
        load_elements(lifted, copies + lane * bytes, cells_of(advance, lifted, lane));
    mem_free(copies);
    mem_free(places);
    return ok;
}

static bool load_cells(const Advance *advance, Context *ctx, const Lifted *lifted, Error *err)
{
    if (lifted->model && lifted->model->device != DEVICE_CPU) return fetch_cells(advance, ctx, lifted, err);
    for (int lane = 0; lane < advance->lanes; lane++) {
        int example = ctx->active->examples[lane];
        Value own = value_for(lifted->value, example);
        if (lifted->model) {
            load_elements(lifted, tensor_data(own.tensor, example), cells_of(advance, lifted, lane));
        } else {
            cells_of(advance, lifted, lane)->int64 = own.i;
        }
    }
    return true;
}

static bool store_tensor(const Advance *advance, Context *ctx, const Lifted *lifted, Value *result, Error *err)
{
    const Tensor *model = lifted->model;
    size_t width = dtype_size(model->dtype);
    Cohort *cohort = advance->tracer.is_varied ? ctx->active : NULL;
    TensorParts parts = {.dtype = model->dtype, .rank = model->rank, .shape = model->shape};
    parts.storage = storage_new(ctx, DEVICE_CPU, cohort, lifted->count * width, NULL, err);
    if (!parts.storage) return false;
    char *element = parts.storage->data;
    for (int lane = 0; lane < advance->lanes; lane++) {
        const Cell *cells = cells_of(advance, lifted, lane);
        for (int i = 0; i < lifted->count; i++, element += width) {
            if (model->dtype == DTYPE_BOOL) {
                *element = (char)cells[i].int64;
            } else {
                cell_copy(element, &cells[i], width);
            }
        }
    }
    if (model->device != DEVICE_CPU) {
        Storage *on_host = parts.storage;
        parts.storage = storage_transfer(ctx, on_host, model->device, err);
        storage_release(on_host);
        if (!parts.storage) return false;
    }
    parts.uncommitted = model->uncommitted;
    *result = value_tensor(tensor_from_parts(ctx, &parts, err));
    storage_release(parts.storage);
    return result->tensor != NULL;
}

static bool store_number(const Advance *advance, Context *ctx, const Lifted *lifted, Value *result, Error *err)
{
    Lanes *lanes = lanes_new(ctx->active, err);
    if (!lanes) return false;
    for (int lane = 0; lane < ctx->active->count; lane++)
        lanes->values[lane] = (Value){lifted->kind, .i = cells_of(advance, lifted, lane % advance->lanes)->int64};
    *result = lanes_finish(lanes);
    return true;
}

/* Returns the mean. */
static double count_steps(const Advance *advance, Context *ctx)
{
    double total = 0;
    for (int lane = 0; lane < ctx->active->count; lane++) {
        double steps = advance->cells[(size_t)(lane % advance->lanes) * advance->circuit.input_count].float64;
        if (ctx->options.max_steps > 0) ctx->examples[ctx->active->examples[lane]].steps += (int64_t)steps;
        total += steps;
    }
    return total / ctx->active->count;
}

static bool takes_tensors(const Tracer *tracer)
{
    for (size_t i = 0; i < tracer->lifted_count; i++) {
        if (tracer->lifted[i].model) return true;
    }
    return false;
}

static bool run_circuit(Advance *advance, Context *ctx, Value *carried, bool *gained, Error *err)
{
    const Tracer *tracer = &advance->tracer;
    advance->cells = mem_zeroed(advance->lanes, tracer->input_count * sizeof(Cell), err);
    if (!advance->cells) return false;
    for (size_t i = 0; i < tracer->lifted_count; i++) {
        if (!load_cells(advance, ctx, &tracer->lifted[i], err)) return false;
    }
    /* Arithmetic on plain numbers is no kernel call in the machine, so it is none here. */
    if (takes_tensors(tracer)) ctx->counters.kernel_calls++;
    Backend *backend = choose_backend(advance, ctx);
    if (!backend->iterate(backend, &advance->circuit, advance->cells, advance->lanes, err)) return false;
    *gained = count_steps(advance, ctx) >= TURNS_WORTH_TRACING;
    for (size_t i = 0; i < advance->carried_count; i++) {
        const Lifted *lifted = &tracer->lifted[i];
        Value value;
        if (!(lifted->model ? store_tensor : store_number)(advance, ctx, lifted, &value, err)) return false;
        value_release(carried[advance->positions[i]]);
        carried[advance->positions[i]] = value;
    }
    return true;
}

bool loop_advance(Context *ctx, const Function *function, const Node *loop, const Value *slots, Value *carried,
                  bool *gained, Error *err)
{
    *gained = false;
    if (ctx->options.force_fallback || ctx->has_nested || ctx->has_resized) return true;
    Advance advance = {0};
    bool built = tracer_init(&advance.tracer, ctx, function, slots) && build_circuit(&advance, loop, carried);
    bool ok = !built || (context_check_deferred(ctx, err) && run_circuit(&advance, ctx, carried, gained, err));
    mem_free(advance.cells);
    tracer_free(&advance.tracer);
    return ok;
}
