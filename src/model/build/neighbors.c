/* For dynamic arrays: picks four neighbors around each vertex. The cross product of their diagonals
 * is its normal, a central difference that the renderer computes without scattering. */
#include "model/build/scene.h"

#define MAX_VALENCE 32

/* The edge opposite a vertex in one of its triangles, counter-clockwise. */
struct link_edge {
	uint32_t from, to;
};

static uint32_t find_edge(const struct link_edge *edges, uint32_t count, uint32_t vertex,
			  bool at_start)
{
	uint32_t index = 0;
	while (index < count && (at_start ? edges[index].from : edges[index].to) != vertex)
		index++;
	return index;
}

static void pick_neighbors(const struct link_edge *edges, uint32_t count, uint32_t vertex,
			   uint32_t neighbors[4])
{
	uint32_t polygon[MAX_VALENCE + 2], size = 0, edge = 0;
	while (edge < count && find_edge(edges, count, edges[edge].from, false) < count)
		edge++;
	/* On a boundary the fan is open, and the vertex itself closes the polygon. */
	const bool is_open = edge < count;
	edge = is_open ? edge : 0;
	if (is_open) {
		polygon[size++] = vertex;
		polygon[size++] = edges[edge].from;
	}
	for (uint32_t step = 0, first = edge;
	     step < count && edge < count && (edge != first || !step); step++) {
		polygon[size++] = edges[edge].to;
		edge = find_edge(edges, count, edges[edge].to, true);
	}
	for (uint32_t k = 0; k < 4; k++)
		neighbors[k] = size ? polygon[k * size / 4] : vertex;
}

/* A counting sort of the triangles' edges by their opposite vertex. */
static struct link_edge *list_link_edges(struct bc_build *build, uint32_t *starts)
{
	const struct bc_geometry *geometry = build->geometry;
	struct link_edge *edges =
		bc_build_allocate(build, geometry->info.triangles, 3 * sizeof *edges);
	for (int pass = 0; edges && pass < 2; pass++) {
		for (uint32_t i = 0; i < geometry->meshlet_count; i++) {
			const struct bc_meshlet *meshlet = &geometry->meshlets[i];
			const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
			const uint32_t *data = geometry->data + meshlet->data;
			for (uint32_t corner = 0; corner < 3u * meshlet->primitive_count;
			     corner++) {
				uint32_t primitive = data[layout.primitives + corner / 3],
					 vertices[3];
				for (uint32_t k = 0; k < 3; k++)
					vertices[k] =
						data[layout.sources +
						     (primitive >> (corner + k) % 3 * 8 & 255)];
				if (pass == 0)
					starts[vertices[0]]++;
				else
					edges[--starts[vertices[0]]] =
						(struct link_edge){ vertices[1], vertices[2] };
			}
		}
		for (uint32_t i = 0; pass == 0 && i < build->position_count; i++)
			starts[i + 1] += starts[i];
	}
	return edges;
}

void bc_build_neighbors(struct bc_build *build)
{
	struct bc_geometry *geometry = build->geometry;
	build->model->rig.dynamic_vertex_count = build->position_count;
	geometry->deformations =
		bc_build_allocate(build, geometry->meshlet_count, sizeof *geometry->deformations);
	uint32_t *starts = bc_build_allocate(build, build->position_count + 1, sizeof *starts);
	struct link_edge *edges =
		starts && geometry->info.triangles ? list_link_edges(build, starts) : nullptr;
	struct bc_array words = {};
	for (uint32_t i = 0; edges && i < geometry->meshlet_count && bc_build_is_ok(build); i++) {
		const struct bc_meshlet *meshlet = &geometry->meshlets[i];
		const uint32_t *sources =
			geometry->data + meshlet->data + bc_meshlet_get_layout(meshlet).sources;
		const size_t count = meshlet->vertex_count;
		geometry->deformations[i].offset = (uint32_t)words.count;
		uint32_t *block = bc_build_append(build, &words, 4 * count, sizeof *block);
		for (size_t vertex = 0; block && vertex < count; vertex++) {
			uint32_t source = sources[vertex], neighbors[4];
			pick_neighbors(edges + starts[source],
				       BC_MIN(starts[source + 1] - starts[source], MAX_VALENCE),
				       source, neighbors);
			for (size_t k = 0; k < 4; k++)
				block[k * count + vertex] = neighbors[k];
		}
	}
	bc_build_append(build, &words, BC_DATA_PADDING, sizeof(uint32_t));
	geometry->deformation_data = words.data;
	bc_block_free(edges);
	bc_block_free(starts);
}
