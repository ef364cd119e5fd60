/* Small triangles, whose normals are interpolated in the visibility value, against shading from
 * set-up data. */
#include "support/fixture.h"
#include "support/mesh_builder.h"

#define WIDTH 200
#define HEIGHT 150

/* Bands of a rippled sphere, each with its own color. A gap shows the back faces. */
struct shell {
	uint32_t step_count, band_count;
	double ripple;
	bool has_gap, has_duplicates;
};

static void add_band(struct mesh_builder *builder, const struct shell *shell, uint32_t band,
		     uint32_t color, bool has_vertex_colors)
{
	const uint32_t row_count = shell->step_count / shell->band_count,
		       pitch = 2 * shell->step_count + 1;
	assert_int_equal(bc_mesh_add_submesh(&builder->mesh, &builder->submesh, nullptr), 0);
	add_material(builder, (struct material_spec){ .color = color, .image = BC_NONE });
	for (uint32_t i = 0; i < (row_count + 1) * pitch; i++) {
		const uint32_t row = i / pitch, column = i % pitch;
		const double latitude =
			0.1 + 2.9 * (band * row_count + row) / (row_count * shell->band_count);
		const double longitude = (shell->has_gap ? 4 : 2 * M_PI) * column / (pitch - 1);
		const double x = sin(latitude) * cos(longitude), y = sin(latitude) * sin(longitude),
			     z = cos(latitude);
		add_vertex(builder, x, y, z);
		add_elements(builder, BC_NORMALS,
			     (float[]){ (float)(x + shell->ripple * sin(9 * y)),
					(float)(y + shell->ripple * sin(11 * z)),
					(float)(z + shell->ripple * sin(7 * x)) },
			     1);
		/* Vertex colors exclude inline normals. These differ too little to show. */
		if (has_vertex_colors)
			add_elements(builder, BC_COLORS,
				     &(uint32_t){ i % 2 ? 0xffffffff : 0xfffffffe }, 1);
		if (row && column)
			ADD_FACE(builder, i - pitch - 1, i - 1, i, i - pitch);
	}
	assert_int_equal(bc_mesh_add_instance(&builder->mesh, builder->submesh, nullptr, nullptr),
			 0);
}

static struct bc_model *create_shell(const struct shell *shell, bool has_vertex_colors)
{
	static const uint32_t colors[] = { 0xffffffff, 0xffff8020, 0xff2060c0, 0xff101010 };
	struct mesh_builder builder;
	begin_builder(&builder, 1);
	for (uint32_t i = 0; i < shell->band_count << shell->has_duplicates; i++)
		add_band(&builder, shell, i % shell->band_count, colors[i % BC_COUNT(colors)],
			 has_vertex_colors);
	return build_and_check(&builder);
}

static struct shell make_random_shell(uint32_t max_step_count)
{
	return (struct shell){ .step_count = 8 + random_below(max_step_count - 8),
			       .band_count = 1 + random_below(3),
			       .ripple = random_below(3) ? random_between(0, 0.3) : 0,
			       .has_gap = random_below(2) };
}

static struct bc_scene make_scene(struct bc_object *object, double max_distance)
{
	const struct bc_motion motion = { .angles = { BC_FIXED(random_between(0, 360)),
						      BC_FIXED(random_between(0, 360)) } };
	object->transform = bc_motion_at(&motion, 0);
	struct bc_scene scene = bc_scene_default();
	scene.objects = object;
	scene.object_count = 1;
	scene.samples = random_below(2) ? 1 : 4;
	scene.transparent_background = !random_below(4);
	scene.camera.distance = BC_FIXED(random_between(1.5, max_distance));
	return scene;
}

static void test_inline_normals_match_shading_from_set_up_data(void **)
{
	struct bc_frame actual = create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
			expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(1);
	for (int math = BC_MATH_AUTO; math <= BC_MATH_FIXED; math += BC_MATH_FIXED) {
		struct bc_renderer *renderer = create_renderer(math, nullptr, 1);
		for (int round = 0; round < scale_iterations(24); round++) {
			const struct shell shell = make_random_shell(60);
			struct bc_model *model = create_shell(&shell, false),
					*reference = create_shell(&shell, true);
			struct bc_object object = { .model = model };
			const struct bc_scene scene = make_scene(&object, 4);
			render_frame(renderer, &scene, &actual);
			object.model = reference;
			render_frame(renderer, &scene, &expected);
			/* With four samples, each way extrapolates slivers differently. */
			assert_in_range(count_different_pixels(&actual, &expected, 3), 0,
					scene.samples > 1 ? 8 : 0);
			bc_model_destroy(model);
			bc_model_destroy(reference);
		}
		bc_renderer_destroy(renderer);
	}
	destroy_frame(&actual);
	destroy_frame(&expected);
}

/* Coincident surfaces show the order in which fragments are tested. Far away, the triangles are
 * tiny. */
static void test_small_triangles_are_equal_in_every_kernel(void **)
{
	struct bc_frame actual = create_frame(WIDTH, HEIGHT, "xrgb8888", 0),
			expected = create_frame(WIDTH, HEIGHT, "xrgb8888", 0);
	set_random_seed(2);
	for (int round = 0; round < scale_iterations(20); round++) {
		struct shell shell = make_random_shell(50);
		shell.has_duplicates = round % 3 == 0;
		struct bc_model *model = create_shell(&shell, round % 4 == 3);
		struct bc_object object = { .model = model };
		const struct bc_scene scene = make_scene(&object, round % 2 ? 20 : 4);
		enum bc_math expected_math = BC_MATH_AUTO;
		FOR_EACH_KERNEL (renderer, 1) {
			const enum bc_math math = bc_renderer_get_info(renderer).math;
			render_frame(renderer, &scene, math == expected_math ? &actual : &expected);
			if (math == expected_math)
				assert_frames_equal(&actual, &expected);
			expected_math = math;
		}
		bc_model_destroy(model);
	}
	destroy_frame(&actual);
	destroy_frame(&expected);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(test_inline_normals_match_shading_from_set_up_data),
		cmocka_unit_test(test_small_triangles_are_equal_in_every_kernel),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
