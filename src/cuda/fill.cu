/* fill.cu: kernels that write every element of their output from at most one other. */
#include "cuda/complex.cuh"
#include "cuda/job.cuh"
#include "cuda/kernels.cuh"
#include "cuda/run.cuh"
#include "runtime/backend/philox.h"

namespace
{

struct Copy {
    __device__ void operator()(const Item &item, Team) const
    {
        Line out = run_of(item, 0), in = run_of(item, 1);
        for (int i = 0; i < out.size; i++) {
            if (out.dtype == in.dtype)
                copy_element(out.dtype, out.at(i), in.at(i));
            else
                store_number(out.dtype, out.at(i), cast_number(load_number(in.dtype, in.at(i)), in.dtype, out.dtype));
        }
    }
};

struct CopyComplex {
    __device__ void operator()(const Item &item, Team) const
    {
        Line out = run_of(item, 0), in = run_of(item, 1);
        for (int i = 0; i < out.size; i++)
            store_number(out.dtype, out.at(i), cast_number(load_wide(in.dtype, in.at(i)), in.dtype, out.dtype));
    }
};

struct Iota {
    __device__ void operator()(const Item &item, Team) const
    {
        Line(item[0]).set(item.part, item.part);
    }
};

__device__ int significant_bits(DType dtype)
{
    if (dtype == DTYPE_FLOAT64) return FLOAT64_DIGITS;
    if (dtype == DTYPE_FLOAT32) return FLOAT32_DIGITS;
    return dtype == DTYPE_FLOAT16 ? FLOAT16_DIGITS : BFLOAT16_DIGITS;
}

struct Random {
    Distribution distribution;

    __device__ void operator()(const Item &item, Team) const
    {
        Slice out = item[0];
        Line key = item[1];
        RandomStream stream = random_stream(key.get<int64_t>(0), key.get<int64_t>(1), key.get<int64_t>(2));
        char *element = out.nth(item.part);
        if (distribution == RANDOM_BITS)
            store(out.dtype, element, random_bits(stream, item.part));
        else if (distribution == RANDOM_NORMAL)
            store(out.dtype, element, random_normal(stream, item.part));
        else
            store(out.dtype, element, random_uniform(stream, item.part, significant_bits(out.dtype)));
    }
};

} // namespace

bool gpu_copy(Backend *self, const Launch *launch, Error *err)
{
    Job job(self, launch, err);
    if (!job.prepare(plan_runs(launch))) return false;
    return is_complex(job.dtype(0)) || is_complex(job.dtype(1)) ? job.run(CopyComplex{}) : job.run(Copy{});
}

bool gpu_iota(Backend *self, const Launch *launch, Error *err)
{
    Job job(self, launch, err);
    return job.prepare({.parts = part_per_element}) && job.run(Iota{});
}

bool gpu_random(Backend *self, const Launch *launch, Distribution distribution, Error *err)
{
    Job job(self, launch, err);
    return job.prepare({.inner = Inner::FLATTEN, .parts = part_per_element}) && job.run(Random{distribution});
}
