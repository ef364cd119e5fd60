/* The draw state of the current meshlet, and the interface of a shader. */
#ifndef BC_RENDER_KERNEL_DRAW_STATE_H
#define BC_RENDER_KERNEL_DRAW_STATE_H

#include "math/simd/real.h"
#include "render/kernel/fragment_array.h"
#include "render/kernel/variant.h"
#include "render/pass.h"

#define OPAQUE 0xff000000U

/* The arrays of the post-transform cache, each with four components per vertex. */
enum vertex_array {
	SCREEN_POSITIONS, /* subpixel x and y from the tile's first pixel center, depth, q */
	NORMALS,
	UVS,
	COLORS, /* blue, green, red, alpha */
#ifdef HAS_PBR_SHADER
	TANGENTS,
#endif
	CLIP_POSITIONS,
	VERTEX_ARRAY_COUNT,
	INLINE_NORMALS = UVS, /* u and v, of front faces and then of back faces */
};

/* The range of an 8-bit index: a meshlet's vertices, and those that clipping adds. */
#define MAX_VERTICES 256
#define VERTEX_ARRAY_SIZE (4 * MAX_VERTICES)

/* In ascending order of cost. */
enum lighting {
	LIGHTING_NONE,
	LIGHTING_DEPTH_CUE, /* darker with distance, for points with no other attribute */
	LIGHTING_DIFFUSE,   /* with the face normal */
	LIGHTING_SPECULAR,  /* diffuse and specular, with the face normal */
	LIGHTING_SMOOTH,    /* diffuse and specular, with interpolated normals */
};

/* Resolved once for each meshlet, so that no later stage reads the material or the shading mode. */
struct draw_state {
	const struct bc_draw *draw;
	const struct bc_meshlet *meshlet;
	const uint32_t *data;
	struct bc_meshlet_layout layout;

	const struct shader *shader;
	enum bc_topology topology; /* as rasterized */
	uint32_t edge_flag;        /* for triangles drawn as lines, selects edge 0 */
	bool cull_back_faces;
	enum bc_alpha_mode alpha_mode;
	uint16_t alpha_cutoff;
	/* Added to the product of the color's, the vertex's and the texel's alpha. It is the
	 * opacity of a draw whose material ignores alpha; the color's alpha is then 0. */
	uint8_t constant_alpha;

	/* The shader performs the alpha test itself and outputs coverage, which is dithered. */
	bool alpha_is_coverage;
	uint8_t depth_layer;

	enum lighting lighting;
	uint32_t color; /* 0xAARRGGBB */
	bool has_vertex_colors;
	bool has_constant_colors;         /* each primitive has one color, and no set-up data */
	bool allows_inline_normals;       /* see shade/inline_normals.h */
	const struct bc_texture *texture; /* or nullptr */
	uint32_t texture_mode;            /* see shade/texture.h */
	/* If has_uv_transform is set, maps stored coordinates to those that texture_mode describes:
	 * (u matrix[0] + v matrix[1]) >> uv_shift, plus matrix[2]. */
	bool has_uv_transform;
	int32_t uv_matrix[2][3], uv_shift;
	uint32_t setup_size; /* of one primitive, in 32-bit words */
	unsigned attributes; /* enum bc_pbr_attribute, under the PBR shader */

	bool has_attributes; /* whether NORMALS, UVS and COLORS are computed */
	alignas(64) uint32_t vertices[VERTEX_ARRAY_COUNT][VERTEX_ARRAY_SIZE];
};

/* The unit of shading: BC_LANES adjacent pixels of one row, or of each row of a block. */
struct packet {
	uint32_t offset; /* in the target's samples */
	uint16_t x, y;   /* indices in the target's x and y */
};

enum packet_kind {
	UNIFORM_COLUMN, /* BC_BLOCK_SIZE rows of one primitive */
	UNIFORM_ROW,
	MIXED_ROW, /* any primitives, and lanes that already hold a color */
};

/* Visibility values to replace by colors, and their coordinates as reals relative to PLANE_ORIGIN.
 * For MIXED_ROW each entry of y is a whole vector, so that lanes need not share a row. */
struct shading_target {
	uint32_t *samples;
	const uint32_t *x, *y;
	int pitch; /* between the rows of a column packet */
};

struct quad_sources;
struct tile;
struct primitive_batch;

/* One for each enum bc_shading. */
struct shader {
	/* Triangles are drawn as their edges, which are neither culled nor occluded. */
	bool draws_edges;
	/* Alpha modes and opacity apply; otherwise everything is opaque. */
	bool supports_alpha;
	/* Transmission refracts the backdrop; otherwise it is approximated by blending. */
	bool supports_transmission;
	/* Optional. Adjusts a draw state that describes the material under smooth lighting. */
	void (*configure)(struct draw_state *state);
	/* Optional. Fills the post-transform cache's attribute arrays in the shader's layout. */
	void (*transform_attributes)(struct draw_state *state);
	/* Returns each primitive's visibility value, and writes any set-up data it references. */
	vint (*set_up)(struct tile *tile, const struct primitive_batch *batch);
	/* Replaces references to set-up data by colors, with an alpha of 255 if opaque is set.
	 * Required even if set_up() returns only colors. */
	void (*shade)(const struct tile *tile, enum packet_kind kind,
		      const struct shading_target *target, const struct packet *packets, int count,
		      bool opaque);
	/* Optional, for a shader whose cost justifies packing every fragment. Writes the colors of
	 * the references with PBR_BIT to destination. Returns the count of the other references,
	 * which remain in fragments for shade(). */
	int (*shade_fragments)(struct tile *tile, struct fragment_array fragments,
			       uint32_t *destination, bool opaque);
	/* Optional. Removes the fragments of later samples that can take the color of their pixel's
	 * first, and returns the count left. */
	int (*merge_fragments)(const struct tile *tile, struct fragment_array fragments);
	/* Required for coarse shading. Finds the pixels of a block that can copy a neighbor. */
	void (*merge_quads)(const struct tile *tile, const uint32_t *block,
			    struct quad_sources *sources);
	/* Optional. Lines then join pixel centers, and the highest priority replaces the depth
	 * test. */
	vint (*get_line_priority)(const struct tile *tile, const struct primitive_batch *batch);
	/* Optional. Post-processes resolved blocks before they are stored. */
	void (*finish_blocks)(struct tile *tile, int block_row, unsigned blocks);
};

/* shade/shaders.c, indexed by enum bc_shading */
extern const struct shader shaders[] KERNEL(shaders);
/* Writes the depth of every fragment that is not fully transparent. */
extern const struct shader pick_shader KERNEL(pick_shader);

/* shade/draw_state.c: completes a state whose draw, meshlet and shader are set. */
void resolve_draw_state(struct draw_state *state) KERNEL(resolve_draw_state);

BC_INLINE const struct bc_material *get_material(const struct bc_draw *draw,
						 const struct bc_meshlet *meshlet)
{
	return &draw->materials[meshlet->material];
}

/* Lines and points are always opaque. */
BC_INLINE enum bc_alpha_mode get_surface_alpha_mode(const struct shader *shader,
						    const struct bc_draw *draw,
						    const struct bc_meshlet *meshlet)
{
	if (meshlet->topology != BC_TRIANGLES || !shader->supports_alpha)
		return BC_ALPHA_OPAQUE;
	if (draw->tint < OPAQUE)
		return BC_ALPHA_BLEND;
	const struct bc_material *material = get_material(draw, meshlet);
	if (bc_is_recolored(draw, material))
		return BC_ALPHA_OPAQUE;
	return shader->supports_transmission && material->transmission > 0 ? material->alpha_mode
									   : material->basic.alpha;
}

/* A pose may have changed the material since its opaque regions were found. */
BC_INLINE enum bc_alpha_mode get_alpha_mode(const struct shader *shader, const struct bc_draw *draw,
					    const struct bc_meshlet *meshlet)
{
	const struct bc_basic_material *material = &draw->materials[meshlet->material].basic;
	if (meshlet->is_opaque_region && (material->color & draw->tint) >= OPAQUE &&
	    material->cutoff <= 255)
		return BC_ALPHA_OPAQUE;
	return get_surface_alpha_mode(shader, draw, meshlet);
}

/* A closed surface hides its own back faces only while it is opaque. */
BC_INLINE bool culls_back_faces(const struct shader *shader, const struct bc_draw *draw,
				const struct bc_meshlet *meshlet)
{
	const unsigned flags = shader->draws_edges ? 0 : meshlet->flags & draw->cull_flags;
	return flags == BC_MESHLET_CLOSED
		       ? get_surface_alpha_mode(shader, draw, meshlet) == BC_ALPHA_OPAQUE
		       : flags;
}

#endif
