/* chain.cuh: an element-wise program as a generated kernel. device/chain.cuh has the other side. */
#pragma once

#include "cuda/compiler.cuh"
#include "cuda/job.cuh"

constexpr int NO_STEP = -1;

class GeneratedChain
{
  public:
    /* `body` is one of those kernels. The launch has `results` operands before the program's operand 1.
     * `other` is as in Backend.pointwise_pair. */
    GeneratedChain(Job &job, const PointwiseProgram *program, int results, const std::string &body,
                   int other = NO_STEP);

    static bool can_express(const PointwiseProgram *program);
    bool is_worth(int measured_operand, bool has_same_bits);
    bool prepare(Partition partition);
    bool run(const Geometry &geometry, FaultLog faults);

  private:
    Job &job;
    const PointwiseProgram *program;
    GeneratedKernel kernel;
};
