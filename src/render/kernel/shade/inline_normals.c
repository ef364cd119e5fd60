#include "render/kernel/shade/inline_normals.h"

#include "render/kernel/output/deferred_stores.h"
#include "render/kernel/shade/lighting.h"

/* Samples of a pixel that differ by less than this in u and v are shaded once, at their mean. */
#define SAMPLE_TOLERANCE (1U << (INLINE_BITS - 4))
#define BOTH_AXES(value) ((value) << 1 | (value) << 16)

/* From the coordinates of the unit normal along H, u and v. */
BC_INLINE void project_normal(vreal h, vreal u, vreal v, vint projected[2])
{
	const struct vinverse_length length =
		r_inverse_length((vreal[3]){ R_CONSTANT(1, UNIT_BITS) + h, u, v });
	projected[0] = (vint)r_normalize(u, length);
	projected[1] = (vint)r_normalize(v, length);
}

void transform_inline_normals(struct draw_state *state)
{
	const struct normal_matrix matrix = load_normal_matrix(state->draw);
	const uint32_t *packed = state->data + state->layout.normals;
	const bool has_back_faces = !state->cull_back_faces;
	for (int i = 0, count = state->meshlet->vertex_count; i < count; i += BC_LANES) {
		vreal normal[3];
		transform_normal(&matrix, v_load(packed + i), normal);
		const struct vinverse_length length = r_inverse_length(normal);
		const vreal l = r_normalize(normal[0], length),
			    tangent = r_normalize(normal[1], length);
		const vreal h = r_multiply_short(l, R_CONSTANT(H_DOT_L, 15), 15) +
				r_multiply_short(tangent, R_CONSTANT(H_DOT_TANGENT, 15), 15);
		const vreal u = r_multiply_short(l, R_CONSTANT(H_DOT_TANGENT, 15), 15) -
				r_multiply_short(tangent, R_CONSTANT(H_DOT_L, 15), 15);
		const vreal v = r_normalize(normal[2], length);
		struct vquad projected = {};
		project_normal(h, u, v, projected.component);
		if (has_back_faces)
			project_normal(-h, -u, -v, projected.component + 2);
		v_store_quads(&state->vertices[INLINE_NORMALS][4 * i], 4, projected);
	}
}

BC_INLINE vint is_inline_normal(vint visibility)
{
	return visibility << 31 & ~visibility;
}

BC_INLINE vint add_halves(vint a, vint b)
{
	return (vint)((vu16x2)a + (vu16x2)b);
}

/* With c = 1 - u^2 - v^2, N.H is 2 c - 1, and N's coordinate along u is 2 u sqrt(c). A quadratic
 * stands for the root, to half an 8-bit level wherever N.L is positive. */
BC_INLINE struct light_pairs light_inline_normals(vint first, vint second)
{
	const vint u = u16x2_pack(first, second); /* Q14, as is v */
	const vint v = u16x2_pack(first >> 15, second >> 15) ^ 0x80008000;
	const vint c = u16x2_subtract_saturate(U16X2_CONSTANT(8191, 0),
					       s16x2_multiply(u, u) + s16x2_multiply(v, v))
		       << 2;
	const vint slope = U16X2_CONSTANT(2 * H_DOT_TANGENT * 1.0209, 15) -
			   s16x2_multiply(c, U16X2_CONSTANT(2 * H_DOT_TANGENT * 0.2994, 15));
	const vint root = U16X2_CONSTANT(2 * H_DOT_TANGENT * 0.2705, 15) + s16x2_multiply(c, slope);
	/* The bias keeps the sum positive. */
	const vint biased =
		add_halves(s16x2_multiply(u, root), s16x2_multiply(c, U16X2_CONSTANT(H_DOT_L, 15)) +
							    U16X2_CONSTANT(1, UNIT_BITS));
	return compute_light_pairs(
		u16x2_subtract_saturate(biased, U16X2_CONSTANT(1 + H_DOT_L, UNIT_BITS)),
		u16x2_subtract_saturate(c, U16X2_CONSTANT(0.5, 15)) << 1);
}

/* Stores two rows, with colors in place of their inline normals. Returns a value that is not
 * negative in the lanes that have a reference. */
BC_INLINE vint shade_row_pair(uint32_t *samples, const vint rows[2], struct vcolor color)
{
	if (BC_LANES == 1 &&
	    !v_any_negative(is_inline_normal(rows[0]) | is_inline_normal(rows[1]))) {
		v_store(samples, rows[0]);
		v_store(samples + PITCH, rows[1]);
		return rows[0] & rows[1];
	}
	const struct light_pairs light = light_inline_normals(rows[0], rows[1]);
	vint all = v_broadcast(-1);
	UNROLLED
	for (int i = 0; i < 2; i++) {
		const vint diffuse = i ? u16x2_duplicate_high(light.diffuse)
				       : u16x2_duplicate_low(light.diffuse);
		const vint specular = i ? u16x2_duplicate_high(light.specular)
					: u16x2_duplicate_low(light.specular);
		const vint shaded =
			OPAQUE |
			compute_final_color(color, (struct lit_color){ { diffuse, diffuse },
								       { specular, specular } });
		const vint result = v_select(is_inline_normal(rows[i]), shaded, rows[i]);
		v_store(samples + i * PITCH, result);
		all &= result;
	}
	return all;
}

/* Shades the values at from, whose rows are pitch apart, into a block. Returns whether that leaves
 * only colors. */
static bool shade_block(uint32_t *block, const uint32_t *from, ptrdiff_t pitch, struct vcolor color)
{
	vint all = v_broadcast(-1);
	for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
		for (int y = 0; y < BC_BLOCK_SIZE; y += 2)
			all &= shade_row_pair(block + y * PITCH + x,
					      (vint[2]){ v_load(from + y * pitch + x),
							 v_load(from + (y + 1) * pitch + x) },
					      color);
	return !v_any_negative(~all);
}

/* Averages each pixel's samples. Returns false unless, in every pixel, they are nearly equal inline
 * normals or one color. */
BC_INLINE bool average_inline_normals(const uint32_t *block, uint32_t *means)
{
	vint excess = {};
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES) {
			const vint first = v_load(block + y * PITCH + x);
			const vint is_inline = v_sign_mask(is_inline_normal(first));
			const vint bias = is_inline & BOTH_AXES(SAMPLE_TOLERANCE),
				   base = first - bias;
			vint sum = bias, all = ~(first | is_inline) >> 31;
			UNROLLED
			for (int sample = 1; sample < BC_MAX_SAMPLES; sample++) {
				const vint delta = v_load(block + sample * SAMPLE_BUFFER_SIZE +
							  y * PITCH + x) -
						   base;
				sum += delta;
				all |= delta;
			}
			const uint32_t delta_bits = BOTH_AXES(2 * SAMPLE_TOLERANCE - 1);
			excess |= all & ~(is_inline & delta_bits);
			v_store(means + y * BC_BLOCK_SIZE + x,
				base + (sum / BC_MAX_SAMPLES & delta_bits));
		}
	return !v_any_negative(~v_equal(excess, v_broadcast(0)));
}

struct inline_blocks shade_inline_normals(struct tile *tile, int block_row, unsigned blocks)
{
	const struct vcolor color =
		multiply_colors(WHITE_TEXEL, v_unpack_u16(v_broadcast_u32(tile->inline_color)));
	struct inline_blocks result = {};
	EACH_BIT (block, blocks) {
		uint32_t *samples =
			get_samples(tile, 0, (int)block * BC_BLOCK_SIZE, block_row * BC_BLOCK_SIZE);
		alignas(vint) uint32_t means[BC_BLOCK_SIZE * BC_BLOCK_SIZE];
		bool is_shaded = true;
		advance_deferred_stores(&tile->deferred_stores);
		if (tile->sample_count > 1 && average_inline_normals(samples, means)) {
			shade_block(samples, means, BC_BLOCK_SIZE, color);
			result.equal |= 1U << block;
		} else {
			for (int sample = 0; sample < tile->sample_count;
			     sample++, samples += SAMPLE_BUFFER_SIZE)
				is_shaded &= shade_block(samples, samples, PITCH, color);
		}
		result.shaded |= (unsigned)is_shaded << block;
	}
	tile->inline_normals.rows[block_row] = 0;
	return result;
}
