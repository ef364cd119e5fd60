/* A C interface to libdraco, which has none of its own. */
#ifndef BC_IMPORT_ASSIMP_HELPER_DRACO_DECODER_H
#define BC_IMPORT_ASSIMP_HELPER_DRACO_DECODER_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

struct draco_geometry {
	void *decoded;
	uint32_t vertex_count, face_count; /* a point cloud has no faces */
};

/* Replaces *geometry, which starts as all zeros. Returns 0, -ENOMEM, or -EINVAL and a cause. */
int draco_decode(struct draco_geometry *geometry, const char *data, size_t size, char *cause,
		 size_t cause_capacity);
void draco_get_face(const struct draco_geometry *geometry, uint32_t face, uint32_t indices[3]);
/* Writes component_count floats for each vertex. False if there is no such attribute. */
bool draco_read_attribute(const struct draco_geometry *geometry, uint32_t unique_id,
			  uint32_t component_count, bool normalized, float *values);

#ifdef __cplusplus
}
#endif

#endif
