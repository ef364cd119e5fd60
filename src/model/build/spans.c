/* Numbers the positions and primitives of all instances, and divides them into jobs. */
#include "model/build/spans.h"

static void add_spans(struct bc_build *build, struct bc_array *spans,
		      const struct bc_mesh_instance *instance, size_t count)
{
	uint32_t corner = 0;
	for (uint32_t first = 0; first < count; first += BC_JOB_SIZE) {
		struct bc_span *span = bc_build_append(build, spans, 1, sizeof *span);
		if (!span)
			return;
		*span = (struct bc_span){ instance, first,
					  BC_MIN(first + BC_JOB_SIZE, (uint32_t)count), corner,
					  build->primitive_count };
		if (spans != &build->face_spans)
			continue;
		struct bc_face_totals totals =
			bc_submesh_sum_faces(instance->submesh, first, span->end - first);
		corner += (uint32_t)totals.corners;
		build->primitive_count += (uint32_t)totals.primitives;
	}
}

void bc_build_spans(struct bc_build *build)
{
	for (uint32_t i = 0; i < build->instance_count && bc_build_is_ok(build); i++) {
		struct bc_mesh_instance *instance = &build->instances[i];
		size_t positions = instance->submesh->streams[BC_POSITIONS].count;
		size_t normals = instance->submesh->streams[BC_NORMALS].count;
		instance->mirrored = bc_matrix_is_mirroring(&instance->matrix);
		instance->first_position = build->position_count;
		instance->first_normal = build->normal_count;
		build->position_count += (uint32_t)positions;
		build->normal_count += (uint32_t)normals;
		add_spans(build, &build->position_spans, instance, positions);
		add_spans(build, &build->normal_spans, instance, normals);
		add_spans(build, &build->face_spans, instance,
			  bc_submesh_count_faces(instance->submesh));
	}
}
