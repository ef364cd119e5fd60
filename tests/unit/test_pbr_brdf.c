/* The PBR shader's reflectance, compared with the scalar reference. */
#include "model/model.h"
#include "support/pbr_fixture.h"

#include <math.h>

enum extension {
	EXTENSION_NONE,
	EXTENSION_IOR,
	EXTENSION_SPECULAR,
	EXTENSION_SPECULAR_GLOSSINESS,
	EXTENSION_CLEARCOAT,
	EXTENSION_SHEEN,
	EXTENSION_IRIDESCENCE,
	EXTENSION_ANISOTROPY,
	EXTENSION_COUNT,
};

static bc_fixed random_fixed(double low, double high)
{
	return BC_FIXED(random_between(low, high));
}

static struct bc_material make_random_material(enum extension extension, double min_roughness)
{
	struct bc_material material = bc_material_get_default();
	material.metallic = random_below(2) * BC_ONE;
	material.roughness = random_fixed(min_roughness, 1);
	for (int k = 0; k < 3; k++) {
		material.base_color[k] = random_fixed(0.05, 1);
		if (extension == EXTENSION_SPECULAR || extension == EXTENSION_SPECULAR_GLOSSINESS)
			material.specular_color[k] =
				random_fixed(0, extension == EXTENSION_SPECULAR ? 10 : 1);
		if (extension == EXTENSION_SHEEN)
			material.sheen_color[k] = random_fixed(0, 1);
	}
	switch (extension) {
	case EXTENSION_NONE:
		material.metallic = random_fixed(0, 1);
		break;
	case EXTENSION_IOR:
		material.ior = random_fixed(1, 3);
		break;
	case EXTENSION_SPECULAR:
		material.specular = random_fixed(0, 1);
		break;
	case EXTENSION_SPECULAR_GLOSSINESS:
		material.specular_glossiness = true;
		material.roughness = BC_ONE - material.roughness;
		material.metallic = 0;
		break;
	case EXTENSION_CLEARCOAT:
		material.clearcoat = random_fixed(0.5, 1);
		material.clearcoat_roughness = random_fixed(0.2, 0.6);
		break;
	case EXTENSION_SHEEN:
		material.sheen_roughness = random_fixed(0.4, 1);
		break;
	case EXTENSION_IRIDESCENCE:
		material.iridescence = random_fixed(0.5, 1);
		material.iridescence_ior = random_fixed(1.2, 2.2);
		material.iridescence_thickness[1] = random_fixed(100, 700);
		break;
	default:
		material.anisotropy = random_fixed(0.5, 1);
		material.anisotropy_rotation = random_fixed(0, M_PI);
	}
	return material;
}

/* Tilts the object at random, and gives the direction toward the camera in the object's axes. */
static void tilt_object(struct bc_object *object, double max_degrees, double view[3])
{
	object->transform = bc_transform_rotation(
		(struct bc_vec3){ random_fixed(-max_degrees, max_degrees),
				  random_fixed(-max_degrees, max_degrees), random_fixed(0, 360) });
	for (int k = 0; k < 3; k++)
		view[k] = (double)object->transform.m[2][k] / BC_ONE;
}

static uint32_t render_with_light(struct bc_renderer *renderer, struct bc_scene scene,
				  struct bc_punctual_light light)
{
	struct bc_model lit = *scene.objects->model;
	struct bc_object object = *scene.objects;
	light.color[0] = light.color[1] = light.color[2] = BC_ONE;
	lit.lights = &light;
	lit.light_count = 1;
	object.model = &lit;
	scene.objects = &object;
	return render_pixel(renderer, &scene, 0);
}

static void each_extension_matches_the_reference_under_a_directional_light(void **)
{
	struct bc_environment *darkness = create_uniform_environment(0);
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		set_random_seed(1);
		for (int i = 0; i < scale_iterations(12) * EXTENSION_COUNT; i++) {
			const struct bc_material material =
				make_random_material(i % EXTENSION_COUNT, 0.3);
			struct bc_model *model = create_quad_model(&material);
			struct bc_object object;
			const struct bc_scene scene = make_pbr_scene(&object, model, darkness);
			double view[3], expected[3], intensity = random_between(1, 4);
			tilt_object(&object, 45, view);
			/* Near the highlight, where the lobes matter. */
			double light[3] = { random_between(-0.3, 0.3) - view[0],
					    random_between(-0.3, 0.3) - view[1], view[2] };
			const double length = hypot(hypot(light[0], light[1]), light[2]);
			struct bc_punctual_light source = { BC_LIGHT_DIRECTIONAL,
							    .intensity = BC_FIXED(intensity) };
			for (int k = 0; k < 3; k++) {
				light[k] /= length;
				source.direction[k] = BC_FIXED(-light[k]);
			}
			evaluate_reference_brdf(&material, view, light, expected);
			for (int k = 0; k < 3; k++)
				expected[k] *= intensity;
			assert_color_near(render_with_light(renderer, scene, source),
					  encode_reference_color(expected), 2);
			bc_model_destroy(model);
		}
	}
	bc_environment_destroy(darkness);
}

static void point_and_spot_lights_fall_off_as_specified(void **)
{
	const double distance = 2, range = 3, inner = 0.2, outer = 0.8, off_axis = 0.5,
		     up[3] = { 0, 0, 1 };
	const double window = 1 - pow(distance / range, 4);
	const double cone = pow((cos(off_axis) - cos(outer)) / (cos(inner) - cos(outer)), 2);
	const struct bc_material material = bc_material_make(0xffc08040, BC_NONE);
	struct bc_environment *darkness = create_uniform_environment(0);
	struct bc_model *model = create_quad_model(&material);
	struct bc_object object;
	struct bc_scene scene = make_pbr_scene(&object, model, darkness);
	/* A model's lights scale with it. */
	object.transform =
		bc_transform_scaling((struct bc_vec3){ BC_ONE / 2, BC_ONE / 2, BC_ONE / 2 });
	FOR_EACH_PBR_KERNEL (renderer, 1)
		for (int i = 0; i < 4; i++) {
			const bool is_spot = i & 1;
			const struct bc_punctual_light light = {
				is_spot ? BC_LIGHT_SPOT : BC_LIGHT_POINT,
				.position = { 0, 0, BC_FIXED(distance) },
				.direction = { BC_FIXED(sin(off_axis)), 0,
					       BC_FIXED(-cos(off_axis)) },
				.intensity = BC_FIXED(8),
				.range = BC_FIXED(range),
				.inner_angle = BC_FIXED(inner),
				.outer_angle = BC_FIXED(outer),
			};
			double expected[3];
			scene.camera.projection =
				i & 2 ? BC_PROJECTION_ORTHO : BC_PROJECTION_PERSPECTIVE;
			evaluate_reference_brdf(&material, up, up, expected);
			for (int k = 0; k < 3; k++)
				expected[k] *=
					8 * window * (is_spot ? cone : 1) / (distance * distance);
			assert_color_near(render_with_light(renderer, scene, light),
					  encode_reference_color(expected), 1);
		}
	bc_model_destroy(model);
	bc_environment_destroy(darkness);
}

/* A white surface that absorbs nothing is invisible in uniform light. */
static void white_furnace_conserves_energy(void **)
{
	const double radiance[3] = { 0.5, 0.5, 0.5 };
	struct bc_environment *furnace = create_uniform_environment(radiance[0]);
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		set_random_seed(2);
		for (int i = 0; i < scale_iterations(12) * EXTENSION_COUNT; i++) {
			const enum extension extension = i % EXTENSION_COUNT;
			/* A film reflects some wavelengths more than others. */
			if (extension == EXTENSION_IRIDESCENCE)
				continue;
			struct bc_material material = make_random_material(extension, 0);
			for (int k = 0; k < 3; k++) {
				material.base_color[k] = BC_ONE;
				material.specular_color[k] = material.specular_color[0];
				material.sheen_color[k] = material.sheen_color[0];
			}
			struct bc_model *model = create_quad_model(&material);
			struct bc_object object;
			const struct bc_scene scene = make_pbr_scene(&object, model, furnace);
			double view[3];
			tilt_object(&object, 70, view);
			assert_color_near(render_pixel(renderer, &scene, 0),
					  encode_reference_color(radiance), 1);
			bc_model_destroy(model);
		}
	}
	bc_environment_destroy(furnace);
}

static double get_sky_radiance(const double direction[3], const void *)
{
	return 0.5 + 0.3 * direction[1] + 0.15 * direction[0] + 0.2 * direction[2] * direction[2];
}

static double get_sky_radiance_in_object(const double light[3], const void *context)
{
	const struct bc_transform *transform = context;
	double direction[3] = {};
	for (int row = 0; row < 3; row++)
		for (int k = 0; k < 3; k++)
			direction[row] += light[k] * transform->m[row][k] / BC_ONE;
	return get_sky_radiance(direction, nullptr);
}

/* The specification's BRDF scatters once, so the roughness is one at which little energy is lost.
 * The tolerance is that of the split-sum approximation. */
static void image_based_light_matches_the_integral_of_the_reference(void **)
{
	struct bc_environment *sky = create_environment(get_sky_radiance, nullptr);
	set_random_seed(3);
	for (int i = 0; i < 8; i++) {
		struct bc_material material =
			make_random_material(i % 2 ? EXTENSION_IOR : EXTENSION_NONE, 0);
		material.roughness = random_fixed(0.35, 0.45);
		struct bc_model *model = create_quad_model(&material);
		struct bc_object object;
		const struct bc_scene scene = make_pbr_scene(&object, model, sky);
		double view[3], expected[3];
		tilt_object(&object, 35, view);
		integrate_reference_brdf(&material, view, get_sky_radiance_in_object,
					 &object.transform, expected);
		FOR_EACH_PBR_KERNEL (renderer, 1)
			assert_color_near(render_pixel(renderer, &scene, 0),
					  encode_reference_color(expected), 6);
		bc_model_destroy(model);
	}
	bc_environment_destroy(sky);
}

static void emission_and_unlit_colors_are_exposed_and_tone_mapped(void **)
{
	struct bc_environment *darkness = create_uniform_environment(0);
	FOR_EACH_PBR_KERNEL (renderer, 1) {
		set_random_seed(4);
		for (int i = 0; i < scale_iterations(60); i++) {
			struct bc_material material = bc_material_get_default();
			const double strength = exp(random_between(-3, 3)),
				     exposure = random_between(0.5, 2);
			double expected[3];
			material.unlit = i % 3 == 0;
			material.emissive_strength = BC_FIXED(strength);
			for (int k = 0; k < 3; k++) {
				const double value = random_between(0, 1);
				(material.unlit ? material.base_color : material.emissive)[k] =
					BC_FIXED(value);
				expected[k] = value * exposure * (material.unlit ? 1 : strength);
			}
			struct bc_model *model = create_quad_model(&material);
			struct bc_object object;
			struct bc_scene scene = make_pbr_scene(&object, model, darkness);
			scene.exposure = BC_FIXED(exposure);
			assert_color_near(render_pixel(renderer, &scene, 0),
					  encode_reference_color(expected), 1);
			bc_model_destroy(model);
		}
	}
	bc_environment_destroy(darkness);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(each_extension_matches_the_reference_under_a_directional_light),
		cmocka_unit_test(point_and_spot_lights_fall_off_as_specified),
		cmocka_unit_test(white_furnace_conserves_energy),
		cmocka_unit_test(image_based_light_matches_the_integral_of_the_reference),
		cmocka_unit_test(emission_and_unlit_colors_are_exposed_and_tone_mapped),
	};
	return run_pbr_tests(tests, BC_COUNT(tests));
}
