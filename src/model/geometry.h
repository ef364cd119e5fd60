/* Meshlets: geometry in the layout that the renderer reads. All values are integers, so one copy
 * serves both kinds of arithmetic, and every CPU builds the same bits from the same file. */
#ifndef BC_MODEL_GEOMETRY_H
#define BC_MODEL_GEOMETRY_H

#include <barecube/model.h>

/* Stored positions lie in the unit sphere, with this many fractional bits. */
#define BC_POSITION_BITS 30
/* A packed normal has x, y and z in signed 10-bit fields from bit 0, with 1 stored as this. */
#define BC_NORMAL_ONE 511
/* A tangent is packed like a normal, or is 0 where the file has none. With this bit, the bitangent
 * is -cross(normal, tangent). A mirroring draw transform reverses that once more. */
#define BC_TANGENT_NEGATIVE (1u << 31)
#define BC_MESHLET_VERTICES 160
#define BC_MESHLET_PRIMITIVES 128
#define BC_GROUP_MESHLETS 32
/* Vector loads may read this many words past the end of a geometry's data. */
#define BC_DATA_PADDING 8

enum bc_topology {
	BC_TRIANGLES,
	BC_LINES,
	BC_POINTS, /* every vertex is a point; primitive_count is 0 */
	/* Extrusions of a print, as in toolpath/segment.h; vertex_count is 0. */
	BC_SEGMENTS,
	BC_INTERIOR_SEGMENTS,
};

/* A primitive is one word: an index into its meshlet's vertices in each of the low three bytes (a
 * line repeats its second), and these flags. Edge k runs from vertex k to the next. */
/* The edge belongs to the source polygon: triangulation did not add it. */
#define BC_EDGE_OUTLINE(k) (1u << (24 + (k)))
/* Of the triangles that share this outline edge, this one draws it. */
#define BC_EDGE_OWNED(k) (1u << (27 + (k)))
/* The three vertex normals equal the face normal. */
#define BC_TRIANGLE_FLAT (1u << 30)

enum bc_meshlet_flags {
	/* Part of a closed surface wound outward: while it is opaque, no back face is visible. */
	BC_MESHLET_CLOSED = 1 << 0,
	BC_MESHLET_SINGLE_SIDED = 1 << 1,
	BC_MESHLET_NORMALS = 1 << 2,  /* has vertex normals; triangles need none if all are flat */
	BC_MESHLET_UVS = 1 << 3,      /* set exactly when a map of the material uses UV set 0 */
	BC_MESHLET_UVS_WRAP = 1 << 4, /* some coordinate of UV set 0 lies outside 0..1 */
	BC_MESHLET_COLORS = 1 << 5,
	BC_MESHLET_SECOND_UVS = 1 << 6, /* set exactly when a map uses UV set 1 */
	BC_MESHLET_TANGENTS = 1 << 7,
};

/* A spatially compact set of primitives with one topology and one material. */
struct bc_meshlet {
	uint32_t data;     /* the index of its first word in the geometry's data */
	uint32_t material; /* materials are numbered in the order of their first use in the file */
	uint8_t vertex_count, primitive_count;
	uint8_t topology; /* enum bc_topology */
	uint8_t flags;    /* enum bc_meshlet_flags */
	/* Fractional bits, 12 to 27: the most that keep the stored coordinates within 2^27. */
	uint8_t uv_bits, second_uv_bits;
	bool deformable; /* has the sources array */
	/* The material uses alpha, but every vertex and texel of this meshlet is opaque. */
	bool is_opaque_region;
};

/* The offsets of a meshlet's arrays, in words. An absent array has no size. */
struct bc_meshlet_layout {
	uint32_t position[3], primitives, normals, face_normals, uv[2];
	uint32_t colors; /* 0xAARRGGBB, sRGB */
	uint32_t second_uv[2], tangents;
	uint32_t sources; /* for each vertex, the index of its position in the source mesh */
	uint32_t size;
};

static inline struct bc_meshlet_layout bc_meshlet_get_layout(const struct bc_meshlet *meshlet)
{
	uint32_t vertices = meshlet->vertex_count, primitives = meshlet->primitive_count;
	uint32_t uvs = meshlet->flags & BC_MESHLET_UVS ? vertices : 0;
	uint32_t second_uvs = meshlet->flags & BC_MESHLET_SECOND_UVS ? vertices : 0;
	struct bc_meshlet_layout layout = { .position = { 0, vertices, 2 * vertices } };
	layout.primitives = 3 * vertices;
	layout.normals = layout.primitives + primitives;
	layout.uv[0] = layout.normals + (meshlet->flags & BC_MESHLET_NORMALS ? vertices : 0);
	layout.uv[1] = layout.uv[0] + uvs;
	layout.colors = layout.uv[1] + uvs;
	layout.face_normals = layout.colors + (meshlet->flags & BC_MESHLET_COLORS ? vertices : 0);
	layout.second_uv[0] =
		layout.face_normals + (meshlet->topology == BC_TRIANGLES ? primitives : 0);
	layout.second_uv[1] = layout.second_uv[0] + second_uvs;
	layout.tangents = layout.second_uv[1] + second_uvs;
	layout.sources = layout.tangents + (meshlet->flags & BC_MESHLET_TANGENTS ? vertices : 0);
	layout.size = layout.sources + (meshlet->deformable ? vertices : 0);
	return layout;
}

/* The bounds of consecutive meshlets, which lie near each other, one in each column. All are
 * conservative and have BC_POSITION_BITS fractional bits. */
struct bc_meshlet_group {
	int32_t center[3][BC_GROUP_MESHLETS];    /* of the bounding box */
	int32_t half_size[3][BC_GROUP_MESHLETS]; /* of the bounding box */
	int32_t radius[BC_GROUP_MESHLETS];       /* from that center to the farthest vertex */
	/* Every face normal lies within an angle of the unit axis, and cone_sine is the sine of
	 * that angle. From 90 degrees, and for lines and points, the axis is 0 and the sine 1. */
	int32_t cone_axis[3][BC_GROUP_MESHLETS];
	int32_t cone_sine[BC_GROUP_MESHLETS];
};

#define BC_MAX_INFLUENCES 8
#define BC_INFLUENCE_WEIGHT_BITS 15
/* A normal's displacement is packed like a normal, at half the scale. */
#define BC_NORMAL_DELTA_ONE 255

/* The inputs for deforming one meshlet. From word offset of the geometry's deformation_data come
 * these arrays, each with a word for each vertex:
 *  - influence_count times, joint << 16 | weight;
 *  - for each of target_count morph targets, one word with its index, then the x, y and z of the
 *    position's displacement over the target's length, then the normal's displacement;
 *  - or, for dynamic arrays, four sources a, b, c, d of which (a - c) x (b - d) is the normal. */
struct bc_meshlet_deformation {
	uint32_t offset;
	uint16_t influence_count, target_count;
};

struct bc_geometry {
	struct bc_model_info info;
	int32_t half_size[3]; /* of the bounding box of the stored positions, around 0 */
	int32_t point_size;   /* the side of each point's square, for a cloud without gaps */

	uint32_t meshlet_count;
	struct bc_meshlet *meshlets;
	struct bc_meshlet_group *groups;
	uint32_t *data;
	size_t data_words;

	struct bc_meshlet_deformation *deformations; /* for each meshlet, or nullptr if rigid */
	uint32_t *deformation_data;

	uint32_t first_material, material_count; /* its range of the model's materials */
};

void bc_geometry_finish(struct bc_geometry *geometry);

static inline uint32_t bc_geometry_count_groups(const struct bc_geometry *geometry)
{
	return (geometry->meshlet_count + BC_GROUP_MESHLETS - 1) / BC_GROUP_MESHLETS;
}

#endif
