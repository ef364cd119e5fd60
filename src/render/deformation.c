#include "render/deformation.h"

#include "math/fixed.h"

#include <stdlib.h>

#define ALIGNMENT 64
/* With less work than this, waking the workers takes longer. */
#define MIN_JOBS_FOR_THREADS 4

/* Followed by the groups and the data. */
struct deformed_copy {
	alignas(ALIGNMENT) struct bc_drawable drawable;
	struct bc_geometry geometry;
	const struct bc_drawable *source;
};

struct job {
	struct deformed_copy *copy;
	uint32_t group;
};

struct job_context {
	const struct job *jobs;
	const struct bc_kernel *kernel;
	bool uses_face_normals;
};

static uint64_t align_size(uint64_t size)
{
	return BC_DIVIDE_UP(size, ALIGNMENT) * ALIGNMENT;
}

static uint64_t get_copy_size(const struct bc_geometry *geometry)
{
	return align_size(sizeof(struct deformed_copy) +
			  (uint64_t)bc_geometry_count_groups(geometry) *
				  sizeof(struct bc_meshlet_group) +
			  ((uint64_t)geometry->data_words + BC_DATA_PADDING) * sizeof(uint32_t));
}

uint64_t bc_deformation_get_size(const struct bc_drawable *drawable)
{
	if (!drawable->deformation)
		return 0;
	return get_copy_size(drawable->geometry) +
	       align_size(bc_geometry_count_groups(drawable->geometry) * sizeof(struct job));
}

static struct job *get_jobs(const struct bc_deformation_pass *pass)
{
	return (struct job *)(void *)(pass->memory + pass->size) - pass->job_count;
}

/* Stored units change with the pose. The first joint tells by how much. */
static int32_t scale_point_size(int32_t size, const struct bc_deformation *deformation)
{
	if (!size || !deformation->joints)
		return size;
	const int32_t *row = deformation->joints[0][0];
	bc_fixed scale = bc_length((const bc_fixed[]){ row[0], row[1], row[2] }) *
				 deformation->base_weight >>
			 BC_POSITION_BITS;
	return (int32_t)(size * scale >> BC_POSITION_BITS);
}

const struct bc_drawable *bc_deformation_add(struct bc_deformation_pass *pass,
					     const struct bc_drawable *drawable)
{
	if (!drawable->deformation)
		return drawable;
	const uint32_t group_count = bc_geometry_count_groups(drawable->geometry);
	struct deformed_copy *copy = (void *)(pass->memory + pass->used);
	pass->used += get_copy_size(drawable->geometry);
	*copy = (struct deformed_copy){ *drawable, *drawable->geometry, drawable };
	copy->drawable.geometry = &copy->geometry;
	copy->geometry.groups = (void *)(copy + 1);
	copy->geometry.data = (void *)(copy->geometry.groups + group_count);
	copy->geometry.point_size =
		scale_point_size(copy->geometry.point_size, drawable->deformation);
	for (int k = 0; k < 3; k++)
		copy->geometry.half_size[k] = 0;
	pass->job_count += group_count;
	for (uint32_t group = 0; group < group_count; group++)
		get_jobs(pass)[group] = (struct job){ copy, group };
	return &copy->drawable;
}

static void deform_group(void *user, size_t index, [[maybe_unused]] int worker)
{
	const struct job_context *context = user;
	const struct job *job = &context->jobs[index];
	context->kernel->deform_group(job->copy->source, &job->copy->geometry, job->group,
				      context->uses_face_normals);
}

static void grow_half_size(struct bc_geometry *geometry, uint32_t group_index)
{
	const struct bc_meshlet_group *group = &geometry->groups[group_index];
	const uint32_t count = BC_MIN(geometry->meshlet_count - group_index * BC_GROUP_MESHLETS,
				      BC_GROUP_MESHLETS);
	for (int k = 0; k < 3; k++)
		for (uint32_t i = 0; i < count; i++)
			geometry->half_size[k] =
				BC_MAX(geometry->half_size[k],
				       abs(group->center[k][i]) + group->half_size[k][i]);
}

void bc_deformation_run(struct bc_deformation_pass *pass, const struct bc_kernel *kernel,
			enum bc_shading shading, struct bc_workers *workers)
{
	if (!pass->job_count)
		return;
	struct job_context context = { get_jobs(pass), kernel,
				       shading == BC_SHADING_FLAT || shading == BC_SHADING_ASCII };
	bc_workers_run(pass->job_count >= MIN_JOBS_FOR_THREADS ? workers : nullptr, deform_group,
		       &context, pass->job_count);
	for (uint32_t i = 0; i < pass->job_count; i++)
		grow_half_size(&context.jobs[i].copy->geometry, context.jobs[i].group);
}
