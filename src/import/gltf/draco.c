/* KHR_draco_mesh_compression. The helper process decodes, and its arrays become new accessors. */
#include "import/gltf/gltf.h"

#include "import/assimp/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* A primitive that also has uncompressed data is read from that. */
static bool needs_decoding(struct bc_gltf *gltf, const json_t *primitive)
{
	if (!bc_gltf_get_extension(gltf, primitive, BC_GLTF_DRACO))
		return false;
	const json_t *attributes = bc_gltf_get_object(gltf, primitive, "attributes");
	uint64_t index = bc_gltf_get_size(gltf, attributes, "POSITION", UINT64_MAX);
	return index < gltf->counts[BC_GLTF_ACCESSOR] &&
	       !bc_gltf_get_member(gltf->objects[BC_GLTF_ACCESSOR][index].json, "bufferView");
}

/* An array that has been requested. */
struct query {
	const struct bc_gltf_object *mesh;
	json_t *accessor_index; /* in the primitive; redirected to the new accessor */
	uint32_t component_count;
};

struct request {
	struct bc_gltf *gltf;
	int fd; /* a memfd, or -1 before the first primitive */
	uint64_t size;
	struct bc_array queries; /* struct query */
};

#ifdef BC_HAVE_DRACO
static int write_bytes(struct request *request, const void *bytes, size_t size)
{
	if (request->fd < 0)
		request->fd = memfd_create(BC_HELPER_NAME, MFD_CLOEXEC);
	for (size_t offset = 0; offset < size;) {
		ssize_t written = request->fd < 0
					  ? -1
					  : pwrite(request->fd, (const char *)bytes + offset,
						   size - offset, (off_t)request->size);
		if (written < 0)
			return bc_fail(request->gltf->import->error, -EIO,
				       "cannot write the Draco request: %m");
		offset += (size_t)written;
		request->size += (size_t)written;
	}
	return 0;
}

static int write_record(struct request *request, enum bc_record_type type, const void *bytes,
			size_t size)
{
	struct bc_record_header header = { type, (uint32_t)size };
	BC_TRY(write_bytes(request, &header, sizeof header));
	return write_bytes(request, bytes, size);
}

static int add_query(struct request *request, const struct bc_gltf_object *mesh,
		     json_t *accessor_index, struct bc_draco_query_record record)
{
	if (!BC_ARRAY_PUSH(&request->queries, struct query,
			   { mesh, accessor_index, record.component_count }))
		return bc_fail_memory(request->gltf->import->error);
	return write_record(request, BC_RECORD_DRACO_QUERY, &record, sizeof record);
}

static int add_attribute_query(struct request *request, const struct bc_gltf_object *mesh,
			       const char *name, json_t *accessor_index, uint64_t id)
{
	struct bc_gltf *gltf = request->gltf;
	struct bc_gltf_object *accessor;
	BC_TRY(bc_gltf_find_object(gltf, BC_GLTF_ACCESSOR, accessor_index, &accessor));
	size_t component_count =
		bc_gltf_count_components(bc_gltf_get_string(gltf, accessor->json, "type"));
	if (component_count < 2 || component_count > 4 || id >= BC_NONE)
		return bc_import_fail_invalid(
			gltf->import, "the Draco attribute %.40s has an invalid type or id", name);
	bool normalized = bc_gltf_get_bool(gltf, accessor->json, "normalized", false) ||
			  strcmp(name, "COLOR_0") == 0;
	return add_query(request, mesh, accessor_index,
			 (struct bc_draco_query_record){ (uint32_t)id, (uint16_t)component_count,
							 normalized });
}

static int add_data(struct request *request, const json_t *extension)
{
	struct bc_gltf *gltf = request->gltf;
	struct bc_gltf_view view;
	struct bc_bytes data;
	BC_TRY(bc_gltf_get_view(gltf, json_object_get(extension, "bufferView"), &view));
	if (view.size > INT32_MAX)
		return bc_import_fail_limit(gltf->import,
					    "its Draco data exceeds the limit of 2 GiB");
	BC_TRY(bc_gltf_copy_view(gltf, &view, &data));
	int err = write_record(request, BC_RECORD_DRACO_DATA, data.data, data.size);
	bc_bytes_finish(&data);
	return err;
}

static int add_primitive(struct request *request, const struct bc_gltf_object *mesh,
			 const json_t *primitive)
{
	struct bc_gltf *gltf = request->gltf;
	const json_t *extension = bc_gltf_get_extension(gltf, primitive, BC_GLTF_DRACO), *id;
	const json_t *attributes = bc_gltf_get_object(gltf, primitive, "attributes");
	json_t *indices = json_object_get(primitive, "indices");
	const char *name;
	BC_TRY(add_data(request, extension));
	json_object_foreach (bc_gltf_get_object(gltf, extension, "attributes"), name, id) {
		json_t *accessor_index = bc_gltf_get_member(attributes, name);
		if (accessor_index && name[0] != '_') /* application-specific */
			BC_TRY(add_attribute_query(request, mesh, name, accessor_index,
						   bc_gltf_to_size(id)));
	}
	if (bc_gltf_get_size(gltf, primitive, "mode", BC_GLTF_TRIANGLES) == BC_GLTF_POINTS)
		return 0;
	if (!json_is_real(indices))
		return bc_import_fail_invalid(gltf->import, "a Draco primitive has no indices");
	/* Draco decodes strips as lists. */
	json_real_set(json_object_get(primitive, "mode"), BC_GLTF_TRIANGLES);
	return add_query(request, mesh, indices,
			 (struct bc_draco_query_record){ BC_NONE, 1, false });
}

/* Each array gets a new accessor, since primitives may share one that has no data of its own. */
static int read_array(struct bc_gltf *gltf, struct bc_reply *reply, const struct query *query)
{
	int type = bc_reply_next_record(reply);
	BC_TRY(type);
	if (type != BC_RECORD_DRACO_ARRAY)
		return bc_reply_fail_malformed(reply);
	size_t index = gltf->counts[BC_GLTF_ACCESSOR]++;
	struct bc_gltf_object *accessor = &gltf->objects[BC_GLTF_ACCESSOR][index];
	*accessor =
		(struct bc_gltf_object){ .index = (size_t)json_real_value(query->accessor_index),
					 .type = BC_GLTF_ACCESSOR,
					 .count = query->component_count,
					 .is_loaded = true };
	json_real_set(query->accessor_index, (double)index);
	return bc_reply_read_rest(reply, &accessor->bytes);
}

static int read_reply(struct bc_reply *reply, void *context)
{
	const struct request *request = context;
	struct bc_gltf *gltf = request->gltf;
	const struct query *queries = request->queries.data;
	struct bc_gltf_object *accessors = reallocarray(
		gltf->objects[BC_GLTF_ACCESSOR],
		gltf->counts[BC_GLTF_ACCESSOR] + request->queries.count, sizeof *accessors);
	if (!accessors)
		return bc_fail_memory(gltf->import->error);
	gltf->objects[BC_GLTF_ACCESSOR] = accessors;
	for (size_t i = 0; i < request->queries.count; i++)
		BC_TRY(bc_gltf_add_context(gltf, queries[i].mesh,
					   read_array(gltf, reply, &queries[i])));
	return 0;
}

static int send_request(struct request *request)
{
	struct bc_helper_job job = { "Draco",       BC_HELPER_DRACO, request->fd,
				     request->size, read_reply,      request };
	return request->fd < 0 ? 0 : bc_run_helper(request->gltf->import, &job);
}
#else
static int add_primitive(struct request *request, const struct bc_gltf_object *, const json_t *)
{
	return bc_fail(request->gltf->import->error, -ENOTSUP,
		       BC_FEATURE_DISABLED("Draco", "libdraco-dev"));
}

static int send_request(struct request *)
{
	return 0;
}
#endif

static int add_mesh(struct request *request, const struct bc_gltf_object *mesh)
{
	const json_t *primitives = bc_gltf_get_objects(request->gltf, mesh->json, "primitives");
	const json_t *primitive;
	size_t i;
	json_array_foreach (primitives, i, primitive)
		if (needs_decoding(request->gltf, primitive))
			BC_TRY(add_primitive(request, mesh, primitive));
	return 0;
}

int bc_gltf_decode_draco(struct bc_gltf *gltf)
{
	struct request request = { .gltf = gltf, .fd = -1 };
	int err = 0;
	for (size_t i = 0; i < gltf->counts[BC_GLTF_MESH] && err == 0; i++) {
		const struct bc_gltf_object *mesh = &gltf->objects[BC_GLTF_MESH][i];
		err = bc_gltf_add_context(gltf, mesh, add_mesh(&request, mesh));
	}
	if (err == 0)
		err = send_request(&request);
	if (request.fd >= 0)
		close(request.fd);
	bc_array_finish(&request.queries);
	return err;
}
