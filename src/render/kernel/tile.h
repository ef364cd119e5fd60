/* A worker's state while it renders one tile, and the pipeline stages that operate on it.
 *
 * The tile is a visibility buffer. Each sample holds a depth and a visibility value, which is
 * either a final color (top bit set) or a reference to the set-up data of a primitive. Shading is
 * deferred, so most hidden fragments are never shaded. */
#ifndef BC_RENDER_KERNEL_TILE_H
#define BC_RENDER_KERNEL_TILE_H

#include "render/kernel/draw_state.h"
#include "render/kernel/pbr/bindings.h"

/* A vector covers part of one block row, and lane masks are shifted into 16-bit block masks. Wider
 * vectors would need a footprint of several rows. */
static_assert(BC_LANES <= MAX_LANES && BC_BLOCK_SIZE % BC_LANES == 0,
	      "BC_LANES must divide BC_BLOCK_SIZE");
static_assert(MAX_LANES <= BC_DATA_PADDING, "vector loads must stay within the padding");
static_assert(MAX_LANES <= BC_GROUP_PADDING, "vector loads must stay within the padding");

#define PIXEL (1 << BC_SUBPIXEL_BITS)
#define TILE_HEIGHT (BC_TILE_BLOCK_ROWS * BC_BLOCK_SIZE)
#define BLOCKS_PER_ROW (BC_TILE_WIDTH / BC_BLOCK_SIZE)
/* A row holds visibility values, then depths, each padded for a vector store at the last pixel. */
#define DEPTH_OFFSET (BC_TILE_WIDTH + MAX_LANES)
#define PITCH (2 * DEPTH_OFFSET)
#define SAMPLE_BUFFER_SIZE (PITCH * (TILE_HEIGHT + 1))

/* Reversed Z: greater is nearer. */
#define DEPTH_BITS BC_DEPTH_BITS
#define CLEAR_DEPTH INT32_MIN
/* The constant part of the bias for each depth layer. It exceeds the rounding error of a plane. */
#define DEPTH_LAYER_BIAS 2048

/* Stands for a transparent background until shading is done, because 0 would be a reference. It is
 * not a valid premultiplied color, so blending cannot produce it. */
#define TRANSPARENT_SAMPLE 0x80ffffffU

/* Attribute planes have their origin at this pixel of the tile, in both x and y. */
#define PLANE_ORIGIN (BC_TILE_WIDTH / 2)
/* Fractional bits of vertex colors, and of q in set-up data: 1 / w, scaled for each primitive. */
#define ATTRIBUTE_BITS 29

/* A Blinn-Phong reference: the offset in setup_data, and a feature bit for each interpolated
 * attribute. A reference with PBR_BIT has the layout that pbr/bindings.h describes. */
#define SETUP_OFFSET_MASK 0x07ffffffU
#define PBR_BIT 27
#define SMOOTH_BIT 28
#define TEXTURED_BIT 29
#define COLORED_BIT 30

/* The Blinn-Phong shader's set-up data: fields of four words, up to the last that the primitive
 * needs. A plane is the value at the origin and the x and y gradients of attribute / w. */
enum setup_field {
	SETUP_CONSTANTS = 0, /* color, face lighting, alpha term, dy of the normal's z */
	SETUP_NORMAL = 4,    /* two fields: the x and y planes, with z's origin and dx */
	SETUP_Q = 12,        /* the plane of q, and the texture mode */
	SETUP_U = 16,        /* a plane, and the level's width | height << 16 */
	SETUP_V = 20,        /* a plane, and the level's offset */
	SETUP_TEXTURE = 24,  /* a struct texture_reference */
	SETUP_COLORS = 28,   /* planes of blue, green, red and alpha, one field each */
	SETUP_MAX_SIZE = 44,
};

#define SETUP_BUFFER_SIZE (1 << 17)

/* Wireframe shading turns a triangle into up to three lines. */
#define MAX_PRIMITIVES (3 * BC_MESHLET_PRIMITIVES)

/* A primitive flag that the clipper sets. */
#define TRIANGLE_CLIPPED (1U << 31)

/* Packed indices and flags, and packed face normals. Both arrays are padded for a vector load. */
struct primitives {
	const uint32_t *indices, *normals;
	int count;
};

/* Three edge functions in pixel units, which are not negative inside the triangle, then depth:
 * values at one sample of the tile's first pixel, and gradients. */
struct edge_functions {
	uint32_t value[4], dx[4], dy[4];
};

/* A large, thin or translucent triangle. It is written in fields of four words. */
struct deferred_triangle {
	struct edge_functions edges; /* at the pixel center */
	int32_t box[4];

	int32_t max_depth, sort_depth;
	uint32_t visibility;
	int32_t thickness; /* see compute_thickness() */

	uint32_t depth_steps[2]; /* the gradients per sample grid step */
	uint32_t edge_fractions; /* byte k has SAMPLE_GRID_BITS more bits of edge function k */
	uint32_t has_small_depth_slope; /* a mask: extrapolation by one block cannot overflow */
};

#define MAX_DEFERRED 4096

/* A block that one primitive covers entirely. */
struct compressed_block {
	uint32_t visibility;
	uint32_t depth, dx, dy; /* a plane, relative to the block's first pixel */
};

/* One row of blocks in one sample buffer. A block is clear, compressed or expanded; its samples are
 * in memory only in the last state. */
struct block_row_state {
	alignas(32) int32_t min_depth[BLOCKS_PER_ROW]; /* Hi-Z bound, unless the block is clear */
	struct compressed_block compressed_blocks[BLOCKS_PER_ROW];
	uint16_t compressed, expanded;
};

#define DEPTH_PYRAMID_LEVELS 4
#define DEPTH_PYRAMID_SIZE (BC_TILE_BLOCK_ROWS * BLOCKS_PER_ROW)

/* Hi-Z bounds for tests of a whole vector of boxes: see toolpath/depth_pyramid.h. */
struct depth_pyramid {
	alignas(32) uint32_t levels[DEPTH_PYRAMID_LEVELS][DEPTH_PYRAMID_SIZE + MAX_LANES];
	struct bc_block_mask stale_blocks;
	uint32_t stale_cost;
	bool is_valid;
};

/* Fragments kept per sample where blending has order violations. */
#define KBUFFER_LAYERS 3

/* The blocks of a finished block row that are not in the frame yet: see output/deferred_stores.h.
 */
struct deferred_stores {
	const uint32_t *from;
	uint8_t *to;
	size_t stride;
	unsigned blocks;
};

/* The small members come first, where ARM's short offsets reach them. */
struct tile {
	const struct bc_pass *pass;
	const struct shader *shader;
	struct bc_rect area;
	int last_x, last_y; /* of the area, rounded up to whole blocks */
	int sample_count, deferred_count;
	uint32_t setup_end, setup_features, binding_count;
	/* Tiles left to render with the k-buffer enabled. Any initial value is valid. */
	uint8_t kbuffer_tiles_remaining;

	/* Blocks that may hold references. For a compressed block, this is exact. */
	struct bc_block_mask unshaded;
	/* Blocks with small primitives, which are unlikely to be uniform. */
	struct bc_block_mask fragmented;
	/* Blocks that may hold inline normals, and the color of all those. */
	struct bc_block_mask inline_normals;
	uint32_t inline_color;
	struct bc_block_mask blended;
	struct deferred_stores deferred_stores;

	struct draw_state state;
	uint32_t coordinates[BC_TILE_WIDTH + MAX_LANES]; /* reals, relative to PLANE_ORIGIN */
	struct block_row_state block_rows[BC_MAX_SAMPLES][BC_TILE_BLOCK_ROWS];
	struct depth_pyramid depth_pyramid;
	alignas(64) uint32_t sample_buffers[BC_MAX_SAMPLES * SAMPLE_BUFFER_SIZE];

#ifdef HAS_PBR_SHADER
	struct pbr_bindings bindings;
#endif
	alignas(64) uint32_t setup_data[SETUP_BUFFER_SIZE + (BC_LANES + 1) * SETUP_MAX_SIZE];

	struct deferred_triangle deferred[MAX_DEFERRED + MAX_LANES];
	uint64_t deferred_keys[2][MAX_DEFERRED];

	/* Each layer is laid out like sample_buffers; layer 0 is the nearest. */
	alignas(64) uint32_t kbuffer[KBUFFER_LAYERS][BC_MAX_SAMPLES * SAMPLE_BUFFER_SIZE];

	/* Two sort keys for each meshlet of the scene. */
	uint64_t meshlet_keys[];
};

/* The standard 4x rotated grid, in subpixels from the pixel center. */
BC_INLINE int get_sample_position(int sample_count, int sample, int axis)
{
	static const int8_t offsets[BC_MAX_SAMPLES][2] = {
		{ -32, 96 }, { 96, 32 }, { -96, -32 }, { 32, -96 }
	};
	return sample_count > 1 ? offsets[sample][axis] : 0;
}

#define SAMPLE_GRID_BITS 3

/* The change of a plane from the pixel center to a sample, for gradients per sample grid step. */
#define SAMPLE_DELTA(dx, dy, sample_count, sample)                                                 \
	((dx) * (uint32_t)(get_sample_position(sample_count, sample, BC_X) /                       \
			   (PIXEL >> SAMPLE_GRID_BITS)) +                                          \
	 (dy) * (uint32_t)(get_sample_position(sample_count, sample, BC_Y) /                       \
			   (PIXEL >> SAMPLE_GRID_BITS)))

#define SAMPLE_RADIUS(sample_count) ((sample_count) > 1 ? 96 : 0)

BC_INLINE bool is_setup_reference(uint32_t visibility)
{
	return visibility <= INT32_MAX;
}

BC_INLINE int get_sample_offset(int sample, int x, int y)
{
	return sample * SAMPLE_BUFFER_SIZE + y * PITCH + x;
}

BC_INLINE vint to_plane_coordinate(vint pixel)
{
	return (vint)r_from_int(pixel - PLANE_ORIGIN, 0);
}

BC_INLINE uint32_t *get_samples(struct tile *tile, int sample, int x, int y)
{
	return tile->sample_buffers + get_sample_offset(sample, x, y);
}

BC_INLINE void fill_block_row(uint32_t *samples, uint32_t visibility)
{
	UNROLLED
	for (int x = 0; x < BC_BLOCK_SIZE; x += BC_LANES)
		v_store(samples + x, v_broadcast_u32(visibility));
}

/* Both addresses must be aligned to 4 bytes. A struct copy lets a scalar CPU use multi-word
 * moves. */
BC_INLINE void copy_block_row(void *to, const void *from)
{
	typedef struct {
		vunaligned vectors[BC_BLOCK_SIZE / BC_LANES];
	} __attribute__((may_alias)) row_type;
	*(row_type *)to = *(const row_type *)from;
}

/* Writes the lanes that pass the depth test and are not negative in outside. Returns the new
 * depths. */
BC_INLINE vint update_visibility(uint32_t *samples, vint outside, vint depth, vint visibility)
{
	const vint old_depth = v_load(samples + DEPTH_OFFSET);
	if (BC_LANES == 1 &&
	    (v_any_negative(outside) || v_extract(depth, 0) <= v_extract(old_depth, 0)))
		return old_depth;
	if (BC_LANES > 1) {
		const vmask pass_mask = v_test_greater(depth, old_depth, outside);
		depth = v_blend(pass_mask, depth, old_depth);
		visibility = v_blend(pass_mask, visibility, v_load(samples));
	}
	v_store(samples + DEPTH_OFFSET, depth);
	v_store(samples, visibility);
	return depth;
}

/* The same for one covered sample. */
BC_INLINE void update_sample(uint32_t *sample, uint32_t depth, uint32_t visibility)
{
	const int32_t old_depth = (int32_t)sample[DEPTH_OFFSET];
	const uint32_t passes = -(uint32_t)((int32_t)depth > old_depth);
	sample[0] ^= (sample[0] ^ visibility) & passes;
	sample[DEPTH_OFFSET] = (uint32_t)BC_MAX((int32_t)depth, old_depth);
}

/* geometry/deform.c */
void deform_group(const struct bc_drawable *drawable, const struct bc_geometry *copy,
		  uint32_t group, bool uses_face_normals) KERNEL(deform_group);

/* geometry/cull.c */
void cull_groups(const struct bc_pass *pass, uint32_t first, uint32_t count) KERNEL(cull_groups);

/* geometry/binning.c */
struct bc_block_mask draw_tile(void *scratch, const struct bc_pass *pass, struct bc_rect area)
	KERNEL(draw_tile);
struct bc_pick_sample pick_pixel(void *scratch, const struct bc_pass *pass, int x, int y)
	KERNEL(pick_pixel);
/* Clears the tile. */
void begin_tile(struct tile *tile, const struct bc_pass *pass, struct bc_rect area)
	KERNEL(begin_tile);
/* Sorts keys whose low 32 bits already ascend. Returns keys or scratch, whichever has the
 * result. */
uint64_t *sort_keys(uint64_t *keys, uint64_t *scratch, size_t count) KERNEL(sort_keys);

/* raster/blocks.c */
void decompress_blocks(struct tile *tile, int sample, int block_row, unsigned blocks)
	KERNEL(decompress_blocks);
/* Replaces TRANSPARENT_SAMPLE by 0 in expanded blocks that hold only colors. */
void clear_transparent_samples(struct tile *tile, int sample, int block_row, unsigned blocks)
	KERNEL(clear_transparent_samples);
/* Expands the blocks that box overlaps, and marks them as unshaded. */
void prepare_box(struct tile *tile, const int box[4], bool fragmented) KERNEL(prepare_box);
bool is_occluded(struct tile *tile, const int box[4], int32_t max_depth) KERNEL(is_occluded);

BC_INLINE void expand_blocks(struct tile *tile, int sample, int block_row, unsigned blocks)
{
	blocks &= ~(unsigned)tile->block_rows[sample][block_row].expanded;
	if (blocks)
		decompress_blocks(tile, sample, block_row, blocks);
}

/* The blocks that are not clear. */
BC_INLINE unsigned get_drawn_mask(const struct block_row_state *row)
{
	return row->compressed | row->expanded;
}

BC_INLINE unsigned get_drawn_blocks(const struct tile *tile, int block_row)
{
	unsigned blocks = 0;
	for (int sample = 0; sample < tile->sample_count; sample++)
		blocks |= get_drawn_mask(&tile->block_rows[sample][block_row]);
	return blocks;
}

/* geometry/meshlet.c */
void draw_meshlet(struct tile *tile, const struct bc_draw *draw, uint32_t index,
		  bool needs_clipping) KERNEL(draw_meshlet);
/* For a meshlet that was generated for this tile. */
void draw_meshlet_data(struct tile *tile, const struct bc_draw *draw,
		       const struct bc_meshlet *meshlet, const uint32_t *data,
		       const struct bc_meshlet_layout *layout, bool needs_clipping)
	KERNEL(draw_meshlet_data);
void draw_primitives(struct tile *tile, struct primitives primitives) KERNEL(draw_primitives);

/* geometry/vertices.c */
/* Returns false if the transformed vertices are outside the tile or occluded. */
bool transform_positions(struct tile *tile, bool keep_clip_space) KERNEL(transform_positions);
void transform_attributes(struct draw_state *state) KERNEL(transform_attributes);
/* Computes the screen position of a vertex that the clipper added. */
void project_vertex(struct tile *tile, int vertex) KERNEL(project_vertex);

/* geometry/clip.c */
void clip_and_draw(struct tile *tile, struct primitives primitives) KERNEL(clip_and_draw);

/* raster/triangles.c, raster/lines.c */
void draw_triangles(struct tile *tile, struct primitives triangles) KERNEL(draw_triangles);
void draw_lines(struct tile *tile, struct primitives primitives) KERNEL(draw_lines);
void draw_points(struct tile *tile, struct primitives points) KERNEL(draw_points);

/* raster/thin_triangles.c, large_triangles.c, translucent.c: each draws deferred triangles and
 * removes them from the queue. */
void draw_thin_triangles(struct tile *tile) KERNEL(draw_thin_triangles);
void draw_large_triangles(struct tile *tile) KERNEL(draw_large_triangles);
void draw_alpha_tested(struct tile *tile) KERNEL(draw_alpha_tested);
/* With last set, also resolves the k-buffer. */
void draw_blended(struct tile *tile, bool last) KERNEL(draw_blended);

/* shade/shade.c: the shade function of the Blinn-Phong shader. */
void shade_blinn_phong(const struct tile *tile, enum packet_kind kind,
		       const struct shading_target *target, const struct packet *packets, int count,
		       bool opaque) KERNEL(shade_blinn_phong);

/* shade/patch_list.c: faster paths of the Blinn-Phong shader, for large primitives. */
#define MAX_PATCH_BLOCKS BLOCKS_PER_ROW

struct unshaded_blocks {
	unsigned uniform, mixed;
};

/* Shades sample 0 of blocks, and returns those that it leaves. Only the first sample of a uniform
 * block needs to be valid. */
struct unshaded_blocks shade_blocks(struct tile *tile, int block_row, unsigned uniform,
				    unsigned others) KERNEL(shade_blocks);
/* Shades up to MAX_PATCH_BLOCKS translucent column packets, whose rows are consecutive vectors of
 * samples. Moves those that it leaves to the front, and returns their count. */
int shade_columns(const struct tile *tile, uint32_t *samples, struct packet *columns, int count)
	KERNEL(shade_columns);

/* output/resolve.c */
/* Shades every reference in the tile, and resets the set-up data. */
void shade_tile(struct tile *tile) KERNEL(shade_tile);
/* Shades the inline normals alone. */
void flush_inline_normals(struct tile *tile) KERNEL(flush_inline_normals);
/* Leaves the final colors of blocks in the buffer of sample 0. compressed is the subset that one
 * primitive covers in every sample. */
void resolve_block_row(struct tile *tile, int block_row, unsigned blocks, unsigned compressed)
	KERNEL(resolve_block_row);

/* output/upscale.c */
struct bc_block_mask upscale_tile(void *scratch, const struct bc_pass *pass, struct bc_rect area)
	KERNEL(upscale_tile);

/* output/tile_store.c */
void store_tile(void *scratch, const struct bc_block_mask *dirty,
		const struct bc_block_mask *overlaid) KERNEL(store_tile);

/* Offset 0 holds the default set-up data, a white texture, for lanes that need no other. */
BC_INLINE void reset_setup_data(struct tile *tile)
{
	tile->setup_end = SETUP_MAX_SIZE;
	tile->setup_features = tile->binding_count = 0;
}

#endif
