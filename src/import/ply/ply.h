/* Internal interface of the PLY and OFF reader. */
#ifndef BC_IMPORT_PLY_PLY_H
#define BC_IMPORT_PLY_PLY_H

#include "import/submesh_builder.h"

#define BC_PLY_FLUSH_ROWS 4096

enum bc_ply_type {
	BC_PLY_INT8,
	BC_PLY_UINT8,
	BC_PLY_INT16,
	BC_PLY_UINT16,
	BC_PLY_INT32,
	BC_PLY_UINT32,
	BC_PLY_INT64,
	BC_PLY_UINT64,
	BC_PLY_FLOAT32,
	BC_PLY_FLOAT64,
};

static inline size_t bc_ply_get_type_size(enum bc_ply_type type)
{
	return type == BC_PLY_FLOAT32 ? 4 : type == BC_PLY_FLOAT64 ? 8 : (size_t)1 << type / 2;
}

/* The components of a vector are consecutive. */
enum bc_ply_semantic {
	BC_PLY_X,
	BC_PLY_NX = BC_PLY_X + 3,
	BC_PLY_RED = BC_PLY_NX + 3,
	BC_PLY_U = BC_PLY_RED + 3,
	BC_PLY_EDGE_VERTEX = BC_PLY_U + 2,
	BC_PLY_TEXTURE = BC_PLY_EDGE_VERTEX + 2,
	BC_PLY_OPACITY, /* of a Gaussian splat, as a logit */
	BC_PLY_UNUSED,
	BC_PLY_VERTEX_INDICES, /* this and the next are lists */
	BC_PLY_FACE_UVS,
};

struct bc_ply_property {
	enum bc_ply_type type, count_type;
	bool is_list;
	enum bc_ply_semantic semantic;
};

struct bc_ply_element {
	enum {
		BC_PLY_VERTICES,
		BC_PLY_FACES,
		BC_PLY_STRIPS,
		BC_PLY_EDGES,
		BC_PLY_OTHER
	} kind;
	char name[32];
	uint64_t count;
	size_t first, properties; /* a range of the header's properties */
	uint32_t semantics;       /* a bit for each enum bc_ply_semantic */
	bool has_sh_colors;       /* spherical harmonic coefficients, as Gaussian splats have */
	float min_full_scale;     /* see bc_submesh_builder_add_colors() */
};

struct bc_ply_header {
	bool ascii, big_endian;
	bool is_off; /* a face's color is optional */
	uint64_t size;
	struct bc_array elements, properties;
	struct bc_array images; /* uint32_t, one for each TextureFile comment */
};

/* Also checks the declared counts against the limits and the file's size. */
int bc_ply_read_header(struct bc_import *import, struct bc_ply_header *header);
void bc_ply_finish_header(struct bc_ply_header *header);

struct bc_ply_row {
	double values[BC_PLY_UNUSED + 1];
	struct {
		const double *values;
		size_t count;
	} lists[2]; /* vertex indices and texture coordinates */
};

struct bc_ply {
	struct bc_import *import;
	struct bc_ply_header header;
	struct bc_submesh_builder builder;
	/* The element that supplies each kind of data, or nullptr. */
	const struct bc_ply_element *vertices, *faces, *uv_source;
	bool has_vertex_colors, has_face_colors;
	struct bc_array face_colors;                /* float[3] for each face row */
	const struct bc_ply_element *element, *end; /* the current element, and one past the last */
	uint64_t row;                               /* within the current element */
	size_t face_count;
	uint64_t primitive_count;
	struct bc_array staged[BC_STREAM_COUNT]; /* positions are double[3], and colors float[3] */
	struct bc_array numbers;                 /* of a binary row, or of a row that spans lines */
	char *block;                             /* of the binary body */
	size_t block_used, block_size;
	uint64_t next_block;
};

static inline bool bc_ply_is_index(double value, uint64_t count)
{
	return value >= 0 && value < (double)(uint32_t)count && value == (uint32_t)value;
}

static inline const struct bc_ply_property *bc_ply_get_properties(const struct bc_ply *ply)
{
	return (const struct bc_ply_property *)ply->header.properties.data + ply->element->first;
}

static inline int bc_ply_fail_truncated(struct bc_ply *ply)
{
	return bc_import_fail_invalid(ply->import, "truncated: the file ends here");
}

/* Assigns the next row's numbers to their semantics. Returns the row's length, which exceeds count
 * if numbers are missing, or SIZE_MAX if a list length is invalid. */
size_t bc_ply_decode_row(const struct bc_ply *ply, const double *numbers, size_t count,
			 struct bc_ply_row *row);
int bc_ply_add_row(struct bc_ply *ply, struct bc_ply_row *row);
/* Moves the staged arrays into the submesh. */
int bc_ply_flush(struct bc_ply *ply);
/* Prefixes the import's error with the element and row, and returns err. */
int bc_ply_add_row_context(struct bc_ply *ply, int err);

int bc_ply_read_ascii(struct bc_ply *ply);
int bc_ply_read_binary(struct bc_ply *ply);

#endif
