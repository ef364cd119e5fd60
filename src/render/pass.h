/* The interface between the renderer and a kernel, which is src/render/kernel compiled for one
 * instruction set and one arithmetic. */
#ifndef BC_RENDER_PASS_H
#define BC_RENDER_PASS_H

#include "base/common.h"
#include "model/model.h"
#include "render/overlay/compositor.h"

#define BC_SUBPIXEL_BITS 8
/* The guard band extends 2^13 pixels from the frame center; only geometry outside it is clipped. */
#define BC_GUARD_BITS 13
/* Fractional bits of clip coordinates. The sum of two coordinates fits 32 bits. */
#define BC_CLIP_BITS 29
#define BC_DEPTH_BITS 30
#define BC_NORMAL_MATRIX_BITS 19

/* A tile consists of rows of 8x8 blocks, and a 16-bit mask selects blocks within a row. */
#define BC_BLOCK_SIZE 8
#define BC_TILE_WIDTH 128
#define BC_TILE_BLOCK_ROWS 16
#define BC_MAX_SAMPLES 4
/* The tile's own pixel format, which needs no conversion. */
#define BC_TILE_FORMAT ((struct bc_format){ 4, { 16, 8 }, { 8, 8 }, { 0, 8 } })

struct bc_block_mask {
	uint16_t rows[BC_TILE_BLOCK_ROWS];
};

static inline bool bc_block_mask_any(const struct bc_block_mask *blocks)
{
	unsigned any = 0;
	for (int i = 0; i < BC_TILE_BLOCK_ROWS; i++)
		any |= blocks->rows[i];
	return any;
}

/* The mask of the blocks that contain pixels first to last of a row. */
static inline uint16_t bc_get_block_span(int first, int last)
{
	return (uint16_t)((2u << ((unsigned)last / BC_BLOCK_SIZE)) -
			  (1u << ((unsigned)first / BC_BLOCK_SIZE)));
}

/* Extends a mask to aligned pairs of blocks, each of which is one cache line wide in a frame. */
static inline uint16_t bc_expand_to_block_pairs(unsigned blocks)
{
	return (uint16_t)(((blocks | blocks >> 1) & 0x5555) * 3);
}

/* In tiles, not pixels. */
static inline struct bc_rect bc_get_overlapped_tiles(struct bc_rect area, int tile_height)
{
	int x = area.x / BC_TILE_WIDTH, y = area.y / tile_height;
	return (struct bc_rect){ x, y, BC_DIVIDE_UP(area.x + area.width, BC_TILE_WIDTH) - x,
				 BC_DIVIDE_UP(area.y + area.height, tile_height) - y };
}

/* Clip coordinates. X / W and Y / W span -1 to 1 across the guard band, with Y downward. DEPTH / W
 * is reversed Z: 1 at the near plane, 0 behind the scene. */
enum bc_clip_row {
	BC_X,
	BC_Y,
	BC_DEPTH,
	BC_W,
};

/* One geometry with its transform for this frame, like a GPU's draw call. */
struct bc_draw {
	const struct bc_geometry *geometry;
	const struct bc_material *materials;
	const struct bc_toolpath_draw *segments; /* if its meshlets hold segments, else nullptr */
	uint32_t object, node;     /* indices into the scene and its model; node may be BC_NONE */
	int32_t clip_matrix[4][4]; /* from quantized positions */
	int32_t row_length[4];     /* of each row's linear part, to transform a radius */
	int32_t min_w;             /* of any visible part */
	int32_t point_radius;      /* in subpixels, at min_w */
	/* Added to the depth of lines at min_w, so that they win over a coplanar surface. */
	int32_t line_depth_bias;
	/* From packed normals to light space. */
	int32_t normal_matrix[3][3];
	/* The eye in the space of the quantized positions: homogeneous, Q28. */
	int32_t eye[4];
	uint32_t first_group;
	uint32_t color; /* replaces the materials if recolor is set */
	uint32_t tint;  /* 0xAARRGGBB, multiplies the colors; alpha is the opacity */
	bool recolor, mirrored, crosses_near_plane;
	const struct bc_pbr_draw *pbr; /* under BC_SHADING_PBR */
	uint8_t cull_flags;            /* meshlet flags that enable back-face culling */
};

/* A display-referred surface takes its shape from its texture, so it keeps its material. */
static inline bool bc_is_recolored(const struct bc_draw *draw, const struct bc_material *material)
{
	return draw->recolor && !material->display_referred;
}

static inline bool bc_is_transmissive(const struct bc_draw *draw,
				      const struct bc_material *material)
{
	return material->transmission > 0 && !material->unlit && !draw->recolor;
}

enum bc_box_side {
	BC_LEFT,
	BC_TOP,
	BC_RIGHT,
	BC_BOTTOM,
};

/* Screen-space bounds of a group's meshlets. Boxes are inclusive, and empty for culled meshlets. */
struct bc_group_bounds {
	int32_t box[4][BC_GROUP_MESHLETS];
	int32_t max_depth[BC_GROUP_MESHLETS]; /* of the nearest point */
	uint32_t needs_clipping;              /* a bit for each meshlet */
	uint32_t draw;
	int count;
};

#define BC_GROUP_PADDING 8

/* The scene at a lower resolution, in BC_TILE_FORMAT, with contiguous rows and one more pixel of
 * padding at the end. */
struct bc_scaled_image {
	const uint32_t *pixels; /* or nullptr */
	int width, height;
	struct bc_rect drawn; /* in the full frame: bounds every block that is not background */
};

struct bc_pick_sample {
	uint32_t draw; /* or BC_NONE */
	int32_t depth;
};

struct bc_pass {
	struct bc_frame frame;
	enum bc_shading shading;
	int sample_count;
	uint32_t background; /* 0xffRRGGBB, or 0 for a frame with premultiplied alpha */
	struct bc_scaled_image scaled_image;

	struct bc_draw *draws;
	uint32_t group_count;
	struct bc_group_bounds *group_bounds;
	int32_t *group_box[4]; /* per group; readable for BC_GROUP_PADDING more */

	const struct bc_compositor *compositor;

	const struct bc_pbr_view *pbr_view; /* under BC_SHADING_PBR */
	bool coarse_shading;                /* opaque PBR fragments are shaded for each 2x2 quad */
	bool skips_transmission;            /* this pass draws the backdrop */
};

struct bc_kernel {
	const char *simd;
	enum bc_math math;
	bool supports_pbr;
	/* The size of a worker's scratch memory, which must be page-aligned. */
	size_t (*get_scratch_size)(uint32_t group_count);
	/* Writes one group of a drawable's geometry, deformed, to copy's groups and data.
	 * uses_face_normals tells whether the shading reads them even where there are vertex
	 * normals. */
	void (*deform_group)(const struct bc_drawable *drawable, const struct bc_geometry *copy,
			     uint32_t group, bool uses_face_normals);
	/* Computes group_bounds and group_box for count groups, whose draw indices must be set. */
	void (*cull_groups)(const struct bc_pass *pass, uint32_t first, uint32_t count);
	/* Resolves a tile's visibility, and returns the blocks that may differ from the
	 * background. */
	struct bc_block_mask (*draw_tile)(void *scratch, const struct bc_pass *pass,
					  struct bc_rect area);
	/* Like draw_tile, for a pass with one sample that shows its scaled_image. */
	struct bc_block_mask (*upscale_tile)(void *scratch, const struct bc_pass *pass,
					     struct bc_rect area);
	/* Finds the nearest fragment at the center of a pixel, in a pass with one sample. */
	struct bc_pick_sample (*pick_pixel)(void *scratch, const struct bc_pass *pass, int x,
					    int y);
	/* Shades the tile last drawn and stores its dirty blocks, which must form aligned pairs. */
	void (*store_tile)(void *scratch, const struct bc_block_mask *dirty,
			   const struct bc_block_mask *overlaid);
};

/* Selects the kernel that options names, or the best that this CPU supports. */
int bc_kernel_select(const struct bc_renderer_options *options, const struct bc_kernel **kernel,
		     struct bc_error *error);

#endif
