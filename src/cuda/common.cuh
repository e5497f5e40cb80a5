/* common.cuh: the C headers, and what every file of the back end needs. */
#pragma once

#include <cuda_runtime.h>
#include <limits.h>
#include <math.h>
#include <stdint.h>
#include <string.h>

extern "C" {
#include "base/memory.h"
#include "cuda/module.h"
#include "runtime/tensor/layout.h"
}
#include "runtime/backend/formulas.h"

/* error_set, without the compound literal that C++ lacks. */
#define gpu_fail(err, kind, ...) (error_fill(err, kind, Span{}, __VA_ARGS__), false)

template <class T> HOST_DEVICE T lesser(T a, T b)
{
    return a < b ? a : b;
}

template <class T> HOST_DEVICE T greater(T a, T b)
{
    return a > b ? a : b;
}

HOST_DEVICE inline int64_t divide_up(int64_t count, int64_t size)
{
    return (count + size - 1) / size;
}

/* Of two numbers that are not negative. A GPU divides 32 bits several times faster than 64. */
HOST_DEVICE inline int64_t quotient(int64_t a, int64_t b)
{
    return (a | b) >> 32 ? a / b : (uint32_t)a / (uint32_t)b;
}

/* Wraps, because the other sizes of an empty tensor may overflow. */
inline int64_t product_of(const int64_t *sizes, int count)
{
    int64_t product = 1;
    for (int d = 0; d < count; d++)
        product = int_mul(product, sizes[d]);
    return product;
}

/* A base for classes that own something. */
struct Uncopied {
    Uncopied() = default;
    Uncopied(const Uncopied &) = delete;
    Uncopied &operator=(const Uncopied &) = delete;
};

/* Plain data in host memory. Room only grows, and keeps its contents. */
template <class T> struct HostArray : Uncopied {
    T *items = nullptr;
    size_t capacity = 0;

    ~HostArray()
    {
        mem_free(items);
    }

    bool reserve(size_t count, Error *err)
    {
        return ARRAY_RESERVE(items, capacity, count, err);
    }

    T &operator[](size_t i) const
    {
        return items[i];
    }
};
