/* Partitions a batch into meshlets by recursive bisection: full ones where they are small on
 * screen, and smaller ones where a full one would overlap many tiles. */
#include "model/build/batch.h"

/* A split by size halves a 16-bit range, and most others halve the count. The rest remove at least
 * one primitive from a meshlet, or half a meshlet from a few. */
#define MAX_SPLIT_DEPTH 256
/* Only among this few meshlets may orientation outweigh position. */
#define MAX_MESHLETS_FOR_NORMAL_SPLIT 16
/* The renderer's fixed cost for a meshlet, in triangles. */
#define MESHLET_COST 24

static uint32_t count_vertices(struct bc_batch *batch, const struct bc_split_reference *references,
			       uint32_t count)
{
	uint16_t pass = ++batch->pass;
	uint32_t vertex_count = 0;
	for (uint32_t i = 0; i < count; i++)
#pragma GCC unroll 3
		for (int k = 0; k < 3; k++) {
			struct bc_vertex_mark *mark =
				&batch->marks[batch->primitives[references[i].id].vertices[k]];
			vertex_count += mark->pass != pass;
			mark->pass = pass;
		}
	return vertex_count;
}

/* Numbers the vertices in order of use. The primitives are valid only if those fit a meshlet. */
static void select_primitives(struct bc_batch *batch, const struct bc_split_reference *references,
			      uint32_t count, struct bc_meshlet_selection *selection)
{
	uint16_t pass = ++batch->pass, vertex_count = 0;
	struct bc_vertex_mark *marks = batch->marks;
	for (uint32_t i = 0; i < count; i++) {
		const struct bc_batch_primitive primitive = batch->primitives[references[i].id];
		uint32_t word = primitive.flags;
#pragma GCC unroll 3
		for (int k = 0; k < 3; k++) {
			struct bc_vertex_mark mark = marks[primitive.vertices[k]];
			uint16_t is_new = mark.pass != pass;
			uint16_t index =
				(uint16_t)(mark.index ^ ((mark.index ^ vertex_count) & -is_new));
			marks[primitive.vertices[k]] = (struct bc_vertex_mark){ pass, index };
			selection->vertices[vertex_count] = primitive.vertices[k];
			vertex_count = (uint16_t)(vertex_count + is_new);
			word |= (uint32_t)index << 8 * k;
		}
		selection->primitives[i] = word;
	}
	selection->references = references;
	selection->count = count;
	selection->vertex_count = vertex_count;
}

/* The number of tiles that the bounds overlap, times the work in each; in arbitrary units. */
static double estimate_draw_cost(const struct bc_batch *batch,
				 const struct bc_split_reference *references, uint32_t count)
{
	struct bc_box box = BC_EMPTY_BOX;
	for (uint32_t i = 0; i < count; i++)
		for (int k = 0; k < 3; k++) {
			uint16_t vertex = batch->primitives[references[i].id].vertices[k];
			bc_box_add(
				&box,
				&batch->build->positions[batch->vertices[vertex].position_index]);
		}
	double sides[3];
	for (int k = 0; k < 3; k++)
		sides[k] = (double)box.high[k] - box.low[k] + BC_TILE_SIDE;
	return (sides[0] * sides[1] + sides[1] * sides[2] + sides[2] * sides[0]) *
	       (MESHLET_COST + count);
}

/* For primitives that fit one meshlet. Returns 0 unless two are clearly cheaper to draw. */
static uint32_t split_if_cheaper(const struct bc_batch *batch,
				 struct bc_split_reference *references, uint32_t count)
{
	if (bc_measure_spread(references, count) < BC_TILE_SIDE >> BC_KEY_SHIFT)
		return 0;
	uint32_t first = bc_split_at_middle(references, count);
	if (!first)
		return 0;
	double split_cost = estimate_draw_cost(batch, references, first) +
			    estimate_draw_cost(batch, references + first, count - first);
	return split_cost < 0.8 * estimate_draw_cost(batch, references, count) ? first : 0;
}

/* The target number of primitives in a meshlet, allowing for vertices that splits duplicate. */
static uint32_t choose_meshlet_size(uint32_t count, uint32_t vertices, uint32_t capacity)
{
	uint32_t split_depth = 31 - (uint32_t)__builtin_clz(vertices / BC_MESHLET_VERTICES | 1);
	uint32_t meshlets =
		BC_DIVIDE_UP(vertices + vertices * split_depth / 32, BC_MESHLET_VERTICES);
	if (meshlets <= BC_DIVIDE_UP(count, capacity))
		return capacity;
	return 2 *
	       BC_DIVIDE_UP(count, 2 * meshlets); /* even, to keep the halves of quads together */
}

/* Splits the references and returns the size of the first range, or selects them and returns 0. */
static uint32_t split_or_select(struct bc_batch *batch, struct bc_split_reference *references,
				uint32_t count, bool shares_vertices,
				struct bc_meshlet_selection *selection)
{
	uint32_t capacity = bc_meshlet_get_capacity(&batch->prototype), vertices = 0;
	if (count <= capacity) {
		uint32_t first = split_if_cheaper(batch, references, count);
		if (first)
			return first;
		select_primitives(batch, references, count, selection);
		vertices = selection->vertex_count;
		if (vertices <= BC_MESHLET_VERTICES)
			return 0;
	} else if (!shares_vertices) {
		vertices = count_vertices(batch, references, count);
	}
	uint32_t unit = choose_meshlet_size(count, vertices, capacity);
	if (batch->prototype.topology == BC_TRIANGLES && count > 2 * unit &&
	    count <= MAX_MESHLETS_FOR_NORMAL_SPLIT * unit)
		return bc_split_by_normal(references, count, unit);
	return bc_split_at_median(references, count, unit);
}

bool bc_batch_partition(struct bc_batch *batch, struct bc_split_reference *references,
			uint32_t count, struct bc_staging_buffers *out)
{
	if (!bc_array_reserve(&out->scratch, bc_batch_get_scratch_size(count), 1))
		return false;
	bc_batch_load(batch, references, count, out->scratch.data);
	bool shares_vertices =
		batch->prototype.topology == BC_POINTS || batch->vertex_count < count - count / 4;
	uint32_t ends[MAX_SPLIT_DEPTH];
	ends[0] = count;
	for (uint32_t start = 0, depth = 1; depth;) {
		struct bc_meshlet_selection selection;
		uint32_t first = split_or_select(batch, references + start, ends[depth - 1] - start,
						 shares_vertices, &selection);
		if (first)
			ends[depth++] = start + first;
		else if (bc_encode_meshlet(batch, &selection, out))
			start = ends[--depth];
		else
			return false;
	}
	return true;
}
