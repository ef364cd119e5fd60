#include "model/build/batch.h"

#include <string.h>

/* Squared distances between packed normals that are 0.3 and 90 degrees apart. */
#define FLAT_DISTANCE 7
#define RIGHT_ANGLE_DISTANCE (2 * BC_NORMAL_ONE * BC_NORMAL_ONE)
#define PREFETCH_DISTANCE 12

static uint32_t get_slot_count(uint32_t count)
{
	return 1u << (32 - __builtin_clz(6 * count));
}

size_t bc_batch_get_scratch_size(uint32_t count)
{
	return count * (sizeof(struct bc_batch_primitive) +
			3 * (sizeof(struct bc_batch_vertex) + sizeof(struct bc_vertex_mark))) +
	       (get_slot_count(count) + 6 * count) * sizeof(uint16_t);
}

BC_INLINE void negate_normals(struct bc_batch_vertex corners[3])
{
	for (int k = 0; k < 3; k++)
		corners[k].normal = bc_normal_negate(corners[k].normal);
}

/* Finalizes a triangle's winding and normals, and returns its flags. */
BC_INLINE uint32_t finish_triangle(const struct bc_build *build,
				   struct bc_split_reference *reference,
				   struct bc_batch_vertex corners[3])
{
	const bool *owned_edges = build->owned[reference->id];
	unsigned outlines = build->primitive_flags[reference->id] & BC_OUTLINE_FLAGS;
	unsigned owned = (unsigned)(owned_edges[0] | owned_edges[1] << 1 | owned_edges[2] << 2);
	uint32_t face = reference->normal;
	if (!face) {
		/* It has no area, but may cover a pixel once its corners are rounded. */
		face = corners[0].normal ? corners[0].normal
					 : bc_normal_from_fields(0, 0, BC_NORMAL_ONE);
		corners[0].normal = corners[1].normal = corners[2].normal = face;
	}
	/* Normals that all point behind the face were made for the other winding. */
	int32_t first = bc_normal_distance_squared(corners[0].normal, face);
	if (first > RIGHT_ANGLE_DISTANCE &&
	    bc_normal_distance_squared(corners[1].normal, face) > RIGHT_ANGLE_DISTANCE &&
	    bc_normal_distance_squared(corners[2].normal, face) > RIGHT_ANGLE_DISTANCE) {
		negate_normals(corners);
		first = bc_normal_distance_squared(corners[0].normal, face);
	}
	bool flat = !build->keeps_vertex_normals && first <= FLAT_DISTANCE &&
		    bc_normal_distance_squared(corners[1].normal, face) <= FLAT_DISTANCE &&
		    bc_normal_distance_squared(corners[2].normal, face) <= FLAT_DISTANCE;
	if (build->component_flags[corners[0].position_index] & BC_COMPONENT_INSIDE_OUT) {
		struct bc_batch_vertex second = corners[1];
		corners[1] = corners[2];
		corners[2] = second;
		negate_normals(corners);
		face = bc_normal_negate(face);
		outlines = bc_reverse_edges(outlines);
		owned = bc_reverse_edges(owned);
	}
	reference->normal = face;
	return outlines * BC_EDGE_OUTLINE(0) | owned * BC_EDGE_OWNED(0) |
	       (flat ? BC_TRIANGLE_FLAT : 0);
}

/* Copies three vertices for each reference. Returns whether all are flat triangles. */
static bool copy_corners(const struct bc_batch *batch, struct bc_split_reference *references,
			 uint32_t count)
{
	const struct bc_build *build = batch->build;
	uint32_t (*const position_indices)[3] = build->corners,
			 (*const normals)[3] = build->normals;
	bool triangles = batch->prototype.topology == BC_TRIANGLES;
	struct bc_uv(*const uvs[2])[3] = {
		batch->prototype.flags & BC_MESHLET_UVS ? build->uvs[0] : nullptr,
		batch->prototype.flags & BC_MESHLET_SECOND_UVS ? build->uvs[1] : nullptr
	};
	uint32_t common = BC_TRIANGLE_FLAT;
	for (uint32_t i = 0; i < count; i++) {
		uint32_t id = references[i].id,
			 upcoming = references[BC_MIN(i + PREFETCH_DISTANCE, count - 1)].id;
		__builtin_prefetch(position_indices[upcoming]);
		__builtin_prefetch(normals[upcoming]);
		struct bc_batch_vertex *corners = &batch->vertices[3 * (size_t)i];
#pragma GCC unroll 3
		for (int k = 0; k < 3; k++)
			corners[k] =
				(struct bc_batch_vertex){ position_indices[id][k],
							  normals[id][k] & ~BC_NORMAL_GENERATED,
							  .color = BC_WHITE };
		for (int k = 0; build->colors && k < 3; k++)
			corners[k].color = build->colors[id][k];
		for (int set = 0; set < 2; set++)
			for (int k = 0; uvs[set] && k < 3; k++)
				memcpy(corners[k].uv[set], &uvs[set][id][k],
				       sizeof corners[k].uv[set]);
		for (int k = 0; build->tangents && k < 3; k++)
			corners[k].tangent = build->tangents[id][k];
		uint32_t flags = 0;
		if (triangles) {
			__builtin_prefetch(build->owned[upcoming]);
			__builtin_prefetch(&build->primitive_flags[upcoming]);
			flags = finish_triangle(build, &references[i], corners);
		}
		batch->primitives[i].flags = flags;
		common &= flags;
		references[i].id = i;
	}
	return common;
}

/* has_attributes tells whether colors, tangents or texture coordinates can differ. */
BC_INLINE uint32_t hash_vertex(const struct bc_batch_vertex *vertex, bool has_attributes)
{
	uint32_t hash = vertex->position_index * 0x9e3779b1u + vertex->normal;
	if (has_attributes)
		hash += vertex->color * 0xc2b2ae35u +
			(vertex->uv[0][0] + 3 * vertex->uv[1][1]) * 0x27d4eb2fu +
			(vertex->uv[0][1] + 3 * vertex->uv[1][0]) * 0x165667b1u + vertex->tangent;
	return (hash ^ hash >> 15) * 0x2c1b3c6du >> 16;
}

BC_INLINE uint32_t compare_vertices(const struct bc_batch_vertex *a,
				    const struct bc_batch_vertex *b, bool has_attributes)
{
	uint32_t bits = (a->position_index ^ b->position_index) | (a->normal ^ b->normal);
	if (has_attributes)
		bits |= (a->color ^ b->color) | (a->tangent ^ b->tangent) |
			(a->uv[0][0] ^ b->uv[0][0]) | (a->uv[0][1] ^ b->uv[0][1]) |
			(a->uv[1][0] ^ b->uv[1][0]) | (a->uv[1][1] ^ b->uv[1][1]);
	return bits;
}

/* Indexes the distinct vertices, then compacts them. A slot holds the first corner with its vertex,
 * + 1. A new vertex is compared with itself, which avoids an unpredictable branch. */
BC_INLINE void deduplicate_vertices(struct bc_batch *batch, uint32_t count, uint16_t *slots,
				    bool has_attributes)
{
	struct bc_batch_vertex *vertices = batch->vertices;
	uint32_t mask = get_slot_count(count) - 1, unique_count = 0;
	uint16_t *indices = slots + mask + 1, *firsts = indices + 3 * (size_t)count;
	memset(slots, 0, (mask + 1) * sizeof *slots);
	for (uint32_t i = 0; i < count; i++)
#pragma GCC unroll 3
		for (uint32_t k = 0; k < 3; k++) {
			uint32_t corner = 3 * i + k,
				 slot = hash_vertex(&vertices[corner], has_attributes) & mask,
				 first;
			for (;; slot = (slot + 1) & mask) {
				first = slots[slot] + ((corner + 1) & -(uint32_t)!slots[slot]) - 1;
				if (!compare_vertices(&vertices[first], &vertices[corner],
						      has_attributes))
					break;
			}
			slots[slot] = (uint16_t)(first + 1);
			indices[corner] = (uint16_t)unique_count;
			firsts[unique_count] = (uint16_t)corner;
			batch->primitives[i].vertices[k] = indices[first];
			unique_count += first == corner;
		}
	for (uint32_t i = 0; i < unique_count; i++)
		vertices[i] = vertices[firsts[i]];
	batch->vertex_count = unique_count;
}

void bc_batch_load(struct bc_batch *batch, struct bc_split_reference *references, uint32_t count,
		   void *scratch)
{
	size_t corners = 3 * (size_t)count;
	batch->primitives = scratch;
	batch->vertices = (void *)(batch->primitives + count);
	batch->marks = (void *)(batch->vertices + corners);
	uint16_t *slots = (void *)(batch->marks + corners);
	if (copy_corners(batch, references, count))
		for (size_t i = 0; i < corners; i++)
			batch->vertices[i].normal = 0;
	if (batch->build->colors || batch->build->tangents ||
	    batch->prototype.flags & (BC_MESHLET_UVS | BC_MESHLET_SECOND_UVS))
		deduplicate_vertices(batch, count, slots, true);
	else
		deduplicate_vertices(batch, count, slots, false);
	memset(batch->marks, 0, batch->vertex_count * sizeof *batch->marks);
	batch->pass = 0;
}
