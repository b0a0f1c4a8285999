// Marks inner loops that are compiled for several instruction sets, and pick one at run time.
#pragma once

#include <cmath>

#if defined(__x86_64__) && defined(__GLIBC__) && !defined(__clang__)
// glibc has vector versions of these, but declares them only under -ffast-math.
#define DTN_VECTOR_MATH extern "C" __attribute__((simd("notinbranch")))
DTN_VECTOR_MATH double log(double) noexcept;
DTN_VECTOR_MATH double exp(double) noexcept;
DTN_VECTOR_MATH double expm1(double) noexcept;
DTN_VECTOR_MATH double sin(double) noexcept;
DTN_VECTOR_MATH double cos(double) noexcept;
DTN_VECTOR_MATH double atan2(double, double) noexcept;
#define DTN_KERNEL __attribute__((target_clones("avx512f", "avx2", "default")))
#define DTN_FMA_KERNEL __attribute__((target_clones("arch=x86-64-v4", "arch=x86-64-v3", "default")))
#define DTN_HAS_WIDE_VECTORS __builtin_cpu_supports("x86-64-v4")
#else
#define DTN_KERNEL
#define DTN_FMA_KERNEL
#define DTN_HAS_WIDE_VECTORS false
#endif
