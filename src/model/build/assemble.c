#include "model/build/batch.h"

#include <string.h>

struct assembly {
	struct bc_geometry *geometry;
	const struct bc_staged_reference *staged_references;
	struct bc_split_reference *order;
};

static void sort_meshlets(const struct assembly *assembly, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const int32_t *center = assembly->staged_references[i].staged->center;
		assembly->order[i] =
			(struct bc_split_reference){ { bc_make_split_key(center[0]),
						       bc_make_split_key(center[1]),
						       bc_make_split_key(center[2]), 0 },
						     0,
						     i };
	}
	struct bc_splitter splitter;
	struct bc_split_reference *group;
	bc_splitter_init(&splitter, assembly->order, count, BC_GROUP_MESHLETS);
	while (bc_splitter_next(&splitter, &group))
		continue;
}

static void fill_group(void *context, size_t index, [[maybe_unused]] int worker)
{
	const struct assembly *assembly = context;
	const struct bc_geometry *geometry = assembly->geometry;
	struct bc_meshlet_group *group = &geometry->groups[index];
	size_t first = index * BC_GROUP_MESHLETS;
	for (size_t column = 0; column < BC_MIN(BC_GROUP_MESHLETS, geometry->meshlet_count - first);
	     column++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[first + column];
		const struct bc_staged_reference *staged_reference =
			&assembly->staged_references[assembly->order[first + column].id];
		memcpy(geometry->data + meshlet->data, staged_reference->words,
		       bc_meshlet_get_layout(meshlet).size * sizeof *geometry->data);
		for (int k = 0; k < 3; k++) {
			group->center[k][column] = staged_reference->staged->center[k];
			group->half_size[k][column] = staged_reference->staged->half_size[k];
			group->cone_axis[k][column] = staged_reference->staged->cone_axis[k];
		}
		group->radius[column] = staged_reference->staged->radius;
		group->cone_sine[column] = staged_reference->staged->cone_sine;
	}
}

void bc_assemble_geometry(struct bc_build *build,
			  const struct bc_staged_reference *staged_references, uint32_t count)
{
	struct bc_geometry *geometry = build->geometry;
	uint32_t groups = BC_DIVIDE_UP(count, BC_GROUP_MESHLETS);
	struct assembly assembly = { geometry, staged_references,
				     bc_build_allocate(build, count,
						       sizeof(struct bc_split_reference)) };
	geometry->meshlet_count = count;
	geometry->meshlets = bc_build_allocate(build, count, sizeof *geometry->meshlets);
	geometry->groups = bc_build_allocate(build, groups, sizeof *geometry->groups);
	if (assembly.order && geometry->meshlets) {
		sort_meshlets(&assembly, count);
		for (uint32_t i = 0; i < count; i++) {
			geometry->meshlets[i] =
				staged_references[assembly.order[i].id].staged->meshlet;
			geometry->meshlets[i].data = (uint32_t)geometry->data_words;
			geometry->data_words += bc_meshlet_get_layout(&geometry->meshlets[i]).size;
		}
		geometry->data = bc_build_allocate(build, geometry->data_words + BC_DATA_PADDING,
						   sizeof *geometry->data);
		bc_build_run(build, fill_group, &assembly, groups);
	}
	bc_block_free(assembly.order);
}
