/* What a build without PBR answers in place of src/render/pbr and src/render/environment. */
#include "base/message.h"
#include "render/pbr_context.h"

#ifndef BC_HAVE_PBR
static int fail_unsupported(struct bc_error *error)
{
	return bc_fail(
		error, -ENOTSUP,
		"PBR shading was left out of this build; it needs the feature pbr and MATH=float");
}

int bc_environment_load(const char *, struct bc_environment **environment, struct bc_error *error)
{
	if (!environment)
		return bc_fail(error, -EINVAL, "environment is NULL");
	*environment = nullptr;
	return fail_unsupported(error);
}

int bc_environment_from_pixels(const float *, int, int, struct bc_environment **environment,
			       struct bc_error *error)
{
	if (!environment)
		return bc_fail(error, -EINVAL, "environment is NULL");
	*environment = nullptr;
	return fail_unsupported(error);
}

void bc_environment_destroy(struct bc_environment *)
{
}

int bc_pbr_reserve(struct bc_pbr_context **, const struct bc_scene *, const struct bc_frame *,
		   uint32_t, struct bc_workers *, struct bc_error *error)
{
	return fail_unsupported(error);
}

void bc_pbr_begin_frame(struct bc_pbr_context *, const struct bc_pbr_frame *)
{
}

void bc_pbr_destroy(struct bc_pbr_context *)
{
}
#endif
