#include "base/message.h"
#include "render/pass.h"

#include <string.h>
#include <sys/auxv.h>

/* The build defines BC_EACH_VARIANT with the compiled variants, best first. */
#define DECLARE(variant) extern const struct bc_kernel bc_kernel_##variant;
#define ADDRESS(variant) &bc_kernel_##variant,
BC_EACH_VARIANT(DECLARE)
static const struct bc_kernel *const kernels[] = { BC_EACH_VARIANT(ADDRESS) };

static bool is_supported([[maybe_unused]] const struct bc_kernel *kernel)
{
#if defined(__x86_64__)
	if (strcmp(kernel->simd, "avx512") == 0)
		return __builtin_cpu_supports("x86-64-v4");
	if (strcmp(kernel->simd, "avx2") == 0)
		return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("bmi") &&
		       __builtin_cpu_supports("bmi2") && __builtin_cpu_supports("fma");
#elif defined(__arm__)
	if (strcmp(kernel->simd, "neon") == 0)
		return getauxval(AT_HWCAP) & HWCAP_ARM_NEON;
#endif
	return true;
}

int bc_kernel_select(const struct bc_renderer_options *options, const struct bc_kernel **kernel,
		     struct bc_error *error)
{
	const char *best = nullptr;
	for (size_t i = 0; i < BC_COUNT(kernels); i++) {
		if (!is_supported(kernels[i]) ||
		    (options->math != BC_MATH_AUTO && options->math != kernels[i]->math))
			continue;
		best = best ? best : kernels[i]->simd;
		if (!options->simd || strcmp(options->simd, kernels[i]->simd) == 0) {
			*kernel = kernels[i];
			return 0;
		}
	}
	if (!best)
		return bc_fail(
			error, -ENOTSUP,
			"this build has fixed-point arithmetic only (it was made with MATH=fixed)");
	return bc_fail(error, -ENOTSUP,
		       "this build on this CPU does not run \"%s\"; its best instruction set is %s",
		       options->simd, best);
}
