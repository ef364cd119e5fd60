/* EXT_meshopt_compression. */
#ifdef BC_HAVE_MESHOPT
#include "import/gltf/gltf.h"

#include <math.h>
#include <meshoptimizer.h>
#include <string.h>

/* The best compression ratio of the three codecs. */
#define MAX_EXPANSION 64

/* The library's own filters round differently in each instruction set, so two are replaced. */
static void store_snorm(void *element, size_t component_size, const int order[],
			const float *values, int count)
{
	for (int k = 0; k < count; k++) {
		float scaled =
			BC_CLAMP(values[k], -1, 1) * (component_size == 1 ? INT8_MAX : INT16_MAX);
		int16_t rounded = (int16_t)(scaled + (scaled < 0 ? -0.5f : 0.5f));
		memcpy((char *)element + (size_t)order[k] * component_size, &rounded,
		       component_size);
	}
}

static void decode_octahedral(void *element, size_t stride)
{
	float v[3];
	for (int k = 0; k < 3; k++)
		v[k] = stride == 4 ? ((int8_t *)element)[k] : ((int16_t *)element)[k];
	v[2] -= fabsf(v[0]) + fabsf(v[1]);
	for (int k = 0; k < 2 && v[2] < 0; k++)
		v[k] += v[k] >= 0 ? v[2] : -v[2];
	float length = sqrtf(v[0] * v[0] + v[1] * v[1] + v[2] * v[2]);
	for (int k = 0; k < 3 && length > 0; k++)
		v[k] /= length;
	store_snorm(element, stride / 4, (int[]){ 0, 1, 2 }, v, 3);
}

static void decode_quaternion(void *element, size_t stride)
{
	const int16_t *stored = element;
	float q[4], remainder = 1, scale = (float)M_SQRT1_2 / (float)(stored[3] | 3);
	int order[4];
	for (int k = 0; k < 4; k++)
		order[k] = (stored[3] + k + 1) & 3;
	for (int k = 0; k < 3; k++) {
		q[k] = stored[k] * scale;
		remainder -= q[k] * q[k];
	}
	q[3] = remainder > 0 ? sqrtf(remainder) : 0;
	store_snorm(element, stride / 4, order, q, 4);
}

static int apply_filter(struct bc_import *import, const char *filter, struct bc_bytes data,
			size_t stride)
{
	void (*decode_element)(void *element, size_t stride) = nullptr;
	if (strcmp(filter, "OCTAHEDRAL") == 0 && stride <= 8)
		decode_element = decode_octahedral;
	else if (strcmp(filter, "QUATERNION") == 0 && stride == 8)
		decode_element = decode_quaternion;
	else if (strcmp(filter, "EXPONENTIAL") == 0)
		meshopt_decodeFilterExp(data.data, data.size / stride, stride);
	else if (*filter && strcmp(filter, "NONE"))
		return bc_import_fail_invalid(import, "no meshopt filter %.40s has a stride of %zu",
					      filter, stride);
	for (size_t offset = 0; decode_element && offset < data.size; offset += stride)
		decode_element(data.data + offset, stride);
	return 0;
}

int bc_gltf_decode_meshopt(struct bc_gltf *gltf, const json_t *extension, struct bc_bytes encoded,
			   struct bc_bytes *decoded)
{
	struct bc_import *import = gltf->import;
	const char *mode = bc_gltf_get_string(gltf, extension, "mode");
	uint64_t count = bc_gltf_get_size(gltf, extension, "count", 0);
	uint64_t stride = bc_gltf_get_size(gltf, extension, "byteStride", 0);
	bool has_index_stride = stride == 2 || stride == 4;
	int (*decode)(void *, size_t, size_t, const unsigned char *, size_t);
	if (strcmp(mode, "ATTRIBUTES") == 0 && stride && stride % 4 == 0 && stride <= 256)
		decode = meshopt_decodeVertexBuffer;
	else if (strcmp(mode, "TRIANGLES") == 0 && has_index_stride && count % 3 == 0)
		decode = meshopt_decodeIndexBuffer;
	else if (strcmp(mode, "INDICES") == 0 && has_index_stride)
		decode = meshopt_decodeIndexSequence;
	else
		return bc_import_fail_invalid(
			import, "its meshopt mode, count and stride are inconsistent");
	if (count == 0 || count * stride > (uint64_t)encoded.size * MAX_EXPANSION)
		return bc_import_fail_invalid(
			import, "truncated: %zu bytes of meshopt data cannot hold %llu elements",
			encoded.size, (unsigned long long)count);
	BC_TRY(bc_import_allocate_bytes(import, count * stride, decoded));
	if (decode(decoded->data, (size_t)count, (size_t)stride, (unsigned char *)encoded.data,
		   encoded.size))
		return bc_import_fail_invalid(import,
					      "its meshopt data is damaged, or of a later version");
	if (decode != meshopt_decodeVertexBuffer)
		return 0;
	return apply_filter(import, bc_gltf_get_string(gltf, extension, "filter"), *decoded,
			    (size_t)stride);
}
#endif
