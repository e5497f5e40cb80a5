/* pointwise.cu: fused element-wise programs. One that has had enough work is assembled. Until then each thread
 * interprets it over a run of elements, with the values between steps in shared memory, and gives the same bits. */
#include "cuda/chain.cuh"
#include "cuda/complex.cuh"
#include "cuda/kernels.cuh"
#include "cuda/steps.cuh"

#include <algorithm>

namespace
{

template <class T> __device__ T formula(PointwiseOp op, T a, T b, T c)
{
    using namespace singles;
    using namespace doubles;
    using namespace integers;
    switch (op) {
#define POINTWISE(name, arity, rule, real, integer) \
    case POINTWISE_##name:                          \
        return formula_##name(a, b, c);
#include "runtime/backend/pointwise.def"
    default:
        return a;
    }
}

/* A step whose values have been given slots. */
struct Instruction {
    uint8_t op, dtype, from_dtype, divides;
    uint8_t result, inputs[3]; /* Slots; but a load's first input is an operand. */
    Number constant;
};
static_assert(POINTWISE_MAX_STEPS <= UINT8_MAX && POINTWISE_CAST <= UINT8_MAX, "instructions hold these in bytes");

/* Doubles take many registers, and complex numbers much shared memory, so programs without them have their own kernels.
 */
template <bool HAS_DOUBLES, class Slot = Number> struct Interpret {
    int count, other; /* `other` is as in Backend.pointwise_pair, or NO_STEP. */
    FaultLog faults;

    __device__ static Slot &slot(int number, int element)
    {
        return shared<Slot>()[(number * RUN_LENGTH + element) * blockDim.x + threadIdx.x];
    }

    __device__ Number compute(const Instruction &step, Number a, Number b, Number c, int lane) const
    {
        PointwiseOp op = (PointwiseOp)step.op;
        DType dtype = (DType)step.dtype;
        Number result = {};
        if (op == POINTWISE_CAST) return cast_number(a, (DType)step.from_dtype, dtype);
        if (is_single(dtype)) {
            result.single = narrowed(dtype, formula(op, a.single, b.single, c.single));
        } else if (HAS_DOUBLES && dtype == DTYPE_FLOAT64) {
            result.real = formula(op, a.real, b.real, c.real);
        } else {
            if (step.divides && b.integer == 0) faults.note(lane, 0);
            result.integer = narrowed(dtype, formula(op, a.integer, b.integer, c.integer));
        }
        return result;
    }

    __device__ WideNumber compute(const Instruction &step, WideNumber a, WideNumber b, WideNumber c, int lane) const
    {
        DType dtype = (DType)step.dtype;
        if (step.op == POINTWISE_CAST) return cast_number(a, (DType)step.from_dtype, dtype);
        if (!is_complex(dtype)) return widened(compute(step, a.plain, b.plain, c.plain, lane));
        return widened(dtype, doubles::complex_formula((PointwiseOp)step.op, a.pair, b.pair, c.pair));
    }

    __device__ static void set(Number &slot, Number number)
    {
        slot = number;
    }

    __device__ static void set(WideNumber &slot, Number number)
    {
        slot = widened(number);
    }

    __device__ static void load_run(const Instruction &step, const Line &in)
    {
        for (int i = 0; i < RUN_LENGTH; i++) {
            if constexpr (sizeof(Slot) > sizeof(Number)) {
                if (i < in.size) slot(step.result, i) = load_wide(in.dtype, in.at(i));
            } else if (i < in.size) {
                slot(step.result, i) = load_number(in.dtype, in.at(i));
            }
        }
    }

    __device__ static void store_run(const Instruction &step, const Line &out)
    {
        for (int i = 0; i < out.size; i++)
            store_number(out.dtype, out.at(i), slot(step.result, i));
    }

    __device__ void operator()(const Item &item, Team) const
    {
        const Instruction *program = reinterpret_cast<const Instruction *>(item.table.words());
        Line out = run_of(item, item[0]);
        int length = (int)out.size;
        for (int s = 0; s < count; s++) {
            Instruction step = program[s];
            if (step.op == POINTWISE_LOAD) {
                load_run(step, run_of(item, item[step.inputs[0]]));
                continue;
            }
            const uint8_t *in = step.inputs;
            for (int i = 0; i < length; i++) {
                if (step.op == POINTWISE_CONSTANT)
                    set(slot(step.result, i), step.constant);
                else
                    slot(step.result, i) = compute(step, slot(in[0], i), slot(in[1], i), slot(in[2], i), item.lane);
            }
        }
        store_run(program[count - 1], out);
        if (other != NO_STEP) store_run(program[other], run_of(item, item[item.table.operand_count - 1]));
    }
};

/* A program whose steps share slots: each takes the lowest one whose value nobody still needs. */
struct Assembled {
    Instruction instructions[POINTWISE_MAX_STEPS];
    int slot_count = 0;
    bool has_doubles = false, has_complex = false;

    Assembled(const PointwiseProgram *program, int other)
    {
        int last_use[POINTWISE_MAX_STEPS], held_until[POINTWISE_MAX_STEPS];
        for (int s = 0; s < program->count; s++) {
            last_use[s] = s;
            for (int i = 0; i < arity_of(program->steps[s].op); i++)
                last_use[program->steps[s].inputs[i]] = s;
        }
        if (other != NO_STEP) last_use[other] = program->count;
        for (int s = 0; s < program->count; s++) {
            int slot = 0;
            while (slot < slot_count && held_until[slot] > s)
                slot++;
            slot_count = greater(slot_count, slot + 1);
            held_until[slot] = last_use[s];
            translate(program, s, slot);
        }
    }

    void translate(const PointwiseProgram *program, int s, int slot)
    {
        const PointwiseStep &step = program->steps[s];
        Instruction &instruction = instructions[s] = {};
        instruction.op = (uint8_t)step.op;
        instruction.dtype = (uint8_t)step.dtype;
        instruction.result = (uint8_t)slot;
        int arity = arity_of(step.op);
        for (int i = 0; i < 3 && arity > 0; i++)
            instruction.inputs[i] = instructions[step.inputs[i < arity ? i : 0]].result;
        if (step.op == POINTWISE_LOAD) instruction.inputs[0] = (uint8_t)step.inputs[0];
        if (step.op == POINTWISE_CONSTANT) instruction.constant = constant_of(step.dtype, step.real, step.integer);
        if (step.op == POINTWISE_CAST) instruction.from_dtype = instructions[step.inputs[0]].dtype;
        has_complex |= is_complex(step.dtype);
        if (step.op >= POINTWISE_FORMULAS) return;
        instruction.divides = can_fault(step);
        has_doubles |= step.dtype == DTYPE_FLOAT64;
    }

    /* A program that keeps many values alive gets smaller blocks. */
    Geometry geometry() const
    {
        size_t thread_bytes = slot_count * RUN_LENGTH * (has_complex ? sizeof(WideNumber) : sizeof(Number));
        int block = Geometry().block;
        while (block * thread_bytes > MAX_SHARED_BYTES)
            block /= 2;
        return {.block = block, .shared_bytes = block * thread_bytes};
    }
};

bool interpret(Job &job, const PointwiseProgram *program, int other, Partition partition, FaultCollector *faults)
{
    Assembled assembled(program, other);
    partition.prefix = assembled.instructions;
    partition.prefix_words = program->count * (int)(sizeof(Instruction) / sizeof(int64_t));
    if (!job.prepare(partition) || (faults && !faults->open())) return false;
    FaultLog log = faults ? faults->log() : FaultLog{};
    if (assembled.has_complex)
        return job.run(Interpret<true, WideNumber>{program->count, other, log}, assembled.geometry());
    if (assembled.has_doubles) return job.run(Interpret<true>{program->count, other, log}, assembled.geometry());
    return job.run(Interpret<false>{program->count, other, log}, assembled.geometry());
}

/* `faults` is NULL if the program has none. */
bool run_program(Job &job, const PointwiseProgram *program, int other, FaultCollector *faults)
{
    Partition partition = plan_runs(job.launch);
    partition.keep_lanes = faults && job.launch->faults;
    if (!GeneratedChain::can_express(program)) return interpret(job, program, other, partition, faults);
    GeneratedChain chain(job, program, 1, "map_chain<Chain>", other);
    if (!chain.is_worth(0, true)) return interpret(job, program, other, partition, faults);
    return chain.prepare(partition) && (!faults || faults->open()) &&
           chain.run({}, faults ? faults->log() : FaultLog{});
}

} // namespace

bool gpu_pointwise(Backend *self, const Launch *launch, const PointwiseProgram *program, Error *err)
{
    Job job(self, launch, err);
    if (std::none_of(program->steps, program->steps + program->count, can_fault))
        return run_program(job, program, NO_STEP, nullptr);
    FaultCollector faults(job);
    bool any;
    return run_program(job, program, NO_STEP, &faults) && faults.collect({Fault::FAULT_ZERO_DIVISION, 0, 0, 0}, &any);
}

bool gpu_pointwise_pair(Backend *self, const Launch *launch, const PointwiseProgram *program, int other, Error *err)
{
    Job job(self, launch, err);
    return run_program(job, program, other, nullptr);
}
