/* The part of <immintrin.h> that the kernels use. The whole header takes longer to compile than
 * most kernel files do. Its parts are private, so any other compiler release includes it whole. */
#ifndef BC_MATH_SIMD_AVX_INTRINSICS_H
#define BC_MATH_SIMD_AVX_INTRINSICS_H

#if __clang_major__ == 22 || __GNUC__ == 16
/* The include guards that the parts test for, in Clang and in GCC. */
#define __IMMINTRIN_H
#define _IMMINTRIN_H_INCLUDED
// clang-format off: each header depends on the ones before it
#include <smmintrin.h>
#include <avxintrin.h>
#include <avx2intrin.h>
#include <fmaintrin.h>
#ifdef __AVX512F__
#include <avx512fintrin.h>
#include <avx512cdintrin.h>
#include <avx512vlintrin.h>
#include <avx512bwintrin.h>
#include <avx512dqintrin.h>
#include <avx512vlbwintrin.h>
#include <avx512vldqintrin.h>
#ifdef __clang__
#include <avx512vlcdintrin.h>
#endif
#endif
// clang-format on
#else
#include <immintrin.h>
#endif

#endif
