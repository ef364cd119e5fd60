#include "model/toolpath/props.h"

#include "model/mesh.h"

#include <math.h>

#define GRID_SPACING 10.0
#define BED_MARGIN 3.0
/* One grid cell is a repeating texture, so that mipmapping keeps the lines from aliasing. */
#define CELL_TEXELS 128
#define BED_COLOR 0xff24272cU
#define GRID_COLOR 0xff5a606aU
#define NOZZLE_COLOR 0xffff4040U
#define NOZZLE_SIDES 12

static const struct bc_load_options prop_options = { .threads = 1, .keep_coordinates = true };

static int add_submesh(struct bc_mesh *mesh, const struct bc_material *material,
		       const float (*positions)[3], const float (*uvs)[2], uint32_t face_size,
		       size_t vertex_count, struct bc_error *error)
{
	struct bc_submesh *submesh;
	int err = bc_mesh_add_submesh(mesh, &submesh, error);
	if (err)
		return err;
	submesh->face_size = face_size;
	err = bc_mesh_add_material(mesh, material, &submesh->material, error);
	if (!err)
		err = bc_mesh_append_copy(mesh, submesh, BC_POSITIONS, positions, vertex_count,
					  error);
	if (!err && uvs)
		err = bc_mesh_append_copy(mesh, submesh, BC_UVS, uvs, vertex_count, error);
	return err ? err : bc_mesh_add_instance(mesh, submesh, nullptr, error);
}

static int add_grid_image(struct bc_mesh *mesh, uint32_t *index, struct bc_error *error)
{
	struct bc_image image;
	const int err = bc_image_init(&image, CELL_TEXELS, CELL_TEXELS, error);
	if (err)
		return err;
	/* Each line is 4 texels wide, and centered on the cell's edge. */
	for (size_t y = 0; y < CELL_TEXELS; y++)
		for (size_t x = 0; x < CELL_TEXELS; x++)
			image.pixels[y * image.pitch + x] =
				(x + 2) % CELL_TEXELS < 4 || (y + 2) % CELL_TEXELS < 4 ? GRID_COLOR
										       : BED_COLOR;
	return bc_mesh_add_image(mesh, &image, index, error);
}

static int add_bed(struct bc_mesh *mesh, const double min[3], const double max[3],
		   struct bc_error *error)
{
	float positions[4][3], uvs[4][2];
	for (int i = 0; i < 4; i++) {
		const bool is_max[2] = { i == 1 || i == 2, i >= 2 };
		for (int axis = 0; axis < 2; axis++) {
			const double first_cell = floor((min[axis] - BED_MARGIN) / GRID_SPACING);
			const double cell = is_max[axis]
						    ? ceil((max[axis] + BED_MARGIN) / GRID_SPACING)
						    : first_cell;
			positions[i][axis] = (float)(cell * GRID_SPACING);
			uvs[i][axis] = (float)(cell - first_cell);
		}
		positions[i][2] = (float)min[2];
	}
	/* From below, the print stays visible. */
	struct bc_material material = bc_material_get_default();
	material.unlit = material.display_referred = material.single_sided = true;
	const int err = add_grid_image(mesh, &material.maps[BC_MAP_BASE_COLOR].image, error);
	return err ? err
		   : add_submesh(mesh, &material, (const float (*)[3])positions,
				 (const float (*)[2])uvs, 4, 4, error);
}

static int add_nozzle(struct bc_mesh *mesh, float height, struct bc_error *error)
{
	static const float cosines[NOZZLE_SIDES] = { 1,  0.8660254F,  0.5F,  0, -0.5F, -0.8660254F,
						     -1, -0.8660254F, -0.5F, 0, 0.5F,  0.8660254F };
	float positions[6 * NOZZLE_SIDES][3] = {};
	for (size_t side = 0; side < NOZZLE_SIDES; side++) {
		/* One triangle from the tip, and one of the top face. */
		float (*vertices)[3] = &positions[6 * side];
		for (size_t end = 0; end < 2; end++) {
			const float rim[3] = {
				0.4F * height * cosines[(side + end) % NOZZLE_SIDES],
				0.4F * height *
					cosines[(side + end + 3 * NOZZLE_SIDES / 4) % NOZZLE_SIDES],
				height
			};
			for (int axis = 0; axis < 3; axis++)
				vertices[2 - end][axis] = vertices[4 + end][axis] = rim[axis];
		}
		vertices[3][2] = height;
	}
	const struct bc_material material = bc_material_make(NOZZLE_COLOR, BC_NONE);
	return add_submesh(mesh, &material, (const float (*)[3])positions, nullptr, 3,
			   6 * NOZZLE_SIDES, error);
}

static int build_and_finish(struct bc_mesh *mesh, int err, struct bc_model **model,
			    struct bc_error *error)
{
	if (!err)
		err = bc_mesh_build(mesh, model, error);
	bc_mesh_finish(mesh);
	return err;
}

int bc_build_bed(const double min[3], const double max[3], struct bc_model **model,
		 struct bc_error *error)
{
	struct bc_mesh mesh;
	const int err = bc_mesh_init(&mesh, &prop_options, error);
	return build_and_finish(&mesh, err ? err : add_bed(&mesh, min, max, error), model, error);
}

int bc_build_nozzle(double height, struct bc_model **model, struct bc_error *error)
{
	struct bc_mesh mesh;
	const int err = bc_mesh_init(&mesh, &prop_options, error);
	return build_and_finish(&mesh, err ? err : add_nozzle(&mesh, (float)height, error), model,
				error);
}
