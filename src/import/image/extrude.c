/* Reads an image as a model: a slab in the shape of its alpha channel. The two faces show the image
 * itself, unlit, and marching squares finds the lit wall between them. Lengths are in pixels. */
#include "import/image/decoder.h"
#include "import/image/exif.h"
#include "import/image/textures.h"

#if defined(BC_HAVE_PNG) || defined(BC_HAVE_JPEG) || defined(BC_HAVE_WEBP)
/* The longer side of the reduced copy in which the outline is traced. */
#define OUTLINE_SIZE 512
#define OUTLINE_ALPHA 127.5f
/* The thickness is at most these fractions of the longer and the shorter side. */
#define LONG_SIDE_THICKNESS 0.035f
#define SHORT_SIDE_THICKNESS 0.12f
/* The wall is darker than the face, so that letters stay readable at an angle. */
#define WALL_TINT 0xff999999

struct extrusion {
	struct bc_import *import;
	struct bc_image outline;
	float size[2]; /* of the whole image */
	float half_thickness;
	struct bc_submesh *wall;
	struct bc_matrix upright;
};

/* A point of the outline, in the reduced copy's pixels, with the color inside it. */
struct crossing {
	float position[2];
	uint32_t color;
};

static bool should_continue(void *import)
{
	return bc_import_check_canceled(import) == 0;
}

/* The image's rows run along -Y. */
static struct bc_matrix get_upright_matrix(struct bc_orientation orientation)
{
	const double x = orientation.flips_x ? -1 : 1, y = orientation.flips_y ? -1 : 1;
	return orientation.transposes
		       ? (struct bc_matrix){ { { 0, -y, 0, 0 }, { -x, 0, 0, 0 }, { 0, 0, 1, 0 } } }
		       : (struct bc_matrix){ { { x, 0, 0, 0 }, { 0, y, 0, 0 }, { 0, 0, 1, 0 } } };
}

static int decode_outline(struct extrusion *extrusion, struct bc_bytes bytes)
{
	struct bc_import *import = extrusion->import;
	struct bc_image_decoder decoder = { (const uint8_t *)bytes.data, bytes.size, import->error,
					    .should_continue = should_continue, .context = import };
	BC_TRY(bc_image_read_header(&decoder, bytes.size));
	size_t width = decoder.header.width, height = decoder.header.height;
	extrusion->upright =
		get_upright_matrix(bc_read_exif_orientation(decoder.bytes, bytes.size));
	extrusion->size[0] = (float)width;
	extrusion->size[1] = (float)height;
	while (BC_MAX(width, height) > OUTLINE_SIZE) {
		width = BC_MAX(width / 2, 1);
		height = BC_MAX(height / 2, 1);
	}
	BC_TRY(bc_image_init(&extrusion->outline, width, height, import->error));
	decoder.output = (struct bc_downsampler){ &extrusion->outline, .uses_alpha = true };
	return bc_image_decode(&decoder);
}

/* Transparent outside the image. */
static uint32_t get_texel(const struct bc_image *image, int x, int y)
{
	const bool is_inside = x >= 0 && y >= 0 && x < image->width && y < image->height;
	return is_inside ? image->pixels[(size_t)y * image->pitch + (size_t)x] : 0;
}

static void set_position(const struct extrusion *extrusion, float position[3], float u, float v,
			 float z)
{
	position[0] = u * extrusion->size[0];
	position[1] = -v * extrusion->size[1];
	position[2] = z;
}

static int add_wall_quad(struct extrusion *extrusion, struct crossing from, struct crossing to)
{
	struct bc_import *import = extrusion->import;
	const struct crossing corners[4] = { from, to, to, from };
	float positions[4][3];
	uint32_t colors[4];
	for (int i = 0; i < 4; i++) {
		set_position(extrusion, positions[i],
			     corners[i].position[0] / (float)extrusion->outline.width,
			     corners[i].position[1] / (float)extrusion->outline.height,
			     i < 2 ? extrusion->half_thickness : -extrusion->half_thickness);
		colors[i] = corners[i].color | 0xff000000;
	}
	BC_TRY(bc_mesh_append_copy(&import->mesh, extrusion->wall, BC_POSITIONS, positions, 4,
				   import->error));
	return bc_mesh_append_copy(&import->mesh, extrusion->wall, BC_COLORS, colors, 4,
				   import->error);
}

/* The square between the centers of four pixels, of which (x, y) is the top left one. */
static int trace_square(struct extrusion *extrusion, int x, int y)
{
	static const int corners[4][2] = { { 0, 0 }, { 1, 0 }, { 1, 1 }, { 0, 1 } };
	uint32_t texels[4];
	for (int i = 0; i < 4; i++)
		texels[i] = get_texel(&extrusion->outline, x + corners[i][0], y + corners[i][1]);
	struct crossing crossings[4];
	int count = 0;
	for (int i = 0; i < 4; i++) {
		const int next = (i + 1) % 4;
		if (texels[i] >> 31 == texels[next] >> 31)
			continue;
		/* Always from the inside, so that both squares of an edge compute the same point.
		 */
		const int inside = texels[i] >> 31 ? i : next, outside = i + next - inside;
		const float alpha = (float)(texels[inside] >> 24);
		const float t = (alpha - OUTLINE_ALPHA) / (alpha - (float)(texels[outside] >> 24));
		for (int axis = 0; axis < 2; axis++)
			crossings[count].position[axis] =
				(float)((axis ? y : x) + corners[inside][axis]) + 0.5f +
				t * (float)(corners[outside][axis] - corners[inside][axis]);
		crossings[count++].color = texels[inside];
	}
	/* Crossings alternate between entering and leaving the shape. */
	for (int i = (int)(texels[0] >> 31); i < count; i += 2)
		BC_TRY(add_wall_quad(extrusion, crossings[i], crossings[(i + 1) % count]));
	return 0;
}

static int add_wall(struct extrusion *extrusion)
{
	struct bc_mesh *mesh = &extrusion->import->mesh;
	struct bc_error *error = extrusion->import->error;
	const struct bc_material material = bc_material_make(WALL_TINT, BC_NONE);
	BC_TRY(bc_mesh_add_submesh(mesh, &extrusion->wall, error));
	BC_TRY(bc_mesh_add_material(mesh, &material, &extrusion->wall->material, error));
	extrusion->wall->face_size = 4;
	for (int y = -1; y < extrusion->outline.height; y++)
		for (int x = -1; x < extrusion->outline.width; x++)
			BC_TRY(trace_square(extrusion, x, y));
	return bc_mesh_add_instance(mesh, extrusion->wall, &extrusion->upright, error);
}

/* The UVs of the box around what is visible, so that an empty margin does not decide the fit. */
static bool find_visible_box(const struct bc_image *image, float low[2], float high[2])
{
	struct bc_rect box = {};
	for (int y = 0; y < image->height; y++)
		for (int x = 0; x < image->width; x++)
			if (get_texel(image, x, y) >> 24)
				box = bc_rect_union(box, (struct bc_rect){ x - 1, y - 1, 3, 3 });
	box = bc_rect_intersect(box, (struct bc_rect){ 0, 0, image->width, image->height });
	low[0] = (float)box.x / (float)image->width;
	low[1] = (float)box.y / (float)image->height;
	high[0] = (float)(box.x + box.width) / (float)image->width;
	high[1] = (float)(box.y + box.height) / (float)image->height;
	return !bc_rect_is_empty(box);
}

static int add_faces(struct extrusion *extrusion, const float low[2], const float high[2])
{
	struct bc_import *import = extrusion->import;
	struct bc_material material = bc_material_get_default();
	struct bc_texture_slot *slot = &material.maps[BC_MAP_BASE_COLOR];
	material.alpha_mode = BC_ALPHA_BLEND;
	material.unlit = material.display_referred = material.single_sided = true;
	slot->sampler = (struct bc_sampler){};
	struct bc_submesh *faces;
	BC_TRY(bc_texture_request_range(import, "the image", nullptr, 0, import->file.size,
					&slot->image));
	BC_TRY(bc_mesh_add_submesh(&import->mesh, &faces, import->error));
	BC_TRY(bc_mesh_add_material(&import->mesh, &material, &faces->material, import->error));
	faces->face_size = 4;
	for (int i = 0; i < 8; i++) {
		/* Counterclockwise from the top left corner, then clockwise for the back. */
		const int corner = i < 4 ? i : 7 - i;
		const float uv[2] = { corner < 2 ? low[0] : high[0],
				      corner % 3 ? high[1] : low[1] };
		float position[3];
		set_position(extrusion, position, uv[0], uv[1],
			     i < 4 ? extrusion->half_thickness : -extrusion->half_thickness);
		BC_TRY(bc_mesh_append_copy(&import->mesh, faces, BC_POSITIONS, position, 1,
					   import->error));
		BC_TRY(bc_mesh_append_copy(&import->mesh, faces, BC_UVS, uv, 1, import->error));
	}
	return bc_mesh_add_instance(&import->mesh, faces, &extrusion->upright, import->error);
}

static int extrude(struct extrusion *extrusion)
{
	float low[2], high[2];
	if (!find_visible_box(&extrusion->outline, low, high))
		return bc_import_fail_invalid(extrusion->import,
					      "the image is entirely transparent");
	const float width = (high[0] - low[0]) * extrusion->size[0];
	const float height = (high[1] - low[1]) * extrusion->size[1];
	extrusion->half_thickness = BC_MIN(BC_MAX(width, height) * LONG_SIDE_THICKNESS,
					   BC_MIN(width, height) * SHORT_SIDE_THICKNESS) /
				    2;
	extrusion->import->mesh.unit = "pixel";
	BC_TRY(add_wall(extrusion));
	/* With no texture to shape them, the faces would be plain rectangles. */
	if (extrusion->import->mesh.options.textures == BC_TEXTURES_NONE)
		extrusion->import->mesh.options.textures = BC_TEXTURES_BASE_COLOR;
	return add_faces(extrusion, low, high);
}

int bc_read_image(struct bc_import *import)
{
	struct extrusion extrusion = { import, .wall = nullptr };
	struct bc_bytes bytes = {};
	int result = bc_import_read_range(import, &import->file, 0, import->file.size, &bytes);
	if (result == 0)
		result = decode_outline(&extrusion, bytes);
	bc_bytes_finish(&bytes);
	if (result == 0)
		result = extrude(&extrusion);
	bc_image_finish(&extrusion.outline);
	return result;
}
#else
int bc_read_image(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP, BC_FEATURE_DISABLED("Image", "libpng-dev"));
}
#endif
