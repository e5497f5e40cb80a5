/* target.h: which variant of the kernels is being compiled. See build.mk; the defaults serve editors and linters. */
#pragma once

#ifndef KERNEL_SET
#define KERNEL_SET portable
#endif
#ifndef REAL_BYTES
#define REAL_BYTES 4
#endif

#if defined(__AVX512F__) && defined(__AVX512DQ__)
#define VECTOR_BYTES 64
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#define VECTOR_BYTES 32
#else
#define VECTOR_BYTES 16
#endif

#define JOIN_TOKENS(a, b) a##b
#define JOIN(a, b) JOIN_TOKENS(a, b)
#define QUOTE_TOKEN(a) #a
#define QUOTE(a) QUOTE_TOKEN(a)

/* For a function that is specialised by its callers' constant arguments. */
#ifdef COMPACT_KERNELS
#define SPECIALISED static inline
#define UNROLLED
#else
#define SPECIALISED static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 16")
#endif

/* For a function with several long chains of dependent steps. GCC leaves them one after another unless it is asked,
 * and then the processor sees too few at a time. */
#if defined(__clang__) || defined(COMPACT_KERNELS)
#define INTERLEAVED
#else
#define INTERLEAVED __attribute__((optimize("schedule-insns", "sched-pressure", "fp-contract=off")))
#endif
