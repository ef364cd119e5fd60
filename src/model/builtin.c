#include "base/common.h"
#include "base/message.h"
#include "model/mesh.h"

#include <string.h>

/* Corner i has bits 0, 1 and 2 set where its x, y and z are positive. */
static const float cube_corners[8][3] = {
	{ -1, -1, -1 }, { 1, -1, -1 }, { -1, 1, -1 }, { 1, 1, -1 },
	{ -1, -1, 1 },  { 1, -1, 1 },  { -1, 1, 1 },  { 1, 1, 1 },
};
static const uint32_t cube_faces[6][4] = {
	{ 4, 5, 7, 6 }, { 1, 0, 2, 3 }, { 0, 4, 6, 2 },
	{ 5, 1, 3, 7 }, { 6, 7, 3, 2 }, { 0, 1, 5, 4 },
};
static const uint32_t face_colors[6] = {
	0xffbb2222, 0xff22bb22, 0xff2222bb, 0xff22bbbb, 0xffbb22bb, 0xffbbbb22,
};
static const uint32_t face_materials[6] = { 0, 1, 2, 3, 4, 5 };
static const uint32_t cube_corner_colors[8] = {
	0xff000000, 0xffff0000, 0xff00ff00, 0xffffff00,
	0xff0000ff, 0xffff00ff, 0xff00ffff, 0xffffffff,
};

static const float triangle_corners[3][3] = {
	{ 0, 1, 0 },
	{ -0.8660254f, -0.5f, 0 },
	{ 0.8660254f, -0.5f, 0 },
};
static const uint32_t triangle_colors[3] = { 0xffff0000, 0xff00ff00, 0xff0000ff };

static const struct builtin {
	const char *name;
	uint32_t face_size;
	struct {
		const void *data;
		size_t count;
	} streams[BC_STREAM_COUNT];
} builtins[] = {
	{ "cube",
	  4,
	  { [BC_POSITIONS] = { cube_corners, 8 },
	    [BC_POSITION_INDICES] = { cube_faces, 24 },
	    [BC_FACE_MATERIALS] = { face_materials, 6 } } },
	{ "rgb-cube",
	  4,
	  { [BC_POSITIONS] = { cube_corners, 8 },
	    [BC_POSITION_INDICES] = { cube_faces, 24 },
	    [BC_COLORS] = { cube_corner_colors, 8 } } },
	{ "triangle",
	  3,
	  { [BC_POSITIONS] = { triangle_corners, 3 }, [BC_COLORS] = { triangle_colors, 3 } } },
};

static int add_streams(struct bc_mesh *mesh, const struct builtin *builtin, struct bc_error *error)
{
	struct bc_submesh *submesh;
	int err = bc_mesh_add_submesh(mesh, &submesh, error);
	if (err)
		return err;
	submesh->face_size = builtin->face_size;
	for (enum bc_stream stream = 0; stream < BC_STREAM_COUNT && !err; stream++)
		if (builtin->streams[stream].count)
			err = bc_mesh_append_copy(mesh, submesh, stream,
						  builtin->streams[stream].data,
						  builtin->streams[stream].count, error);
	for (size_t i = 0; i < builtin->streams[BC_FACE_MATERIALS].count && !err; i++) {
		struct bc_material material = bc_material_make(face_colors[i], BC_NONE);
		err = bc_mesh_add_material(mesh, &material, nullptr, error);
	}
	return err ? err : bc_mesh_add_instance(mesh, submesh, nullptr, error);
}

int bc_mesh_add_builtin(struct bc_mesh *mesh, const char *name, struct bc_error *error)
{
	for (size_t i = 0; i < BC_COUNT(builtins); i++)
		if (strcmp(name, builtins[i].name) == 0)
			return add_streams(mesh, &builtins[i], error);
	return bc_fail(error, -ENOENT, "there is no such built-in model");
}
