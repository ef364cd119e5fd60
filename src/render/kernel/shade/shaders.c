/* The table of shaders, and those that differ from smooth shading only in their draw state or in a
 * constant color for each primitive. */
#include "render/kernel/geometry/primitives.h"
#include "render/kernel/pbr/pipeline.h"
#include "render/kernel/shade/lighting.h"

#define ASCII_RAMP " .:-=+*#%@"
#define ASCII_MAX_DENSITY 9

static void configure_flat(struct draw_state *state)
{
	state->lighting = BC_MIN(state->lighting, LIGHTING_DIFFUSE);
}

static void configure_unlit(struct draw_state *state)
{
	state->lighting = LIGHTING_NONE;
}

static void configure_wire(struct draw_state *state)
{
	configure_unlit(state);
	state->edge_flag = BC_EDGE_OWNED(0);
	if (state->topology == BC_TRIANGLES)
		state->topology = BC_LINES;
}

static void configure_area(struct draw_state *state)
{
	configure_unlit(state);
	if (state->topology != BC_TRIANGLES)
		return;
	state->cull_back_faces = true;
	state->has_vertex_colors = false;
	state->texture = nullptr;
	state->setup_size = 0;
}

/* The blue channel is 128 + A / 1024, where A is twice the area in pixels of a frame whose shorter
 * side is 600. A clipped triangle extends behind the eye or far off screen, and gets the maximum.
 */
static vint set_up_area(struct tile *tile, const struct primitive_batch *batch)
{
	if (tile->state.topology != BC_TRIANGLES)
		return set_up_blinn_phong(tile, batch);
	const struct bc_frame *frame = &tile->pass->frame;
	const uint64_t side = (uint64_t)BC_MIN(frame->width, frame->height);
	const uint64_t area_per_level = side * side * 1024 * PIXEL * PIXEL / (600 * 600);
	const uint32_t *indices = &batch->list->indices[batch->first];
	uint32_t levels[BC_LANES];
	EACH_LANE (i) {
		const uint64_t area = (uint64_t)batch->area[i] << batch->area_exponent[i];
		levels[i] = indices[i] & TRIANGLE_CLIPPED
				    ? 250
				    : (uint32_t)BC_MIN(128 + area / area_per_level, 250);
	}
	const vint level = v_load(levels);
	return OPAQUE | level / 8 << 16 | level / 2 << 8 | level;
}

/* An edge is drawn once for each adjacent face, and the denser character wins. */
static void configure_ascii(struct draw_state *state)
{
	configure_unlit(state);
	state->edge_flag = BC_EDGE_OUTLINE(0);
	state->topology = BC_LINES;
}

/* The index in ASCII_RAMP. It grows with N.V. */
static vint compute_ascii_density(const struct tile *tile, const struct primitive_batch *batch)
{
	const struct draw_state *state = &tile->state;
	if (state->meshlet->topology != BC_TRIANGLES)
		return v_broadcast(ASCII_MAX_DENSITY / 2 + 1);
	const struct normal_matrix matrix = load_normal_matrix(state->draw);
	vreal normal[3];
	transform_normal(&matrix, v_load(&batch->list->normals[batch->first]), normal);
	normal[0] = r_normalize(normal[0], r_inverse_length(normal));
	bool is_one_sided = state->meshlet->flags & (BC_MESHLET_CLOSED | BC_MESHLET_SINGLE_SIDED);
	vreal facing = r_max(is_one_sided ? normal[0] : r_abs(normal[0]), R_CONSTANT(0, 0));
	vint step = (r_to_int(facing, UNIT_BITS, UNIT_BITS) * ASCII_MAX_DENSITY) >> UNIT_BITS;
	return v_min(step + 1, v_broadcast(ASCII_MAX_DENSITY));
}

/* Puts each cell's character in the alpha byte. */
static void add_ascii_characters(struct tile *tile, int block_row, unsigned blocks)
{
	EACH_BIT (block, blocks)
		for (int i = 0; i < BC_BLOCK_SIZE * BC_BLOCK_SIZE; i++) {
			uint32_t *sample =
				get_samples(tile, 0, (int)block * BC_BLOCK_SIZE + i % BC_BLOCK_SIZE,
					    block_row * BC_BLOCK_SIZE + i / BC_BLOCK_SIZE);
			const uint32_t density = sample[DEPTH_OFFSET];
			if (density <= ASCII_MAX_DENSITY)
				*sample = (*sample & ~OPAQUE) | (uint32_t)ASCII_RAMP[density] << 24;
		}
}

static void configure_pick(struct draw_state *state)
{
	configure_unlit(state);
	if (state->alpha_mode == BC_ALPHA_BLEND) {
		state->alpha_mode = BC_ALPHA_MASK;
		state->alpha_cutoff = 1;
	}
}

const struct shader pick_shader = {
	.supports_alpha = true,
	.configure = configure_pick,
	.set_up = set_up_blinn_phong,
	.shade = shade_blinn_phong,
};

const struct shader shaders[] = {
	[BC_SHADING_SMOOTH] = {
		.supports_alpha = true,
		.set_up = set_up_blinn_phong,
		.shade = shade_blinn_phong,
	},
	[BC_SHADING_FLAT] = {
		.supports_alpha = true,
		.configure = configure_flat,
		.set_up = set_up_blinn_phong,
		.shade = shade_blinn_phong,
	},
	[BC_SHADING_UNLIT] = {
		.supports_alpha = true,
		.configure = configure_unlit,
		.set_up = set_up_blinn_phong,
		.shade = shade_blinn_phong,
	},
	[BC_SHADING_WIRE] = {
		.draws_edges = true,
		.configure = configure_wire,
		.set_up = set_up_blinn_phong,
		.shade = shade_blinn_phong,
	},
	[BC_SHADING_AREA] = {
		.configure = configure_area,
		.set_up = set_up_area,
		.shade = shade_blinn_phong,
	},
	[BC_SHADING_ASCII] = {
		.draws_edges = true,
		.configure = configure_ascii,
		.set_up = set_up_blinn_phong,
		.shade = shade_blinn_phong,
		.get_line_priority = compute_ascii_density,
		.finish_blocks = add_ascii_characters,
	},
#ifdef HAS_PBR_SHADER
	[BC_SHADING_PBR] = {
		.supports_alpha = true,
		.supports_transmission = true,
		.configure = configure_pbr,
		.transform_attributes = transform_pbr_attributes,
		.set_up = set_up_pbr,
		.shade = shade_blinn_phong,
		.shade_fragments = shade_pbr_fragments,
		.merge_fragments = merge_pbr_fragments,
		.merge_quads = merge_pbr_quads,
	},
#endif
};
