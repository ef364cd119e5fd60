/* Typed arrays within buffer views, dense or sparse, read as floats or as indices. */
#include "import/gltf/gltf.h"

#include <stdlib.h>
#include <string.h>

#define MAX_STRIDE 4096
#define CONVERTED_BATCH_SIZE 32768
#define DIRECT_BATCH_SIZE ((size_t)8 << 20)
#define MAX_READ_COMPONENTS 2000000000u

/* Returns 0 for an unknown type. */
static size_t get_component_size(uint64_t type)
{
	static const uint8_t sizes[] = { 1, 1, 2, 2, 0, 4, 4 };
	return type >= BC_GLTF_BYTE && type <= BC_GLTF_FLOAT ? sizes[type - BC_GLTF_BYTE] : 0;
}

size_t bc_gltf_count_components(const char *type)
{
	if (strncmp(type, "VEC", 3) == 0 && type[3] >= '2' && type[3] <= '4' && !type[4])
		return (size_t)(type[3] - '0');
	return strcmp(type, "SCALAR") == 0 ? 1 : strcmp(type, "MAT4") == 0 ? 16 : 0;
}

int bc_gltf_charge_work(struct bc_gltf *gltf, uint64_t component_count)
{
	gltf->read_component_count += component_count;
	if (gltf->read_component_count > MAX_READ_COMPONENTS)
		return bc_import_fail_limit(gltf->import,
					    "the scene exceeds the limit of %u accessor components",
					    MAX_READ_COMPONENTS);
	return bc_import_check_canceled(gltf->import);
}

/* Narrows the accessor's view to its elements. json has the bufferView and byteOffset. */
static int locate_elements(struct bc_gltf *gltf, const json_t *json, uint64_t count,
			   struct bc_gltf_accessor *accessor)
{
	struct bc_gltf_view *view = &accessor->view;
	uint64_t element_size =
		accessor->component_count * get_component_size(accessor->component_type);
	uint64_t offset = bc_gltf_get_size(gltf, json, "byteOffset", 0);
	BC_TRY(bc_gltf_get_view(gltf, json_object_get(json, "bufferView"), view));
	if (view->stride == 0)
		view->stride = element_size;
	if (view->stride < BC_MAX(element_size, 1) || view->stride > MAX_STRIDE)
		return bc_import_fail_invalid(
			gltf->import, "a stride of %llu is invalid for elements of %llu bytes",
			(unsigned long long)view->stride, (unsigned long long)element_size);
	if (count && offset + (count - 1) * view->stride + element_size > view->size)
		return bc_import_fail_invalid(
			gltf->import,
			"truncated: its %llu elements extend past the end of the buffer view",
			(unsigned long long)count);
	view->offset += offset;
	return 0;
}

static int parse_accessor(struct bc_gltf *gltf, size_t min_components, size_t max_components,
			  struct bc_gltf_accessor *accessor)
{
	const json_t *json = accessor->object->json;
	const char *type = bc_gltf_get_string(gltf, json, "type");
	uint64_t count = bc_gltf_get_size(gltf, json, "count", 0);
	accessor->component_count = bc_gltf_count_components(type);
	accessor->component_type = bc_gltf_get_size(gltf, json, "componentType", 0);
	accessor->normalized = bc_gltf_get_bool(gltf, json, "normalized", false);
	if (accessor->component_count < min_components ||
	    accessor->component_count > max_components)
		return bc_import_fail_invalid(gltf->import,
					      "type \"%.20s\" is invalid for this use", type);
	if (!get_component_size(accessor->component_type))
		return bc_import_fail_invalid(gltf->import, "its component type is unknown");
	if (count > BC_MAX_ELEMENTS)
		return bc_import_fail_limit(
			gltf->import, "a count of %.15g exceeds the limit of %d",
			json_number_value(json_object_get(json, "count")), BC_MAX_ELEMENTS);
	accessor->count = (size_t)count;
	if (bc_gltf_get_member(json, "bufferView")) {
		BC_TRY(locate_elements(gltf, json, count, accessor));
		gltf->max_accessor_count = BC_MAX(gltf->max_accessor_count, count);
	} else if (count > BC_MAX(gltf->max_accessor_count, gltf->import->file.size)) {
		return bc_import_fail_invalid(gltf->import, "it has no data for its %zu elements",
					      accessor->count);
	}
	return 0;
}

static int describe_draco_accessor(struct bc_gltf *gltf, size_t min_components,
				   size_t max_components, struct bc_gltf_accessor *accessor)
{
	struct bc_gltf_object *object = accessor->object;
	size_t element_size = object->count * sizeof(float);
	if (object->count < min_components || object->count > max_components)
		return bc_import_fail_invalid(gltf->import, "its type is invalid for this use");
	accessor->component_count = object->count;
	accessor->count = object->bytes.size / element_size;
	accessor->component_type = object->count == 1 ? BC_GLTF_UNSIGNED_INT : BC_GLTF_FLOAT;
	accessor->view =
		(struct bc_gltf_view){ object, .size = object->bytes.size, .stride = element_size };
	gltf->max_accessor_count = BC_MAX(gltf->max_accessor_count, accessor->count);
	return 0;
}

int bc_gltf_get_accessor(struct bc_gltf *gltf, const json_t *index, size_t min_components,
			 size_t max_components, struct bc_gltf_accessor *accessor)
{
	*accessor = (struct bc_gltf_accessor){};
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_ACCESSOR, index, &accessor->object));
	if (accessor->object->is_loaded)
		return bc_gltf_add_context(
			gltf, accessor->object,
			describe_draco_accessor(gltf, min_components, max_components, accessor));
	return bc_gltf_add_context(gltf, accessor->object,
				   parse_accessor(gltf, min_components, max_components, accessor));
}

/* A component as it is read: a float or an index. */
union component {
	float real;
	uint32_t index;
};

#define CONVERT(type, field, expression)                                                           \
	for (size_t i = 0; i < count; i++, in += accessor->view.stride) {                          \
		for (size_t k = 0; k < accessor->component_count; k++) {                           \
			type value;                                                                \
			memcpy(&value, in + k * sizeof value, sizeof value);                       \
			(out++)->field = (expression);                                             \
		}                                                                                  \
	}
#define CONVERT_INTEGERS(type, max)                                                                \
	CONVERT(type, real,                                                                        \
		accessor->normalized ? BC_MAX((float)value / (float)(max), -1) : (float)value)

static void convert_elements(const struct bc_gltf_accessor *accessor, bool as_indices,
			     const char *in, size_t count, union component *out)
{
	if (accessor->component_type == (as_indices ? BC_GLTF_UNSIGNED_INT : BC_GLTF_FLOAT))
		CONVERT(uint32_t, index, value)
	else if (as_indices && accessor->component_type == BC_GLTF_UNSIGNED_SHORT)
		CONVERT(uint16_t, index, value)
	else if (as_indices)
		CONVERT(uint8_t, index, value)
	else if (accessor->component_type == BC_GLTF_BYTE)
		CONVERT_INTEGERS(int8_t, INT8_MAX)
	else if (accessor->component_type == BC_GLTF_UNSIGNED_BYTE)
		CONVERT_INTEGERS(uint8_t, UINT8_MAX)
	else if (accessor->component_type == BC_GLTF_SHORT)
		CONVERT_INTEGERS(int16_t, INT16_MAX)
	else if (accessor->component_type == BC_GLTF_UNSIGNED_SHORT)
		CONVERT_INTEGERS(uint16_t, UINT16_MAX)
	else
		CONVERT_INTEGERS(uint32_t, UINT32_MAX)
}

static int read_dense(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
		      bool as_indices, union component *out)
{
	char batch[CONVERTED_BATCH_SIZE];
	uint64_t type = accessor->component_type;
	if (as_indices && type != BC_GLTF_UNSIGNED_BYTE && type != BC_GLTF_UNSIGNED_SHORT &&
	    type != BC_GLTF_UNSIGNED_INT)
		return bc_import_fail_invalid(gltf->import, "indices must be unsigned integers");
	if (!accessor->view.source) {
		memset(out, 0, accessor->count * accessor->component_count * sizeof *out);
		return bc_gltf_charge_work(gltf, accessor->count * accessor->component_count);
	}
	size_t stride = (size_t)accessor->view.stride,
	       element_size = accessor->component_count * get_component_size(type);
	bool is_direct = type == (as_indices ? BC_GLTF_UNSIGNED_INT : BC_GLTF_FLOAT) &&
			 stride == element_size;
	size_t batch_count = (is_direct ? DIRECT_BATCH_SIZE : sizeof batch) / stride;
	for (size_t first = 0; first < accessor->count; first += batch_count) {
		size_t count = BC_MIN(accessor->count - first, batch_count);
		union component *next = out + first * accessor->component_count;
		BC_TRY(bc_gltf_charge_work(gltf,
					   count * BC_MAX(accessor->component_count, stride / 16)));
		BC_TRY(bc_gltf_read_view(gltf, &accessor->view, (uint64_t)first * stride,
					 is_direct ? (void *)next : batch,
					 (count - 1) * stride + element_size));
		if (!is_direct)
			convert_elements(accessor, as_indices, batch, count, next);
	}
	return 0;
}

static int apply_sparse_values(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			       const union component *indices, size_t count, union component *out)
{
	const union component *values = indices + count;
	for (size_t i = 0; i < count; i++, values += accessor->component_count) {
		if (indices[i].index >= accessor->count)
			return bc_import_fail_invalid(
				gltf->import, "sparse index %u is out of range", indices[i].index);
		memcpy(out + indices[i].index * accessor->component_count, values,
		       accessor->component_count * sizeof *out);
	}
	return 0;
}

static int read_sparse(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
		       bool as_indices, union component *out)
{
	const json_t *sparse = bc_gltf_get_object(gltf, accessor->object->json, "sparse");
	const json_t *indices_json = bc_gltf_get_object(gltf, sparse, "indices");
	uint64_t count = bc_gltf_get_size(gltf, sparse, "count", 0);
	if (count == 0)
		return 0;
	struct bc_gltf_accessor values = *accessor;
	struct bc_gltf_accessor indices = { .component_count = 1,
					    .component_type = bc_gltf_get_size(
						    gltf, indices_json, "componentType", 0) };
	if (count > accessor->count || !get_component_size(indices.component_type))
		return bc_import_fail_invalid(gltf->import,
					      "its sparse count or index type is invalid");
	values.count = indices.count = (size_t)count;
	BC_TRY(locate_elements(gltf, indices_json, count, &indices));
	BC_TRY(locate_elements(gltf, json_object_get(sparse, "values"), count, &values));
	union component *components;
	BC_TRY(bc_gltf_allocate(gltf, values.count,
				(1 + values.component_count) * sizeof *components, &components));
	int err = read_dense(gltf, &indices, true, components);
	if (err == 0)
		err = read_dense(gltf, &values, as_indices, components + count);
	if (err == 0)
		err = apply_sparse_values(gltf, accessor, components, values.count, out);
	free(components);
	return err;
}

static int read_components(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			   bool as_indices, void *out)
{
	int err = read_dense(gltf, accessor, as_indices, out);
	return bc_gltf_add_context(gltf, accessor->object,
				   err ? err : read_sparse(gltf, accessor, as_indices, out));
}

int bc_gltf_read_floats(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor, float *out)
{
	return read_components(gltf, accessor, false, out);
}

int bc_gltf_read_indices(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			 uint32_t *out)
{
	return read_components(gltf, accessor, true, out);
}

int bc_gltf_get_cached_floats(struct bc_gltf *gltf, const struct bc_gltf_accessor *accessor,
			      const float **values)
{
	struct bc_bytes *cache = &accessor->object->bytes;
	if (!cache->data) {
		BC_TRY(bc_import_allocate_bytes(gltf->import,
						(uint64_t)accessor->count *
							accessor->component_count * sizeof(float),
						cache));
		BC_TRY(read_components(gltf, accessor, false, cache->data));
	}
	*values = (const void *)cache->data;
	return 0;
}
