/* Converts a finished tile to the frame's format. The frame is written in whole cache lines, and
 * never read. */
#include "render/kernel/output/deferred_stores.h"

#include <endian.h>

/* A larger frame does not fit the L2 cache, so it is written with non-temporal stores. */
#define STREAMING_MIN_BYTES (1 << 20)
#define BLOCK_BYTES (BC_BLOCK_SIZE * sizeof(uint32_t))
/* Fractional bits of a scaled channel, to which the dither threshold is added. */
#define DITHER_BITS 5
#define DITHER_SIZE 4
#define DITHER_VECTORS BC_DIVIDE_UP(DITHER_SIZE, BC_LANES)

/* The format of most small panels. As constants, its fields spare a scalar CPU's few registers. */
static const struct bc_format rgb565 = {
	.bytes = 2, .red = { 11, 5 }, .green = { 5, 6 }, .blue = { 0, 5 }
};

struct packer {
	struct vcolor scale, thresholds[DITHER_SIZE][DITHER_VECTORS];
	uint32_t spare_bits;
	struct bc_format format;
	struct bc_channel alpha; /* no bits if the frame is opaque */
	bool is_native, is_rgb565, streams;
};

BC_INLINE uint32_t get_channel_max(struct bc_channel channel)
{
	return (1U << channel.bits) - 1;
}

/* A Bayer matrix for channels of under 8 bits, and round-to-nearest for the others. */
BC_INLINE vint get_dither_threshold(struct bc_channel channel, int x, int y)
{
	static const uint32_t bayer[4][12] = {
		{ 1, 17, 5, 21, 1, 17, 5, 21, 1, 17, 5, 21 },
		{ 25, 9, 29, 13, 25, 9, 29, 13, 25, 9, 29, 13 },
		{ 7, 23, 3, 19, 7, 23, 3, 19, 7, 23, 3, 19 },
		{ 31, 15, 27, 11, 31, 15, 27, 11, 31, 15, 27, 11 },
	};
	return channel.bits < 8 ? v_load(&bayer[y][x]) : v_broadcast(1 << (DITHER_BITS - 1));
}

BC_INLINE struct vcolor get_dither_thresholds(const struct packer *packer, int x, int y)
{
	const struct bc_format format = packer->format;
	const vint alpha =
		packer->alpha.bits ? get_dither_threshold(packer->alpha, x, y) : v_broadcast(0);
	return (struct vcolor){ u16x2_pack(get_dither_threshold(format.blue, x, y),
					   get_dither_threshold(format.red, x, y)),
				u16x2_pack(get_dither_threshold(format.green, x, y), alpha) };
}

/* The lowest run of a pixel's spare bits, up to 8 of them. */
static struct bc_channel find_alpha_channel(uint32_t spare_bits, int bytes)
{
	const uint64_t spare = spare_bits & (((uint64_t)1 << 8 * bytes) - 1);
	if (!spare)
		return (struct bc_channel){};
	const int shift = __builtin_ctzll(spare), bits = __builtin_ctzll(~(spare >> shift));
	return (struct bc_channel){ (uint8_t)shift, (uint8_t)BC_MIN(bits, 8) };
}

static void prepare_packer(struct packer *packer, const struct bc_frame *frame, bool has_alpha)
{
	const struct bc_format native = BC_TILE_FORMAT, format = frame->format;
	packer->format = format;
	packer->is_native =
		BYTE_ORDER == LITTLE_ENDIAN && memcmp(&format, &native, sizeof native) == 0;
	packer->streams =
		BC_LANES > 1 && frame->stride * (size_t)frame->height > STREAMING_MIN_BYTES;
	if (packer->is_native)
		return;
	packer->is_rgb565 = memcmp(&format, &rgb565, sizeof rgb565) == 0;
	packer->spare_bits = ~(get_channel_max(format.red) << format.red.shift |
			       get_channel_max(format.green) << format.green.shift |
			       get_channel_max(format.blue) << format.blue.shift);
	packer->alpha = find_alpha_channel(has_alpha ? packer->spare_bits : 0, format.bytes);
	packer->spare_bits &= ~(get_channel_max(packer->alpha) << packer->alpha.shift);
	packer->scale = (struct vcolor){
		v_broadcast_u32((get_channel_max(format.blue) | get_channel_max(format.red) << 16)
				<< DITHER_BITS),
		v_broadcast_u32(
			(get_channel_max(format.green) | get_channel_max(packer->alpha) << 16)
			<< DITHER_BITS),
	};
	for (int y = 0; y < DITHER_SIZE; y++)
		for (int i = 0; i < DITHER_VECTORS; i++)
			packer->thresholds[y][i] = get_dither_thresholds(packer, i * BC_LANES, y);
}

/* One lane's form of the 16-bit steps in pack_pixels(), which take three times the instructions. */
BC_INLINE vint pack_channel(vint value, vint threshold, struct bc_channel channel)
{
	const uint32_t scale = get_channel_max(channel) * 257 << DITHER_BITS;
	return ((value & 0xff) * scale + (threshold << 16)) >> (16 + DITHER_BITS) << channel.shift;
}

BC_INLINE vint pack_pixels(const struct packer *packer, struct bc_format format, vint pixels,
			   struct vcolor thresholds, bool has_alpha)
{
	const struct vcolor scale = packer->scale;
	if (BC_LANES == 1 && !has_alpha)
		return pack_channel(pixels, thresholds.blue_red, format.blue) |
		       pack_channel(pixels >> 8, thresholds.green_alpha, format.green) |
		       pack_channel(pixels >> 16, thresholds.blue_red >> 16, format.red) |
		       packer->spare_bits;
	struct vcolor color = v_unpack_u16(pixels);
	vint blue_red = u16x2_mulhi(color.blue_red, scale.blue_red) + thresholds.blue_red;
	vint green = u16x2_mulhi(color.green_alpha, scale.green_alpha) + thresholds.green_alpha;
	vint spare = v_broadcast_u32(packer->spare_bits);
	if (has_alpha) {
		spare |= green >> (16 + DITHER_BITS) << packer->alpha.shift;
		green &= 0xffff;
	}
	return (blue_red & 0xffff) >> DITHER_BITS << format.blue.shift |
	       blue_red >> (16 + DITHER_BITS) << format.red.shift |
	       green >> DITHER_BITS << format.green.shift | spare;
}

BC_INLINE void store_packed(uint8_t *out, vint packed, int bytes)
{
	if (BYTE_ORDER == LITTLE_ENDIAN && bytes == 4)
		v_store(out, packed);
	else if (BYTE_ORDER == LITTLE_ENDIAN && bytes == 2)
		v_store_u16(out, packed);
	else
		/* Lanes are stored in order, so each overwrites the excess bytes of the
		 * previous. */
		EACH_LANE (lane) {
			const uint32_t word = htole32(packed[lane]);
			if (BC_LANES > 1)
				memcpy(out + bytes * lane, &word, sizeof word);
			for (int i = 0; BC_LANES == 1 && i < bytes; i++)
				out[i] = (uint8_t)(packed[lane] >> 8 * i);
		}
}

/* Spans start at multiples of DITHER_SIZE, so the dither phase follows from x within the span. The
 * scalar kernel handles one dither column at a time, and packs a repeated color once. */
BC_INLINE void pack_span_as(const struct packer *restrict packer, const uint32_t *pixels, int count,
			    int y, uint8_t *restrict out, struct bc_format format, int bytes,
			    bool has_alpha)
{
	for (int i = 0; i < DITHER_VECTORS; i++) {
		vint last = ~v_load(pixels + i * BC_LANES), packed = {};
		const struct vcolor thresholds = packer->thresholds[y][i];
		for (int x = i * BC_LANES; x < count; x += DITHER_VECTORS * BC_LANES) {
			const vint next = v_load(pixels + x);
			if (next[0] != last[0] || BC_LANES > 1)
				packed = pack_pixels(packer, format, next, thresholds, has_alpha);
			last = next;
			store_packed(out + bytes * x, packed, bytes);
		}
	}
}

static void pack_span(const struct packer *packer, const uint32_t *pixels, int count, int y,
		      uint32_t *out)
{
	const struct bc_format format = packer->format;
	uint8_t *bytes = (uint8_t *)out;
	if (packer->alpha.bits)
		pack_span_as(packer, pixels, count, y, bytes, format, format.bytes, true);
	else if (BC_LANES == 1 && packer->is_rgb565)
		pack_span_as(packer, pixels, count, y, bytes, rgb565, 2, false);
	else if (format.bytes == 1)
		pack_span_as(packer, pixels, count, y, bytes, format, 1, false);
	else if (format.bytes == 2)
		pack_span_as(packer, pixels, count, y, bytes, format, 2, false);
	else if (format.bytes == 3)
		pack_span_as(packer, pixels, count, y, bytes, format, 3, false);
	else
		pack_span_as(packer, pixels, count, y, bytes, format, 4, false);
}

BC_INLINE void copy_to_frame(uint8_t *to, const uint8_t *from, size_t bytes, bool streams)
{
	size_t done = 0;
	if (streams && (uintptr_t)to % sizeof(vint) == 0) {
		UNROLLED
		for (; done < bytes / CACHE_LINE * CACHE_LINE; done += sizeof(vint))
			v_stream(to + done, v_load(from + done));
	} else if ((uintptr_t)to % sizeof(uint32_t) == 0) {
		UNROLLED
		for (; done < bytes / BLOCK_BYTES * BLOCK_BYTES; done += BLOCK_BYTES)
			copy_block_row(to + done, from + done);
	}
	if (done < bytes)
		memcpy(to + done, from + done, bytes - done);
}

BC_INLINE uint8_t *get_frame_address(const struct tile *tile, int x, int y)
{
	const struct bc_frame *frame = &tile->pass->frame;
	return (uint8_t *)frame->pixels + (size_t)(tile->area.y + y) * frame->stride +
	       (size_t)(tile->area.x + x) * frame->format.bytes;
}

/* Stores each run of consecutive blocks. A pitch of 0 repeats one row of pixels. */
static void store_blocks(const struct tile *tile, const struct packer *packer, int block_row,
			 unsigned blocks, const uint32_t *pixels, int pitch)
{
	const size_t bytes = packer->format.bytes, stride = tile->pass->frame.stride;
	const int top = block_row * BC_BLOCK_SIZE,
		  rows = BC_MIN(tile->area.height - top, BC_BLOCK_SIZE);
	uint32_t packed[DITHER_SIZE][BC_TILE_WIDTH];
	while (blocks) {
		const unsigned after = (blocks | (blocks - 1)) + 1;
		const int left = __builtin_ctz(blocks) * BC_BLOCK_SIZE;
		const int count =
			BC_MIN(__builtin_ctz(after) * BC_BLOCK_SIZE, tile->area.width) - left;
		uint8_t *to = get_frame_address(tile, left, top);
		for (int y = 0; y < rows; y++) {
			const uint32_t *from = pixels + y * pitch + left;
			if (!packer->is_native) {
				if (pitch || y < DITHER_SIZE)
					pack_span(packer, from, count, y % DITHER_SIZE,
						  packed[y % DITHER_SIZE]);
				from = packed[y % DITHER_SIZE];
			}
			copy_to_frame(to + (size_t)y * stride, (const uint8_t *)from,
				      (size_t)count * bytes, packer->streams);
		}
		blocks &= after;
	}
}

/* Stores aligned pairs of the tile's blocks, now or during the next block row. */
static void store_shaded_blocks(struct tile *tile, const struct packer *packer, int block_row,
				unsigned blocks)
{
	const int top = block_row * BC_BLOCK_SIZE;
	const struct deferred_stores stores = { get_samples(tile, 0, 0, top),
						get_frame_address(tile, 0, top),
						tile->pass->frame.stride, blocks };
	finish_deferred_stores(&tile->deferred_stores);
	if (CAN_DEFER_STORES && packer->is_native && packer->streams &&
	    ((uintptr_t)stores.to | stores.stride) % CACHE_LINE == 0 &&
	    tile->area.width % LINE_PIXELS == 0 && top + BC_BLOCK_SIZE <= tile->area.height)
		tile->deferred_stores = stores;
	else
		store_blocks(tile, packer, block_row, blocks, stores.from, PITCH);
}

/* The blocks that are compressed, with the same primitive, in every sample buffer. */
static unsigned get_compressed_blocks(const struct tile *tile, int block_row)
{
	const struct block_row_state *first = &tile->block_rows[0][block_row];
	unsigned compressed = first->compressed;
	for (int sample = 1; sample < tile->sample_count; sample++) {
		const struct block_row_state *other = &tile->block_rows[sample][block_row];
		compressed &= other->compressed;
		EACH_BIT (block, compressed)
			compressed ^= (unsigned)(other->compressed_blocks[block].visibility !=
						 first->compressed_blocks[block].visibility)
				      << block;
	}
	return compressed;
}

/* Fills row for the blocks that have a single color, and returns their mask. */
BC_INLINE unsigned fill_solid_row(const struct tile *tile, int block_row, unsigned empty,
				  unsigned compressed, uint32_t *row)
{
	const unsigned colored = compressed & ~(unsigned)tile->unshaded.rows[block_row];
	EACH_BIT (block, empty)
		fill_block_row(row + block * BC_BLOCK_SIZE, tile->pass->background);
	EACH_BIT (block, colored)
		fill_block_row(row + block * BC_BLOCK_SIZE,
			       tile->block_rows[0][block_row].compressed_blocks[block].visibility);
	return empty | colored;
}

static_assert(BC_BACKGROUND_SPAN == BC_TILE_WIDTH && BC_BACKGROUND_ROWS == BC_BLOCK_SIZE);

/* Puts the background, whose rows are pitch apart, under a block row's premultiplied pixels. */
static void composite_background(uint32_t *pixels, unsigned blocks, const uint32_t *background,
				 int pitch)
{
	EACH_BIT (block, blocks)
		for (int i = 0; i < BC_BLOCK_SIZE * BC_BLOCK_SIZE; i += BC_LANES) {
			const int x = (int)block * BC_BLOCK_SIZE + i % BC_BLOCK_SIZE,
				  y = i / BC_BLOCK_SIZE;
			const vint source = v_load(pixels + y * PITCH + x);
			const vint transmittance = 256 - (source >> 24);
			const struct vcolor over = v_unpack_u8(source),
					    under = v_unpack_u8(v_load(background + y * pitch + x));
			/* Saturates, because rounding can leave a color above its alpha. */
			const struct vcolor sum = {
				u16x2_add_saturate(over.blue_red << 8,
						   u16x2_scale(under.blue_red, transmittance)),
				u16x2_add_saturate(over.green_alpha << 8,
						   u16x2_scale(under.green_alpha, transmittance)),
			};
			v_store(pixels + y * PITCH + x, v_pack_high_bytes(sum));
		}
}

void store_tile(void *scratch, const struct bc_block_mask *dirty,
		const struct bc_block_mask *overlaid)
{
	struct tile *tile = scratch;
	const struct bc_pass *pass = tile->pass;
	struct packer packer;
	const struct bc_background_layer *background =
		bc_compositor_get_background(pass->compositor);
	prepare_packer(&packer, &pass->frame, !pass->background && !background);
	/* Non-temporal stores are slow if a span ends within a cache line. */
	const bool may_split_spans =
		!packer.streams || 2 * BC_BLOCK_SIZE * packer.format.bytes == CACHE_LINE;

	for (int block_row = 0; block_row * BC_BLOCK_SIZE < tile->area.height; block_row++) {
		const unsigned dirty_blocks = dirty->rows[block_row],
			       painted = overlaid->rows[block_row] & dirty_blocks;
		if (!dirty_blocks)
			continue;
		const unsigned drawn = get_drawn_blocks(tile, block_row) & dirty_blocks;
		const unsigned compressed = drawn & get_compressed_blocks(tile, block_row);
		uint32_t row[BC_TILE_WIDTH];
		const unsigned solid =
			fill_solid_row(tile, block_row, dirty_blocks & ~drawn,
				       may_split_spans && !background ? compressed : 0, row);
		const unsigned in_tile =
			bc_expand_to_block_pairs((dirty_blocks & ~solid) | painted);
		if (in_tile) {
			resolve_block_row(tile, block_row, drawn & in_tile, compressed & in_tile);
			expand_blocks(tile, 0, block_row, in_tile & ~drawn);
			if (!pass->background)
				clear_transparent_samples(tile, 0, block_row, in_tile & ~drawn);
		}
		if (tile->shader->finish_blocks)
			tile->shader->finish_blocks(tile, block_row, drawn);
		uint32_t *pixels = get_samples(tile, 0, 0, block_row * BC_BLOCK_SIZE);
		const uint32_t *empty_pixels = row;
		if (background) {
			empty_pixels = bc_background_layer_get_pixel(
				background, tile->area.x, tile->area.y + block_row * BC_BLOCK_SIZE);
			composite_background(pixels, in_tile, empty_pixels, background->pitch);
		}
		if (painted) {
			struct bc_rect rows = { tile->area.x,
						tile->area.y + block_row * BC_BLOCK_SIZE,
						tile->area.width, BC_BLOCK_SIZE };
			bc_compositor_paint(pass->compositor, bc_rect_intersect(rows, tile->area),
					    pixels, PITCH);
		}
		store_shaded_blocks(tile, &packer, block_row, in_tile);
		store_blocks(tile, &packer, block_row, dirty_blocks & ~in_tile, empty_pixels,
			     background ? background->pitch : 0);
	}
	finish_deferred_stores(&tile->deferred_stores);
	v_stream_fence();
}
