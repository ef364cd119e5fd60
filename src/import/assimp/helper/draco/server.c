/* Answers each query of a Draco request with an array. */
#include "import/assimp/helper/draco/decoder.h"
#include "import/assimp/helper/helper.h"

#include <stdio.h>
#include <stdlib.h>

static void read_request_bytes(void *out, size_t size)
{
	if (fread(out, 1, size, stdin) != size)
		exit_with_failure("the request to " BC_HELPER_NAME " is truncated");
}

static void decode_primitive(struct draco_geometry *geometry, size_t size)
{
	char *data = allocate_zeroed(size, 1), cause[200];
	read_request_bytes(data, size);
	int err = draco_decode(geometry, data, size, cause, sizeof cause);
	free(data);
	if (err == -ENOMEM)
		exit_out_of_memory();
	if (err)
		exit_with_failure("damaged Draco data: %s", cause);
	if (geometry->vertex_count > BC_MAX_ELEMENTS || geometry->face_count > BC_MAX_PRIMITIVES)
		exit_with_failure("its Draco data exceeds the limit of %d triangles",
				  BC_MAX_PRIMITIVES);
}

static void write_indices(const struct draco_geometry *geometry)
{
	uint32_t indices[3];
	begin_record(BC_RECORD_DRACO_ARRAY, (uint64_t)geometry->face_count * sizeof indices);
	for (uint32_t face = 0; face < geometry->face_count; face++) {
		draco_get_face(geometry, face, indices);
		write_bytes(indices, sizeof indices);
	}
}

static void write_attribute(const struct draco_geometry *geometry,
			    const struct bc_draco_query_record *query)
{
	size_t element_size = query->component_count * sizeof(float);
	float *values = allocate_zeroed(geometry->vertex_count, element_size);
	if (!draco_read_attribute(geometry, query->attribute_id, query->component_count,
				  query->normalized, values))
		exit_with_failure("its Draco data has no attribute with id %u",
				  query->attribute_id);
	write_record(BC_RECORD_DRACO_ARRAY, values, geometry->vertex_count * element_size);
	free(values);
}

void serve_draco_request(void)
{
	struct draco_geometry geometry = {};
	struct bc_record_header header;
	struct bc_draco_query_record query;
	while (fread(&header, sizeof header, 1, stdin) == 1) {
		if (header.type == BC_RECORD_DRACO_DATA) {
			decode_primitive(&geometry, header.size);
			continue;
		}
		read_request_bytes(&query, sizeof query);
		if (query.attribute_id == BC_NONE)
			write_indices(&geometry);
		else
			write_attribute(&geometry, &query);
	}
	write_record(BC_RECORD_END, &(uint8_t){ 0 }, 1);
}
