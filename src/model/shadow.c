/* Bakes a model's ground shadow. What is near the ground casts a dark, sharp shadow and what is
 * high above it a faint, wide one, as under a soft light from above. Only exactly rounded
 * operations are used, so that every CPU bakes the same bytes. */
#include "base/common.h"
#include "base/message.h"
#include "model/mesh.h"

#include <math.h>
#include <stdlib.h>

#define GRID_SIZE 128
/* The margin around the footprint, in units of the model's size. */
#define MARGIN 0.42f
/* Three box filters come close to a Gaussian. */
#define BLUR_PASSES 3
#define MAX_MESHLETS 4096

/* What is lower than height, in units of the model's size, is blurred over radius cells. */
static const struct shadow_layer {
	float height;
	int radius;
	float strength;
} layers[] = {
	{ 0.04f, 1, 0.70f },
	{ 0.20f, 3, 0.40f },
	{ 2.50f, 6, 0.55f },
};

struct shadow_grid {
	float origin[3]; /* the corner of cell (0, 0), on the ground */
	float cell_size, model_size;
	int width, height;
	float lowest[GRID_SIZE * GRID_SIZE]; /* the height above each cell of the nearest surface */
	float coverage[2][GRID_SIZE * GRID_SIZE], light[GRID_SIZE * GRID_SIZE];
};

struct point {
	float x, y, z;
};

/* From stored positions to model space. */
struct affine {
	float m[3][4];
};

static struct affine get_affine(const struct bc_drawable *drawable)
{
	struct affine affine;
	for (int row = 0; row < 3; row++)
		for (int column = 0; column < 4; column++)
			affine.m[row][column] =
				(float)drawable->transform.m[row][column] *
				(column < 3 ? 0x1p-32f / (1 << BC_POSITION_BITS) : 0x1p-32f);
	return affine;
}

static float transform_coordinate(const float row[4], const int32_t position[3])
{
	return row[0] * (float)position[0] + row[1] * (float)position[1] +
	       row[2] * (float)position[2] + row[3];
}

static struct point load_vertex(const struct affine *affine, const uint32_t *data,
				const struct bc_meshlet_layout *layout, uint32_t vertex)
{
	int32_t position[3];
	for (int k = 0; k < 3; k++)
		position[k] = (int32_t)data[layout->position[k] + vertex];
	return (struct point){ transform_coordinate(affine->m[0], position),
			       transform_coordinate(affine->m[1], position),
			       transform_coordinate(affine->m[2], position) };
}

static float to_float(bc_fixed value)
{
	return (float)value * 0x1p-32f;
}

static void fit_grid(struct shadow_grid *grid, const struct bc_bounds *bounds)
{
	const float width = to_float(bounds->max.x - bounds->min.x);
	const float height = to_float(bounds->max.y - bounds->min.y);
	const float depth = to_float(bounds->max.z - bounds->min.z);
	grid->model_size = BC_MAX(BC_MAX(BC_MAX(width, depth), height / 2) / 2, 1e-6f);
	grid->cell_size = 2 * (1 + MARGIN) * grid->model_size / GRID_SIZE;
	const float margins = 2 * MARGIN * grid->model_size;
	grid->width = BC_MIN((int)((width + margins) / grid->cell_size) + 1, GRID_SIZE);
	grid->height = BC_MIN((int)((depth + margins) / grid->cell_size) + 1, GRID_SIZE);
	grid->origin[0] =
		to_float(bounds->min.x) + (width - (float)grid->width * grid->cell_size) / 2;
	/* Far enough below a flat base not to share its depth. */
	grid->origin[1] = to_float(bounds->min.y) - grid->model_size / 500;
	grid->origin[2] =
		to_float(bounds->min.z) + (depth - (float)grid->height * grid->cell_size) / 2;
	for (int i = 0; i < grid->width * grid->height; i++) {
		grid->lowest[i] = 1e6f;
		grid->light[i] = 1;
	}
}

static int get_cell(float coordinate, int size)
{
	return (int)BC_CLAMP(coordinate, 0, (float)(size - 1));
}

static void lower_cell(struct shadow_grid *grid, int x, int z, float height)
{
	float *lowest = &grid->lowest[z * grid->width + x];
	*lowest = BC_MIN(*lowest, height);
}

/* Edges are traced too, since a wall has no area as seen from above. */
static void trace_edge(struct shadow_grid *grid, struct point a, struct point b)
{
	const int step_count = (int)BC_MAX(fabsf(b.x - a.x), fabsf(b.z - a.z)) + 1;
	for (int i = 1; i < step_count; i++) {
		const float t = (float)i / (float)step_count;
		lower_cell(grid, get_cell(a.x + (b.x - a.x) * t, grid->width),
			   get_cell(a.z + (b.z - a.z) * t, grid->height), a.y + (b.y - a.y) * t);
	}
}

static void fill_triangle(struct shadow_grid *grid, struct point a, struct point b, struct point c)
{
	const float area = (b.x - a.x) * (c.z - a.z) - (b.z - a.z) * (c.x - a.x);
	if (fabsf(area) < 1)
		return;
	const int left = get_cell(BC_MIN(BC_MIN(a.x, b.x), c.x), grid->width);
	const int right = get_cell(BC_MAX(BC_MAX(a.x, b.x), c.x), grid->width);
	const int bottom = get_cell(BC_MAX(BC_MAX(a.z, b.z), c.z), grid->height);
	const float scale = 1 / area;
	for (int z = get_cell(BC_MIN(BC_MIN(a.z, b.z), c.z), grid->height); z <= bottom; z++)
		for (int x = left; x <= right; x++) {
			const float dx = (float)x + 0.5f - a.x, dz = (float)z + 0.5f - a.z;
			const float u = (dx * (c.z - a.z) - dz * (c.x - a.x)) * scale;
			const float v = ((b.x - a.x) * dz - (b.z - a.z) * dx) * scale;
			if (u >= 0 && v >= 0 && u + v <= 1)
				lower_cell(grid, x, z, a.y + (b.y - a.y) * u + (c.y - a.y) * v);
		}
}

static void rasterize_meshlet(struct shadow_grid *grid, const struct affine *affine,
			      const struct bc_geometry *geometry, const struct bc_meshlet *meshlet)
{
	const struct bc_meshlet_layout layout = bc_meshlet_get_layout(meshlet);
	const uint32_t *data = geometry->data + meshlet->data,
		       *primitives = data + layout.primitives;
	const float to_cells = 1 / grid->cell_size, to_size = 1 / grid->model_size;
	struct point vertices[BC_MESHLET_VERTICES];
	for (uint32_t i = 0; i < meshlet->vertex_count; i++) {
		const struct point p = load_vertex(affine, data, &layout, i);
		vertices[i] = (struct point){ (p.x - grid->origin[0]) * to_cells,
					      BC_MAX((p.y - grid->origin[1]) * to_size, 0),
					      (p.z - grid->origin[2]) * to_cells };
		/* The bounds leave out stray geometry, such as a huge floor. */
		if (!(vertices[i].x >= 0 && vertices[i].x < (float)grid->width &&
		      vertices[i].z >= 0 && vertices[i].z < (float)grid->height))
			return;
	}
	for (uint32_t i = 0; i < meshlet->vertex_count; i++)
		lower_cell(grid, (int)vertices[i].x, (int)vertices[i].z, vertices[i].y);
	for (int i = 0; meshlet->topology == BC_TRIANGLES && i < meshlet->primitive_count; i++) {
		const struct point a = vertices[primitives[i] & 255],
				   b = vertices[primitives[i] >> 8 & 255];
		const struct point c = vertices[primitives[i] >> 16 & 255];
		trace_edge(grid, a, b);
		trace_edge(grid, b, c);
		trace_edge(grid, c, a);
		fill_triangle(grid, a, b, c);
	}
}

/* No one pose of a deforming mesh is right for all frames, so a rounded shape stands in for it. */
static void rasterize_blob(struct shadow_grid *grid)
{
	for (int z = 0; z < grid->height; z++)
		for (int x = 0; x < grid->width; x++) {
			const float u = (float)(2 * x + 1) / (float)grid->width - 1;
			const float v = (float)(2 * z + 1) / (float)grid->height - 1;
			const float square = u * u + v * v;
			lower_cell(grid, x, z, 0.1f + 30 * square * square);
		}
}

/* A dense model has far more meshlets than the grid has cells, so a sample of them will do. */
static void rasterize_model(struct shadow_grid *grid, const struct bc_model *model)
{
	uint64_t total = 0, index = 0;
	bool deforms = false;
	for (uint32_t i = 0; i < model->drawable_count; i++)
		total += model->drawables[i].geometry->meshlet_count;
	for (uint32_t i = 0; i < model->drawable_count; i++) {
		const struct bc_drawable *drawable = &model->drawables[i];
		const struct bc_geometry *geometry = drawable->geometry;
		const struct affine affine = get_affine(drawable);
		deforms |= drawable->deformation != nullptr;
		if (drawable->deformation || drawable->hidden)
			continue;
		for (; index < geometry->meshlet_count; index += total / MAX_MESHLETS + 1)
			rasterize_meshlet(grid, &affine, geometry, &geometry->meshlets[index]);
		index -= geometry->meshlet_count;
	}
	if (deforms)
		rasterize_blob(grid);
}

/* Box-filters each row of input into a column of output. */
static void blur_and_transpose(float *output, const float *input, int width, int height, int radius)
{
	const float scale = 1 / (float)(2 * radius + 1);
	for (int y = 0; y < height; y++, input += width) {
		float sum = 0;
		for (int x = -radius; x < width; x++) {
			sum += (x + radius < width ? input[x + radius] : 0) -
			       (x > radius ? input[x - radius - 1] : 0);
			if (x >= 0)
				output[x * height + y] = sum * scale;
		}
	}
}

static void apply_layer(struct shadow_grid *grid, const struct shadow_layer *layer)
{
	const int cell_count = grid->width * grid->height;
	for (int i = 0; i < cell_count; i++)
		grid->coverage[0][i] = BC_MAX(1 - grid->lowest[i] / layer->height, 0);
	for (int pass = 0; pass < BLUR_PASSES; pass++) {
		blur_and_transpose(grid->coverage[1], grid->coverage[0], grid->width, grid->height,
				   layer->radius);
		blur_and_transpose(grid->coverage[0], grid->coverage[1], grid->height, grid->width,
				   layer->radius);
	}
	for (int i = 0; i < cell_count; i++)
		grid->light[i] *= 1 - layer->strength * grid->coverage[0][i];
}

static int add_shadow_material(struct bc_mesh *mesh, const struct shadow_grid *grid, float opacity,
			       uint32_t *index, struct bc_error *error)
{
	struct bc_image image;
	int result = bc_image_init(&image, (size_t)grid->width, (size_t)grid->height, error);
	if (result < 0)
		return result;
	for (int y = 0; y < grid->height; y++)
		for (int x = 0; x < grid->width; x++) {
			const float alpha =
				BC_CLAMP(1 - grid->light[y * grid->width + x], 0, 1) * opacity;
			image.pixels[(size_t)y * image.pitch + (size_t)x] =
				(uint32_t)(alpha * 255 + 0.5f) << 24;
		}
	struct bc_material material = bc_material_get_default();
	material.alpha_mode = BC_ALPHA_BLEND;
	material.unlit = material.display_referred = material.single_sided = true;
	material.maps[BC_MAP_BASE_COLOR].sampler = (struct bc_sampler){};
	result = bc_mesh_add_image(mesh, &image, &material.maps[BC_MAP_BASE_COLOR].image, error);
	return result < 0 ? result : bc_mesh_add_material(mesh, &material, index, error);
}

static int add_shadow_quad(struct bc_mesh *mesh, const struct shadow_grid *grid, float opacity,
			   struct bc_error *error)
{
	static const float uvs[4][2] = { { 0, 0 }, { 0, 1 }, { 1, 1 }, { 1, 0 } };
	float positions[4][3];
	for (int i = 0; i < 4; i++) {
		positions[i][0] =
			grid->origin[0] + uvs[i][0] * (float)grid->width * grid->cell_size;
		positions[i][1] = grid->origin[1];
		positions[i][2] =
			grid->origin[2] + uvs[i][1] * (float)grid->height * grid->cell_size;
	}
	struct bc_submesh *quad;
	int result = bc_mesh_add_submesh(mesh, &quad, error);
	if (result < 0)
		return result;
	quad->face_size = 4;
	result = add_shadow_material(mesh, grid, opacity, &quad->material, error);
	if (result == 0)
		result = bc_mesh_append_copy(mesh, quad, BC_POSITIONS, positions, 4, error);
	if (result == 0)
		result = bc_mesh_append_copy(mesh, quad, BC_UVS, uvs, 4, error);
	return result < 0 ? result : bc_mesh_add_instance(mesh, quad, nullptr, error);
}

int bc_model_create_shadow(const struct bc_model *model, int opacity, struct bc_model **shadow,
			   struct bc_error *error)
{
	if (!model || !shadow)
		return bc_fail(error, -EINVAL, "%s is NULL", model ? "shadow" : "model");
	*shadow = nullptr;
	if (bc_check_range(error, "opacity", opacity, 1, 255))
		return -EINVAL;
	struct shadow_grid *grid = malloc(sizeof *grid);
	if (!grid)
		return bc_fail_memory(error);
	fit_grid(grid, &model->bounds);
	rasterize_model(grid, model);
	for (size_t i = 0; i < BC_COUNT(layers); i++)
		apply_layer(grid, &layers[i]);

	struct bc_mesh mesh;
	int result = bc_mesh_init(
		&mesh, &(struct bc_load_options){ .threads = 1, .keep_coordinates = true }, error);
	if (result == 0)
		result = add_shadow_quad(&mesh, grid, (float)opacity / 255, error);
	if (result == 0)
		result = bc_mesh_build(&mesh, shadow, error);
	bc_mesh_finish(&mesh);
	free(grid);
	return result;
}
