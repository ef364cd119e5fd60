/* Shades the pixels of patches. A textured block takes two steps, and its first runs before the
 * previous block's second, which hides the latency of multiplications and of memory. */
#include "render/kernel/shade/patch.h"

#include "render/kernel/output/deferred_stores.h"
#include "render/kernel/shade/bilinear.h"
#include "render/kernel/shade/lighting.h"
#include "render/kernel/shade/texture.h"

/* A smaller mip level is likely to stay in the L2 cache. */
#define PREFETCH_MIN_PITCH 300

/* A column is one vector wide. */
#define EACH_COLUMN(column, target)                                                                \
	for (int(column) = 0; (column) < (BC_LANES < BC_BLOCK_SIZE ? (target)->column_count : 1);  \
	     (column)++)
#define EACH_ROW(row) for (int(row) = 0; (row) < BC_BLOCK_SIZE; (row)++)

/* Steps through an interpolant, down one column. */
struct stepper {
	vint value, step;
};

BC_INLINE vint get_column_x(const struct patch_block *block, int column)
{
	return v_lane_indices() +
	       v_broadcast(BC_LANES < BC_BLOCK_SIZE ? block->left + column * BC_LANES : 0);
}

BC_INLINE struct stepper begin_column(const struct interpolant *interpolant,
				      const struct patch_block *block, int column)
{
	const vint x = get_column_x(block, column);
	const vint delta = interpolant->column_delta + x * interpolant->column_delta_dx;
	return (struct stepper){ interpolant->origin + x * interpolant->dx,
				 u16x2_shift_right(delta, BLOCK_SIZE_BITS) -
					 (DELTA_BIAS >> BLOCK_SIZE_BITS) };
}

BC_INLINE vint get_next_value(struct stepper *stepper)
{
	const vint value = stepper->value;
	stepper->value += stepper->step;
	return value;
}

struct material {
	struct vcolor color;
	vint alpha_term;
};

BC_INLINE struct material load_material(const struct patch *patch,
					const struct patch_target *target)
{
	return (struct material){ v_unpack_u16(v_broadcast_u32(patch->color)),
				  v_broadcast_u32(target->opaque ? OPAQUE_TERM
								 : patch->alpha_term) };
}

BC_INLINE struct lit_color light_material(struct material material, vint light)
{
	return apply_light(material.color, light, material.alpha_term);
}

/* The scalar kernel skips other patches' pixels, where a vector kernel masks them. */
BC_INLINE bool is_skipped(vint visibility, vint expected)
{
	return BC_LANES == 1 && visibility[0] != expected[0];
}

static void shade_untextured(const struct patch *patch, const struct patch_block *block,
			     const struct patch_target *target)
{
	const struct material material = load_material(patch, target);
	const vint visibility = v_broadcast_u32(patch->visibility);
	const bool is_mixed = block->is_mixed;
	const ptrdiff_t pitch = target->pitch;
	EACH_COLUMN (column, target) {
		struct stepper stepper = begin_column(&patch->light, block, column);
		uint32_t *samples = block->samples + column * BC_LANES;
		EACH_ROW (row) {
			const vint light = get_next_value(&stepper);
			const vint old = is_mixed ? v_load(samples + row * pitch) : visibility;
			if (is_skipped(old, visibility))
				continue;
			const vint color =
				compute_final_color(WHITE_TEXEL, light_material(material, light));
			v_store(samples + row * pitch,
				v_blend(v_test_equal(old, visibility), color, old));
		}
	}
}

/* What the first step computes for one row of a column. Its taps hold positions in place of
 * weights, and the lower offsets only if the block has several mip levels. */
struct row_inputs {
	struct taps taps;
	vint light;
};

struct block_inputs {
	struct row_inputs columns[BC_BLOCK_SIZE / BC_LANES][BC_BLOCK_SIZE];
	const struct patch_block *block;
	const uint32_t *texels; /* the base of the offsets */
	enum filter_kind {
		FILTER_FLAT,  /* one patch, with constant light */
		FILTER_LIT,   /* one mip level, and every pixel */
		FILTER_MIXED, /* one mip level, and the pixels that hold no color */
		FILTER_GENERAL,
	} kind;
};

BC_INLINE vint get_texel(vint position)
{
	return u16x2_shift_right(position, PATCH_TEXEL_BITS);
}

BC_INLINE vint get_weights(vint position)
{
	return pack_weights(position >> (PATCH_TEXEL_BITS - WEIGHT_BITS),
			    position << (15 - PATCH_TEXEL_BITS));
}

/* Hardware prefetchers do not follow a path across the rows of a texture. Only the side of the last
 * corner is needed, because the blocks to the left and above have loaded the other. */
BC_INLINE void prefetch_texels(const struct patch *patch)
{
	if (BC_LANES == 1 || patch->pitch < PREFETCH_MIN_PITCH || patch->flags & PATCH_WRAPS)
		return;
	const size_t pitch = patch->pitch;
	const uint32_t *row = patch->texels + patch->offset + patch->prefetch_x;
	for (int remaining = (int)patch->prefetch_rows; remaining > 0; remaining -= 4) {
		UNROLLED
		for (int i = 0; i < 4; i++, row += pitch)
			__builtin_prefetch(row);
	}
}

/* The common case: one patch covers the block, and stays inside its mip level. */
BC_INLINE void prepare_interior(struct row_inputs *rows, const struct patch_block *block,
				int column)
{
	const struct patch *patch = block->patches;
	const uint32_t pitch = patch->pitch;
	struct stepper position = begin_column(&patch->position, block, column);
	UNROLLED
	EACH_ROW (row) {
		rows[row].taps.weights = get_next_value(&position);
		v_store(rows[row].taps.upper,
			u16x2_to_offset(get_texel(rows[row].taps.weights), pitch));
	}
	if ((block->flags & (PATCH_SMOOTH | PATCH_CURVED)) != PATCH_SMOOTH)
		return;
	struct stepper light = begin_column(&patch->light, block, column);
	UNROLLED
	EACH_ROW (row)
		rows[row].light = get_next_value(&light);
}

/* Sets the inputs of a patch's pixels. A block's first patch sets all, so that every address is
 * valid. */
BC_INLINE void merge_patch(struct row_inputs *restrict rows, const struct patch *restrict patch,
			   const struct patch_block *block, const struct patch_target *target,
			   int column, bool is_first, bool wraps)
{
	struct stepper positions = begin_column(&patch->position, block, column),
		       light = begin_column(&patch->light, block, column);
	const struct patch fields = *patch;
	if (wraps) {
		const vint x = get_column_x(block, column);
		positions.value += x * (BC_BLOCK_SIZE - x) * fields.bend[BC_X];
		positions.step += (BC_BLOCK_SIZE - 1) * fields.bend[BC_Y];
	}
	const vint visibility = v_broadcast_u32(fields.visibility);
	const uint32_t *samples = block->samples + column * BC_LANES;
	const ptrdiff_t sample_pitch = target->pitch;
	for (struct row_inputs *row = rows; row < rows + BC_BLOCK_SIZE;
	     row++, samples += sample_pitch) {
		vint position = get_next_value(&positions), texel = get_texel(position);
		const vint row_light = get_next_value(&light),
			   old = is_first ? visibility : v_load(samples);
		if (wraps)
			positions.step -= 2 * fields.bend[BC_Y];
		if (is_skipped(old, visibility))
			continue;
		if (wraps) {
			position =
				u16x2_min(u16x2_max(position, v_broadcast_u32(fields.min_position)),
					  v_broadcast_u32(fields.max_position));
			texel = (vint)((vu16x2)get_texel(position) +
				       (vu16x2)v_broadcast_u32(fields.base));
			texel = u16x2_min(texel, (vint)((vu16x2)texel -
							(vu16x2)v_broadcast_u32(fields.period)));
		}
		const vint upper = u16x2_to_offset(texel, fields.pitch) + fields.offset;
		const vint values[4] = { upper, upper + fields.pitch, position, row_light };
		void *const destinations[4] = { row->taps.upper, row->taps.lower,
						&row->taps.weights, &row->light };
		const vmask mask = v_test_equal(old, visibility);
		UNROLLED
		for (int i = 0; i < 4; i++)
			v_store(destinations[i],
				is_first ? values[i]
					 : v_blend(mask, values[i], v_load(destinations[i])));
	}
}

[[gnu::noinline]] static void merge_first_patch(struct row_inputs *rows,
						const struct patch_block *block,
						const struct patch_target *target, int column)
{
	if (block->patches->flags & PATCH_WRAPS)
		merge_patch(rows, block->patches, block, target, column, true, true);
	else
		merge_patch(rows, block->patches, block, target, column, true, false);
}

[[gnu::noinline]] static void merge_later_patch(struct row_inputs *rows, const struct patch *patch,
						const struct patch_block *block,
						const struct patch_target *target, int column)
{
	if (patch->flags & PATCH_WRAPS)
		merge_patch(rows, patch, block, target, column, false, true);
	else
		merge_patch(rows, patch, block, target, column, false, false);
}

/* Replaces the light of the smooth patches by that of each pixel. */
BC_INLINE void merge_curved_light(struct row_inputs *rows, const struct patch_block *block,
				  const struct patch_target *target, int column)
{
	const uint32_t *samples = block->samples + column * BC_LANES,
		       *light = block->light + block->left + column * BC_LANES;
	const ptrdiff_t pitch = target->pitch;
	if (!block->is_mixed) {
		UNROLLED
		EACH_ROW (row)
			rows[row].light = v_load(light + row * BC_BLOCK_SIZE);
		return;
	}
	EACH_ROW (row)
		rows[row].light = v_select(has_bit(v_load(samples + row * pitch), SMOOTH_BIT),
					   v_load(light + row * BC_BLOCK_SIZE), rows[row].light);
}

BC_INLINE void prepare_block(struct block_inputs *inputs, const struct patch_block *block,
			     const struct patch_target *target)
{
	const struct patch *first = block->patches;
	const bool is_interior =
		!block->is_mixed && !target->coverage_texture && !(block->flags & PATCH_WRAPS);
	inputs->block = block;
	inputs->texels = first->texels + (is_interior ? first->offset : 0);
	prefetch_texels(first);
	if (is_interior) {
		inputs->kind = block->flags & PATCH_SMOOTH ? FILTER_LIT : FILTER_FLAT;
		EACH_COLUMN (column, target)
			prepare_interior(inputs->columns[column], block, column);
	} else {
		bool is_general = target->coverage_texture;
		EACH_COLUMN (column, target)
			merge_first_patch(inputs->columns[column], block, target, column);
		for (const struct patch *patch = first + 1; patch < first + block->patch_count;
		     patch++) {
			prefetch_texels(patch);
			is_general |= patch->pitch != first->pitch;
			EACH_COLUMN (column, target)
				merge_later_patch(inputs->columns[column], patch, block, target,
						  column);
		}
		inputs->kind = is_general          ? FILTER_GENERAL
			       : block->has_colors ? FILTER_MIXED
						   : FILTER_LIT;
	}
	if (block->flags & PATCH_CURVED)
		EACH_COLUMN (column, target)
			merge_curved_light(inputs->columns[column], block, target, column);
}

BC_INLINE void filter_block_as(const struct block_inputs *inputs, const struct patch_target *target,
			       enum filter_kind kind)
{
	const struct patch_block *block = inputs->block;
	const struct patch *patch = block->patches;
	const uint32_t *upper = inputs->texels,
		       *lower = upper + (kind == FILTER_GENERAL ? 0 : patch->pitch);
	KEEP_IN_REGISTER(upper);
	if (kind != FILTER_GENERAL)
		KEEP_IN_REGISTER(lower);
	const struct material material = load_material(patch, target);
	const struct lit_color flat =
		light_material(material, v_broadcast_u32(patch->light.origin));
	const bool has_colors =
		kind == FILTER_MIXED || (kind == FILTER_GENERAL && block->has_colors);
	EACH_COLUMN (column, target) {
		const struct row_inputs *row = inputs->columns[column];
		/* The addresses need nearly all general registers. */
		struct {
			const struct row_inputs *end;
			ptrdiff_t pitch;
		} loop = { row + BC_BLOCK_SIZE, target->pitch };
		for (uint32_t *samples = block->samples + column * BC_LANES; row != loop.end;
		     row++, samples += loop.pitch) {
			if (BC_LANES == 8)
				READ_BACK(loop);
			const vint old = has_colors ? v_load(samples) : v_broadcast(0);
			if (!v_any_negative(~old))
				continue;
			struct tap_addresses addresses;
			v_compute_addresses(upper, row->taps.upper, addresses.upper);
			v_compute_addresses(kind == FILTER_GENERAL ? upper : lower,
					    kind == FILTER_GENERAL ? row->taps.lower
								   : row->taps.upper,
					    addresses.lower);
			const struct vcolor texel =
				filter_bilinear(&addresses, get_weights(row->taps.weights));
			const struct lit_color lit =
				kind == FILTER_FLAT ? flat : light_material(material, row->light);
			vint color = compute_final_color(texel, lit);
			if (kind == FILTER_GENERAL && target->coverage_texture)
				color = apply_coverage(color, texel, lit, v_load(row->taps.upper),
						       target->coverage_texture,
						       target->alpha_cutoff);
			v_store(samples, has_colors ? v_select(old, old, color) : color);
		}
	}
}

#define DEFINE_FILTER(name, kind)                                                                  \
	static void name(const struct block_inputs *inputs, const struct patch_target *target)     \
	{                                                                                          \
		filter_block_as(inputs, target, kind);                                             \
	}

DEFINE_FILTER(filter_flat_block, FILTER_FLAT)
DEFINE_FILTER(filter_lit_block, FILTER_LIT)
DEFINE_FILTER(filter_mixed_block, FILTER_MIXED)
DEFINE_FILTER(filter_general_block, FILTER_GENERAL)

BC_INLINE void filter_block(const struct block_inputs *inputs, const struct patch_target *target)
{
	static typeof(filter_flat_block) *const filters[] = {
		[FILTER_FLAT] = filter_flat_block,
		[FILTER_LIT] = filter_lit_block,
		[FILTER_MIXED] = filter_mixed_block,
		[FILTER_GENERAL] = filter_general_block,
	};
	filters[inputs->kind](inputs, target);
}

void shade_patches(const struct patch_block *blocks, int count, const struct patch_target *target,
		   struct deferred_stores *stores)
{
	struct block_inputs inputs[2], *prepared = nullptr;
	for (const struct patch_block *block = blocks; block < blocks + count; block++) {
		advance_deferred_stores(stores);
		if (!(block->flags & PATCH_TEXTURED)) {
			for (int i = 0; i < block->patch_count; i++)
				shade_untextured(&block->patches[i], block, target);
			continue;
		}
		struct block_inputs *next = &inputs[prepared == inputs];
		prepare_block(next, block, target);
		if (prepared)
			filter_block(prepared, target);
		prepared = next;
	}
	if (prepared)
		filter_block(prepared, target);
}
