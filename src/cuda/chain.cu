#include "cuda/chain.cuh"

#include "cuda/device/chain.cuh"
#include "cuda/steps.cuh"

static std::string write_chain(const PointwiseProgram *program, int results, int other, const Launch *launch)
{
    StepWriter writer;
    writer.write("struct Chain {\n    static constexpr int OPERANDS = ", launch->operand_count, ";\n");
    writer.write("    static constexpr bool WRITES_LAST = ", other != NO_STEP, ";\n");
    writer.write("    __device__ static DType dtype(int i) { return");
    for (int i = launch->operand_count - 1; i > 0; i--)
        writer.write(" i == ", i, " ? ", launch->operands[i].dtype, " :");
    writer.write(" ", launch->operands[0].dtype, "; }\n");
    writer.write(
        "    __device__ static auto compute(char **at, const Number *constants, FaultLog faults, int lane)\n    {\n");
    for (int s = 0; s < program->count; s++) {
        const PointwiseStep &step = program->steps[s];
        if (can_fault(step)) writer.write("        if (v", step.inputs[1], " == 0) faults.note(lane, 0);\n");
        if (step.op == POINTWISE_LOAD) {
            int operand = step.inputs[0] + results - 1;
            writer.define(s, step.dtype);
            writer.write("load<", StepWriter::type_of(step.dtype), ">(", step.dtype, ", at[", operand, "]);\n");
        } else if (step.op == POINTWISE_CONSTANT) {
            writer.constant(s, step.dtype);
        } else if (step.op == POINTWISE_CAST) {
            writer.cast(s, step.dtype, step.inputs[0], program->steps[step.inputs[0]].dtype);
        } else {
            writer.formula(s, step.dtype, step.op, step.inputs);
        }
    }
    if (other != NO_STEP) writer.write("        store(dtype(OPERANDS - 1), at[OPERANDS - 1], v", other, ");\n");
    writer.write("        return v", program->count - 1, ";\n    }\n};\n");
    return std::move(writer.text);
}

GeneratedChain::GeneratedChain(Job &job, const PointwiseProgram *program, int results, const std::string &body,
                               int other)
    : job(job), program(program),
      kernel(job.gpu, "cuda/device/chain.cuh", write_chain(program, results, other, job.launch), "ChainLaunch", body)
{
}

bool GeneratedChain::can_express(const PointwiseProgram *program)
{
    for (int s = 0; s < program->count; s++) {
        if (dtype_is_complex(program->steps[s].dtype)) return false;
    }
    return true;
}

/* The first lane stands for all. */
bool GeneratedChain::is_worth(int measured_operand, bool has_same_bits)
{
    const Operand &measured = job.launch->operands[measured_operand];
    return kernel.is_worth(int_mul(product_of(measured.shape, measured.rank), job.launch->count), has_same_bits);
}

bool GeneratedChain::prepare(Partition partition)
{
    Number constants[POINTWISE_MAX_STEPS];
    partition.prefix = constants;
    for (int s = 0; s < program->count; s++) {
        const PointwiseStep &step = program->steps[s];
        if (step.op == POINTWISE_CONSTANT)
            constants[partition.prefix_words++] = constant_of(step.dtype, step.real, step.integer);
    }
    return job.prepare(partition);
}

bool GeneratedChain::run(const Geometry &geometry, FaultLog faults)
{
    if (job.table.items == 0) return true;
    cudaLaunchConfig_t config = {};
    ChainLaunch parameter = {faults, geometry.team, job.table};
    return job.configure(geometry, &config) && kernel.launch(config, &parameter, sizeof parameter, job.err);
}
