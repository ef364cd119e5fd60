#include "render/kernel/tile.h"

#if defined(BC_ISA_AVX512)
#define SIMD_NAME "avx512"
#elif defined(BC_ISA_AVX2)
#define SIMD_NAME "avx2"
#elif defined(BC_ISA_SSE2)
#define SIMD_NAME "sse2"
#elif defined(BC_ISA_NEON)
#define SIMD_NAME "neon"
#else
#define SIMD_NAME "scalar"
#endif

static size_t get_scratch_size(uint32_t group_count)
{
	return sizeof(struct tile) + 2 * sizeof(uint64_t) * BC_GROUP_MESHLETS * group_count;
}

const struct bc_kernel kernel KERNEL(kernel) = {
	.simd = SIMD_NAME,
#ifdef BC_REAL_FLOAT
	.math = BC_MATH_FLOAT,
#else
	.math = BC_MATH_FIXED,
#endif
#ifdef HAS_PBR_SHADER
	.supports_pbr = true,
#endif
	.get_scratch_size = get_scratch_size,
	.deform_group = deform_group,
	.cull_groups = cull_groups,
	.draw_tile = draw_tile,
	.upscale_tile = upscale_tile,
	.pick_pixel = pick_pixel,
	.store_tile = store_tile,
};
