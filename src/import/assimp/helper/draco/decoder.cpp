#include "import/assimp/helper/draco/decoder.h"

#include <cerrno>
#include <cstdio>
#include <draco/compression/decode.h>

static draco::PointCloud *get_points(const draco_geometry *geometry)
{
	return static_cast<draco::PointCloud *>(geometry->decoded);
}

int draco_decode(draco_geometry *geometry, const char *data, size_t size, char *cause,
		 size_t cause_capacity)
try {
	delete get_points(geometry);
	*geometry = {};
	draco::DecoderBuffer buffer;
	buffer.Init(data, size);
	auto result = draco::Decoder().DecodePointCloudFromBuffer(&buffer); /* or a mesh */
	if (!result.ok()) {
		std::snprintf(cause, cause_capacity, "%s", result.status().error_msg());
		return -EINVAL;
	}
	draco::PointCloud *points = std::move(result).value().release();
	const auto *mesh = dynamic_cast<const draco::Mesh *>(points);
	*geometry = { points, points->num_points(), mesh ? mesh->num_faces() : 0 };
	return 0;
} catch (const std::bad_alloc &) {
	return -ENOMEM;
}

void draco_get_face(const draco_geometry *geometry, uint32_t face, uint32_t indices[3])
{
	const auto *mesh = static_cast<const draco::Mesh *>(get_points(geometry));
	for (const draco::PointIndex vertex : mesh->face(draco::FaceIndex(face)))
		*indices++ = vertex.value();
}

bool draco_read_attribute(const draco_geometry *geometry, uint32_t unique_id,
			  uint32_t component_count, bool normalized, float *values)
{
	draco::PointCloud *points = get_points(geometry);
	int32_t index = points->GetAttributeIdByUniqueId(unique_id);
	if (index < 0)
		return false;
	draco::PointAttribute *attribute = points->attribute(index);
	attribute->set_normalized(normalized);
	for (uint32_t i = 0; i < geometry->vertex_count; i++, values += component_count)
		if (!attribute->ConvertValue(attribute->mapped_index(draco::PointIndex(i)),
					     static_cast<int8_t>(component_count), values))
			return false;
	return true;
}
