/* fourier.cu: Stockham's fast Fourier transform, with a team for each row. It works in doubles, in device memory.
 * This suits many rows, which is what a spectrogram has; one long row would use a single block. */
#include "cuda/complex.cuh"
#include "cuda/job.cuh"
#include "cuda/kernels.cuh"

#include "runtime/backend/fourier.h"

namespace
{

using doubles::complex_add, doubles::complex_mul, doubles::complex_scale;

enum { BUFFERS = 3 }; /* The roots, and two that the passes take turns between. */

/* Splits each of `stride` interleaved transforms into `radix` shorter ones. Each thread sums whole outputs. */
__device__ void run_pass(Complex *to, const Complex *from, const Complex *roots, int64_t n, int64_t stride, int radix,
                         Team team)
{
    int64_t span = n / radix;
    for (int64_t i = team.rank; i < n; i += team.size) {
        int64_t output = quotient(i, span), first = i - output * span, start = quotient(first, stride) * stride;
        Complex sum = from[first];
        for (int j = 1; j < radix; j++)
            sum = complex_add(sum, complex_mul(from[first + j * span], roots[j * (int)output % radix * span]));
        to[first - start + start * radix + output * stride] = complex_mul(sum, roots[start * output]);
    }
    team.sync();
}

struct Transform {
    Fourier transform;
    Complex *scratch;
    int64_t longest;

    /* A spectrum's missing half is the mirror image of the rest. */
    __device__ static Complex input(const Line &in, int64_t i, int64_t n)
    {
        if (i < in.size) return in.get<Complex>(i);
        Complex mirrored = in.get<Complex>(n - i);
        return {mirrored.re, -mirrored.im};
    }

    __device__ void operator()(const Item &item, Team team) const
    {
        Line out = item[0], in = item[1];
        int64_t n = greater(in.size, out.size);
        Complex *roots = scratch + item.number * BUFFERS * longest, *from = roots + longest, *to = from + longest;
        for (int64_t i = team.rank; i < n; i += team.size) {
            Root root = fourier_root(i, n);
            roots[i] = {root.re, transform.kind >= FOURIER_INVERSE ? -root.im : root.im};
            from[i] = input(in, i, n);
        }
        team.sync();
        for (int64_t stride = 1; stride < n;) {
            int radix = fourier_radix(n / stride);
            run_pass(to, from, roots, n, stride, radix, team);
            Complex *done = to;
            to = from;
            from = done;
            stride *= radix;
        }
        for (int64_t i = team.rank; i < out.size; i += team.size) {
            if (transform.kind == FOURIER_OF_REALS && (i == 0 || 2 * i == n)) from[i].im = 0;
            out.set(i, complex_scale(from[i], fourier_scale(transform.norm, n)));
        }
    }
};

} // namespace

bool gpu_fourier(Backend *self, const Launch *launch, Fourier transform, Error *err)
{
    Job job(self, launch, err);
    Scratch<Complex> scratch(job.gpu);
    int64_t longest = greater(largest_size(launch, 0, 1), largest_size(launch, 1, 1));
    if (!job.prepare({.outer_rank = job.rank(0) - 1})) return false;
    if (job.table.items == 0) return true;
    size_t count;
    if (__builtin_mul_overflow(job.table.items, longest, &count) || __builtin_mul_overflow(count, (int)BUFFERS, &count))
        count = SIZE_MAX;
    return scratch.allocate(count, err) &&
           job.run(Transform{transform, scratch.items, longest}, {.team = Team::size_for(longest)});
}
