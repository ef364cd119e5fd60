/* Collects the visibility samples that reference set-up data, shades them, and resolves
 * multisampling. */
#include "render/kernel/output/quads.h"
#include "render/kernel/shade/inline_normals.h"

#define BLOCK_ROW_PACKETS (BC_BLOCK_SIZE * BC_TILE_WIDTH / BC_LANES)
/* SAMPLE_ALIAS + n marks a sample that takes the color of sample n of its pixel. */
#define SAMPLE_ALIAS 0x80000000U

#define BLOCK_SAMPLES (BC_MAX_SAMPLES * BC_BLOCK_SIZE * BC_BLOCK_SIZE)
static_assert(BC_MAX_SAMPLES * SAMPLE_BUFFER_SIZE <= 1 << LOCATION_X_SHIFT,
	      "an offset fits its bits");

/* The shading work of one block row. Fragments of lines, and secondary samples with their own
 * primitive, are too sparse to shade in place, so they are compacted first. */
struct work_list {
	alignas(32) uint32_t sparse[MAX_FRAGMENTS + MAX_LANES],
		locations[MAX_FRAGMENTS + MAX_LANES];
	struct packet columns[BLOCK_ROW_PACKETS / BC_BLOCK_SIZE], rows[BLOCK_ROW_PACKETS + 1];
	int sparse_count, column_count, row_count;
	struct quad_sources quad_sources[BLOCKS_PER_ROW];
	unsigned coarse_blocks; /* those with quad_sources */
	/* Blocks whose sample 0 is yet to be listed. The first two kinds may suit patches. */
	unsigned uniform_blocks, searched_blocks, fragmented_blocks;
};

BC_INLINE void list_uniform_block(struct work_list *work, int left, int top)
{
	for (int x = left; x < left + BC_BLOCK_SIZE; x += BC_LANES)
		work->columns[work->column_count++] =
			(struct packet){ (uint32_t)get_sample_offset(0, x, top), (uint16_t)x,
					 (uint16_t)top };
}

/* Branch-free for each row. */
BC_INLINE void list_rows(const struct tile *tile, struct work_list *work, int x, int top)
{
	const struct packet first = { (uint32_t)get_sample_offset(0, x, top), (uint16_t)x, 0 };
	const struct packet step = { PITCH, 0, 1 };
	int count = work->row_count;
	uint64_t packet, next_row;
	memcpy(&packet, &first, sizeof packet);
	memcpy(&next_row, &step, sizeof next_row);
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++, packet += next_row) {
		memcpy(&work->rows[count], &packet, sizeof packet);
		count += v_any_negative(~v_load(tile->sample_buffers + first.offset + y * PITCH));
	}
	work->row_count = count;
}

BC_INLINE bool samples_differ(const uint32_t *block)
{
	vint same = v_broadcast(-1);
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (const uint32_t *samples = block + y * PITCH;
		     samples < block + y * PITCH + BC_BLOCK_SIZE; samples += BC_LANES)
			UNROLLED
	for (int sample = 1; sample < BC_MAX_SAMPLES; sample++)
		same &= v_equal(v_load(samples), v_load(samples + sample * SAMPLE_BUFFER_SIZE));
	return v_any_negative(~same);
}

BC_INLINE int add_sparse_fragments(struct work_list *work, int count, vint visibility,
				   vint location)
{
	const unsigned references = v_movemask(visibility) ^ ALL_LANES;
	v_compress_store(work->sparse + count, visibility, references);
	v_compress_store(work->locations + count, location, references);
	return count + count_lanes(references);
}

/* Replaces repeated references within a pixel by aliases, so that each is shaded once. */
BC_INLINE int add_secondary_samples(struct work_list *work, int count, uint32_t *samples,
				    vint location)
{
	UNROLLED
	for (int sample = BC_MAX_SAMPLES - 1; sample > 0; sample--) {
		vint value = v_load(samples + sample * SAMPLE_BUFFER_SIZE), marked = value;
		UNROLLED
		for (int earlier = sample - 1; earlier >= 0; earlier--)
			marked = v_select(
				v_equal(value, v_load(samples + earlier * SAMPLE_BUFFER_SIZE)),
				v_broadcast_u32(SAMPLE_ALIAS + (uint32_t)earlier), marked);
		/* A reference that is merged, not shaded, leaves this alias in place. */
		v_store(samples + sample * SAMPLE_BUFFER_SIZE,
			v_select(marked, marked, v_broadcast_u32(SAMPLE_ALIAS)));
		count = add_sparse_fragments(work, count, marked,
					     location + (uint32_t)sample * SAMPLE_BUFFER_SIZE);
	}
	return count;
}

/* The locations of sample 0 of the pixels from (x, y). */
BC_INLINE vint get_locations(int x, int y)
{
	return (v_lane_indices() + v_broadcast(x)) * (1U << LOCATION_X_SHIFT | 1) +
	       (uint32_t)y * (1U << LOCATION_Y_SHIFT | PITCH);
}

/* Lists sample 0 if first is set, else all other samples. */
BC_INLINE void list_sparse_fragments(struct tile *tile, struct work_list *work, int left, int top,
				     bool first)
{
	int count = work->sparse_count;
	for (int x = left; x < left + BC_BLOCK_SIZE; x += BC_LANES) {
		vint location = get_locations(x, top);
		for (int y = top; y < top + BC_BLOCK_SIZE;
		     y++, location += 1U << LOCATION_Y_SHIFT | PITCH) {
			uint32_t *samples = get_samples(tile, 0, x, y);
			count = first ? add_sparse_fragments(work, count, v_load(samples), location)
				      : add_secondary_samples(work, count, samples, location);
		}
	}
	work->sparse_count = count;
}

/* Lists sample 0 of the pixels that do not copy a neighbor. */
static void list_coarse_fragments(struct tile *tile, struct work_list *work, int left, int top)
{
	struct quad_sources *sources = &work->quad_sources[left / BC_BLOCK_SIZE];
	const uint32_t *block = get_samples(tile, 0, left, top);
	tile->shader->merge_quads(tile, block, sources);
	work->coarse_blocks |= 1U << left / BC_BLOCK_SIZE;
	int count = work->sparse_count;
	UNROLLED
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
			count = add_sparse_fragments(work, count,
						     v_load(block + y * PITCH + x) |
							     get_copied_pixels(sources, x, y),
						     get_locations(left + x, top + y));
	work->sparse_count = count;
}

BC_INLINE void list_packed_block(struct tile *tile, struct work_list *work, int left, int top)
{
	if (uses_coarse_shading(tile))
		list_coarse_fragments(tile, work, left, top);
	else
		list_sparse_fragments(tile, work, left, top, true);
}

static void shade_sparse_fragments(struct tile *tile, struct work_list *work)
{
	alignas(32) uint32_t x[MAX_FRAGMENTS], y[MAX_FRAGMENTS];
	struct packet rows[MAX_FRAGMENTS / BC_LANES];
	int count = work->sparse_count, row = 0;
	work->sparse_count = 0;
	if (tile->shader->shade_fragments)
		count = tile->shader->shade_fragments(
			tile, (struct fragment_array){ work->sparse, work->locations, count },
			tile->sample_buffers, true);
	if (count <= 0)
		return;
	v_store(work->sparse + count, v_broadcast_u32(OPAQUE));
	v_store(work->locations + count, v_broadcast(0));
	for (int i = 0; i < count; i += BC_LANES) {
		const vint location = v_load(work->locations + i);
		v_store(x + i,
			to_plane_coordinate(location >> LOCATION_X_SHIFT & (BC_TILE_WIDTH - 1)));
		v_store(y + i, to_plane_coordinate(location >> LOCATION_Y_SHIFT));
		v_store(work->locations + i, location & LOCATION_OFFSET_MASK);
		rows[row] = (struct packet){ (uint32_t)i, (uint16_t)i, (uint16_t)row };
		row++;
	}
	tile->shader->shade(tile, MIXED_ROW, &(struct shading_target){ work->sparse, x, y, 0 },
			    rows, row, true);
	for (int i = 0; i < count; i++)
		tile->sample_buffers[work->locations[i]] = work->sparse[i];
}

static void shade_work_list(struct tile *tile, struct work_list *work, int block_row)
{
	const int top = block_row * BC_BLOCK_SIZE;
	const struct unshaded_blocks unshaded =
		shade_blocks(tile, block_row, work->uniform_blocks, work->searched_blocks);
	EACH_BIT (block, unshaded.uniform)
		list_uniform_block(work, (int)block * BC_BLOCK_SIZE, top);
	EACH_BIT (block, unshaded.mixed | work->fragmented_blocks)
		for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
			list_rows(tile, work, (int)block * BC_BLOCK_SIZE + x, top);
	struct shading_target target = { tile->sample_buffers, tile->coordinates, tile->coordinates,
					 PITCH };
	tile->shader->shade(tile, UNIFORM_COLUMN, &target, work->columns, work->column_count, true);
	if (work->row_count) {
		vint rows[BC_BLOCK_SIZE];
		for (int y = 0; y < BC_BLOCK_SIZE; y++)
			rows[y] = v_broadcast_u32(tile->coordinates[block_row * BC_BLOCK_SIZE + y]);
		target.y = (const uint32_t *)rows;
		tile->shader->shade(tile, MIXED_ROW, &target, work->rows, work->row_count, true);
	}
	shade_sparse_fragments(tile, work);
}

BC_INLINE void expand_aliases(uint32_t *block, bool all_equal)
{
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (uint32_t *samples = block + y * PITCH;
		     samples < block + y * PITCH + BC_BLOCK_SIZE; samples += BC_LANES) {
			vint colors[BC_MAX_SAMPLES] = { v_load(samples) };
			UNROLLED
			for (int sample = 1; sample < BC_MAX_SAMPLES; sample++) {
				const vint value =
					all_equal ? colors[0]
						  : v_load(samples + sample * SAMPLE_BUFFER_SIZE);
				colors[sample] = value;
				const int choices = all_equal ? 0 : sample;
				UNROLLED
				for (int earlier = 0; earlier < choices; earlier++)
					colors[sample] = v_select(
						v_equal(value, v_broadcast_u32(SAMPLE_ALIAS +
									       (uint32_t)earlier)),
						colors[earlier], colors[sample]);
				v_store(samples + sample * SAMPLE_BUFFER_SIZE, colors[sample]);
			}
		}
}

BC_INLINE void average_samples(uint32_t *block)
{
	for (int y = 0; y < BC_BLOCK_SIZE; y++)
		for (uint32_t *samples = block + y * PITCH;
		     samples < block + y * PITCH + BC_BLOCK_SIZE; samples += BC_LANES) {
			struct vcolor sum = { v_broadcast_u32(0x00020002),
					      v_broadcast_u32(0x00020002) };
			UNROLLED
			for (int sample = 0; sample < BC_MAX_SAMPLES; sample++) {
				struct vcolor color =
					v_unpack_u8(v_load(samples + sample * SAMPLE_BUFFER_SIZE));
				sum.blue_red += color.blue_red;
				sum.green_alpha += color.green_alpha;
			}
			v_store(samples, v_pack_high_bytes((struct vcolor){
						 sum.blue_red << 6, sum.green_alpha << 6 }));
		}
}

static uint32_t *get_block(struct tile *tile, int block_row, unsigned block)
{
	return get_samples(tile, 0, (int)block * BC_BLOCK_SIZE, block_row * BC_BLOCK_SIZE);
}

/* Lists expanded blocks. Returns those in which every pixel's samples are equal. */
static unsigned list_blocks(struct tile *tile, struct work_list *work, int block_row,
			    unsigned blocks)
{
	/* Texturing is expensive enough to justify a search for patches in every block. */
	const unsigned fragmented =
		tile->setup_features >> TEXTURED_BIT & 1 ? 0 : tile->fragmented.rows[block_row];
	const bool packs_all = tile->shader->draws_edges || tile->shader->shade_fragments;
	unsigned equal_blocks = blocks;
	EACH_BIT (block, blocks) {
		const int left = (int)block * BC_BLOCK_SIZE, top = block_row * BC_BLOCK_SIZE;
		if (work->sparse_count > MAX_FRAGMENTS - BLOCK_SAMPLES)
			shade_sparse_fragments(tile, work);
		if (tile->sample_count > 1 && samples_differ(get_block(tile, block_row, block))) {
			equal_blocks ^= 1U << block;
			const int first = work->sparse_count;
			list_sparse_fragments(tile, work, left, top, false);
			if (tile->shader->merge_fragments)
				work->sparse_count =
					first + tile->shader->merge_fragments(
							tile, (struct fragment_array){
								      work->sparse + first,
								      work->locations + first,
								      work->sparse_count - first });
		}
		if (packs_all)
			list_packed_block(tile, work, left, top);
	}
	work->searched_blocks = packs_all ? 0 : blocks & ~fragmented;
	work->fragmented_blocks = packs_all ? 0 : blocks & fragmented;
	return equal_blocks;
}

/* Depth is no longer needed, and a column packet reads only its first row. */
static void list_compressed_blocks(struct tile *tile, struct work_list *work, int block_row,
				   unsigned blocks)
{
	const struct compressed_block *compressed =
		tile->block_rows[0][block_row].compressed_blocks;
	const unsigned references = blocks & tile->unshaded.rows[block_row];
	uint32_t *samples = get_block(tile, block_row, 0);
	work->uniform_blocks = tile->shader->shade_fragments ? 0 : references;
	EACH_BIT (block, work->uniform_blocks)
		fill_block_row(samples + block * BC_BLOCK_SIZE, compressed[block].visibility);
	EACH_BIT (block, blocks & ~work->uniform_blocks) {
		const uint32_t visibility = compressed[block].visibility;
		UNROLLED
		for (int y = 0; y < BC_BLOCK_SIZE; y++)
			fill_block_row(samples + block * BC_BLOCK_SIZE + y * PITCH, visibility);
		if (references >> block & 1)
			list_packed_block(tile, work, (int)block * BC_BLOCK_SIZE,
					  block_row * BC_BLOCK_SIZE);
	}
}

/* Shades the compressed blocks, then expands the others and shades those that need it. Returns the
 * others in which it found every pixel's samples equal. */
static unsigned shade_block_row(struct tile *tile, int block_row, unsigned compressed,
				unsigned others)
{
	struct work_list work;
	work.column_count = work.row_count = work.sparse_count = 0;
	work.coarse_blocks = 0;
	for (int sample = 0; sample < tile->sample_count; sample++)
		expand_blocks(tile, sample, block_row, others);
	const unsigned inlined = others & tile->inline_normals.rows[block_row];
	const struct inline_blocks inline_blocks =
		inlined ? shade_inline_normals(tile, block_row, inlined) : (struct inline_blocks){};
	others &= tile->setup_features ? tile->unshaded.rows[block_row] & ~inline_blocks.shaded : 0;
	if (!compressed && !others)
		return inline_blocks.equal;
	list_compressed_blocks(tile, &work, block_row, compressed);
	const unsigned equal_blocks = list_blocks(tile, &work, block_row, others);
	shade_work_list(tile, &work, block_row);
	EACH_BIT (block, uses_coarse_shading(tile) ? work.coarse_blocks : 0)
		copy_quad_colors(&work.quad_sources[block], get_block(tile, block_row, block));
	EACH_BIT (block, others & ~equal_blocks)
		expand_aliases(get_block(tile, block_row, block), false);
	return equal_blocks | inline_blocks.equal;
}

/* Restores the other samples of blocks whose colors are in sample 0 alone. */
static void expand_equal_blocks(struct tile *tile, int block_row, unsigned blocks)
{
	EACH_BIT (block, tile->sample_count > 1 ? blocks : 0)
		expand_aliases(get_block(tile, block_row, block), true);
}

void flush_inline_normals(struct tile *tile)
{
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++) {
		const unsigned blocks = tile->inline_normals.rows[block_row];
		if (blocks)
			expand_equal_blocks(tile, block_row,
					    shade_inline_normals(tile, block_row, blocks).equal);
	}
}

void shade_tile(struct tile *tile)
{
	flush_inline_normals(tile);
	for (int block_row = 0; block_row < BC_TILE_BLOCK_ROWS; block_row++) {
		const unsigned blocks = tile->setup_features ? tile->unshaded.rows[block_row] : 0;
		if (blocks)
			expand_equal_blocks(tile, block_row,
					    shade_block_row(tile, block_row, 0, blocks));
		tile->unshaded.rows[block_row] = 0;
	}
	reset_setup_data(tile);
}

void resolve_block_row(struct tile *tile, int block_row, unsigned blocks, unsigned compressed)
{
	const unsigned equal_blocks =
		shade_block_row(tile, block_row, compressed, blocks & ~compressed);
	for (int sample = 0; !tile->pass->background && sample < tile->sample_count; sample++)
		clear_transparent_samples(tile, sample, block_row, blocks & ~compressed);
	EACH_BIT (block, tile->sample_count > 1 ? blocks & ~compressed & ~equal_blocks : 0)
		average_samples(get_block(tile, block_row, block));
}
