/* Decodes the body of a binary PLY into rows. */
#include "import/ply/ply.h"

#include "base/array.h"

#include <stdlib.h>
#include <string.h>

#define BLOCK_BYTES ((size_t)256 << 10)

static int refill_block(struct bc_ply *ply, size_t min_size)
{
	const struct bc_file *file = &ply->import->file;
	uint64_t offset = ply->next_block - (ply->block_size - ply->block_used);
	ply->block_used = 0;
	ply->block_size = (size_t)BC_MIN(file->size - offset, BLOCK_BYTES);
	ply->next_block = offset + ply->block_size;
	if (ply->block_size < min_size)
		return bc_ply_fail_truncated(ply);
	BC_TRY(bc_import_report_progress(ply->import, offset, file->size));
	return bc_file_read(file, offset, ply->block, ply->block_size, ply->import->error);
}

/* The block is padded, so that every number can be loaded as 8 bytes. */
BC_INLINE double decode_number(const struct bc_ply *ply, size_t offset, enum bc_ply_type type)
{
	union {
		uint64_t bits;
		float float32;
		double float64;
	} value;
	memcpy(&value, ply->block + offset, sizeof value);
	size_t unused_bits = 64 - 8 * bc_ply_get_type_size(type);
	uint64_t left_aligned =
		ply->header.big_endian ? __builtin_bswap64(value.bits) : value.bits << unused_bits;
	value.bits = left_aligned >> unused_bits;
	if (type >= BC_PLY_FLOAT32)
		return type == BC_PLY_FLOAT32 ? value.float32 : value.float64;
	return (double)(type % 2 ? (int64_t)value.bits : (int64_t)left_aligned >> unused_bits);
}

BC_INLINE int read_numbers(struct bc_ply *ply, enum bc_ply_type type, size_t count)
{
	double *values = bc_array_append(&ply->numbers, count, sizeof *values);
	if (!values)
		return bc_fail_memory(ply->import->error);
	for (size_t i = 0, size = bc_ply_get_type_size(type); i < count;
	     i++, ply->block_used += size) {
		if (ply->block_size - ply->block_used < size)
			BC_TRY(refill_block(ply, size));
		values[i] = decode_number(ply, ply->block_used, type);
	}
	return 0;
}

static int read_row(struct bc_ply *ply, struct bc_ply_row *row)
{
	const struct bc_ply_property *property = bc_ply_get_properties(ply);
	ply->numbers.count = 0;
	for (size_t i = ply->element->properties; i; i--, property++) {
		BC_TRY(read_numbers(ply, property->is_list ? property->count_type : property->type,
				    1));
		if (!property->is_list)
			continue;
		double length = ((double *)ply->numbers.data)[ply->numbers.count - 1];
		if (!bc_ply_is_index(length, BC_MAX_ELEMENTS))
			return bc_import_fail_invalid(ply->import,
						      "%.15g is not a valid list length", length);
		uint64_t remaining = ply->import->file.size - ply->next_block + ply->block_size -
				     ply->block_used;
		if ((uint32_t)length * bc_ply_get_type_size(property->type) > remaining)
			return bc_ply_fail_truncated(ply);
		BC_TRY(read_numbers(ply, property->type, (uint32_t)length));
	}
	bc_ply_decode_row(ply, ply->numbers.data, ply->numbers.count, row);
	return bc_ply_add_row(ply, row);
}

/* The next two functions are fast paths for the common rows within the block. They leave any other
 * row, and the element's last, to read_row(). */
static int read_scalar_rows(struct bc_ply *ply, struct bc_ply_row *row)
{
	const struct bc_ply_property *properties = bc_ply_get_properties(ply);
	struct {
		size_t offset;
		struct bc_ply_property property;
	} used[BC_PLY_UNUSED];
	size_t count = 0, size = 0;
	for (size_t i = 0; i < ply->element->properties;
	     size += bc_ply_get_type_size(properties[i++].type)) {
		if (properties[i].is_list)
			return 0;
		if (properties[i].semantic != BC_PLY_UNUSED) {
			used[count].offset = size;
			used[count++].property = properties[i];
		}
	}
	while (ply->row + 1 < ply->element->count && ply->block_size - ply->block_used >= size) {
		for (size_t i = 0; i < count; i++)
			row->values[used[i].property.semantic] = decode_number(
				ply, ply->block_used + used[i].offset, used[i].property.type);
		ply->block_used += size;
		BC_TRY(bc_ply_add_row(ply, row));
	}
	return 0;
}

static int read_plain_triangles(struct bc_ply *ply)
{
	const struct bc_ply_property *list = bc_ply_get_properties(ply);
	uint32_t vertex_indices[3], vertices = (uint32_t)ply->vertices->count;
	size_t max_count = (size_t)BC_MIN((ply->block_size - ply->block_used) /
						  (1 + sizeof vertex_indices),
					  ply->element->count - ply->row - 1),
	       count = 0;
	if (ply->element->properties > 1 || list->count_type > BC_PLY_UINT8 ||
	    (list->type != BC_PLY_INT32 && list->type != BC_PLY_UINT32) || ply->uv_source ||
	    max_count == 0)
		return 0;
	struct bc_array *staged = &ply->staged[BC_POSITION_INDICES];
	uint32_t *out = bc_array_append(staged, 3 * max_count, sizeof *out);
	if (!out)
		return bc_fail_memory(ply->import->error);
	for (const char *cursor = ply->block + ply->block_used; count < max_count && *cursor == 3;
	     count++, cursor += 1 + sizeof vertex_indices) {
		memcpy(vertex_indices, cursor + 1, sizeof vertex_indices);
		for (int k = 0; k < 3 && ply->header.big_endian; k++)
			vertex_indices[k] = __builtin_bswap32(vertex_indices[k]);
		if (vertex_indices[0] >= vertices || vertex_indices[1] >= vertices ||
		    vertex_indices[2] >= vertices)
			break;
		memcpy(out + 3 * count, vertex_indices, sizeof vertex_indices);
	}
	staged->count -= 3 * (max_count - count);
	ply->block_used += count * (1 + sizeof vertex_indices);
	ply->row += count;
	ply->face_count += count;
	ply->primitive_count += count;
	return staged->count > BC_PLY_FLUSH_ROWS ? bc_ply_flush(ply) : 0;
}

/* Growing the streams incrementally would copy them on a single thread. */
static bool reserve_streams(struct bc_ply *ply)
{
	struct bc_array *streams = ply->builder.submesh->streams;
	uint64_t vertex_indices = ply->faces ? BC_MIN(3 * ply->faces->count,
						      ply->import->file.size / sizeof(uint32_t))
					     : 0;
	return bc_array_reserve(&streams[BC_POSITIONS], (size_t)ply->vertices->count,
				sizeof(float[3])) &&
	       (!vertex_indices || bc_array_reserve(&streams[BC_POSITION_INDICES],
						    (size_t)BC_MIN(vertex_indices, BC_MAX_ELEMENTS),
						    sizeof(uint32_t)));
}

int bc_ply_read_binary(struct bc_ply *ply)
{
	struct bc_ply_row row = {};
	ply->next_block = ply->header.size;
	ply->block = calloc(1, BLOCK_BYTES + sizeof(uint64_t));
	if (!ply->block || !reserve_streams(ply))
		return bc_fail_memory(ply->import->error);
	while (ply->element < ply->end) {
		bool faces = ply->element == ply->faces && ply->faces->kind == BC_PLY_FACES;
		int err = faces ? read_plain_triangles(ply) : read_scalar_rows(ply, &row);
		if (err == 0)
			err = read_row(ply, &row);
		if (err)
			return err == -ECANCELED ? err : bc_ply_add_row_context(ply, err);
	}
	return 0;
}
