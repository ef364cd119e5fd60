#include "render/pbr_context.h"

#include "animation/pose.h"
#include "base/array.h"
#include "base/message.h"
#include "render/pbr/backdrop.h"
#include "render/pbr/view_space.h"

#include <stdlib.h>

#define DRAWS_PER_JOB 256

struct bc_pbr_context {
	struct bc_pbr_view view;
	/* Filtered only as far as the scenes so far have needed, so that a matte model starts at
	 * once. */
	struct bc_environment studio;
	struct bc_backdrop backdrop;
	bool has_transmission;
	struct bc_array draws;  /* struct bc_pbr_draw */
	struct bc_array lights; /* struct bc_pbr_light */
};

struct scene_requirements {
	float min_roughness;
	size_t light_count;
	bool transmission;
};

static void add_material_requirements(struct scene_requirements *requirements,
				      const struct bc_material *material)
{
	float range[2];
	bc_pbr_get_roughness_range(material, range);
	requirements->min_roughness = BC_MIN(requirements->min_roughness, range[0]);
	if (material->clearcoat > 0)
		requirements->min_roughness = 0;
	requirements->transmission |= material->transmission > 0;
}

static struct scene_requirements get_scene_requirements(const struct bc_scene *scene)
{
	/* A recolored object has a roughness of 0.5. */
	struct scene_requirements requirements = { .min_roughness = 0.5f };
	const struct bc_material *previous = nullptr;
	for (size_t i = 0; i < scene->object_count; i++) {
		const struct bc_model *model = scene->objects[i].model;
		const struct bc_pose *pose = scene->objects[i].pose;
		const struct bc_material *materials = pose ? pose->materials : model->materials;
		requirements.light_count += model->light_count;
		for (uint32_t k = 0; materials != previous && k < model->material_count; k++)
			add_material_requirements(&requirements, &materials[k]);
		previous = materials;
	}
	return requirements;
}

static bool resize_array(struct bc_array *array, size_t count, size_t element_size)
{
	array->count = 0;
	return !count || bc_array_append(array, count, element_size);
}

int bc_pbr_reserve(struct bc_pbr_context **slot, const struct bc_scene *scene,
		   const struct bc_frame *frame, uint32_t draw_count, struct bc_workers *workers,
		   struct bc_error *error)
{
	if (!*slot)
		*slot = calloc(1, sizeof **slot);
	struct bc_pbr_context *context = *slot;
	if (!context)
		return bc_fail_memory(error);
	const struct scene_requirements requirements = get_scene_requirements(scene);
	const int first_slice = (int)(requirements.min_roughness * (BC_ENVIRONMENT_SLICES - 1));
	context->has_transmission = requirements.transmission;
	if (!resize_array(&context->draws, draw_count, sizeof(struct bc_pbr_draw)) ||
	    !resize_array(&context->lights, requirements.light_count,
			  sizeof(struct bc_pbr_light)) ||
	    (requirements.transmission && bc_backdrop_reserve(&context->backdrop, frame) < 0) ||
	    (!scene->environment && bc_environment_prefilter(&context->studio, first_slice,
							     bc_draw_studio, nullptr, workers) < 0))
		return bc_fail_memory(error);
	return 0;
}

struct draw_job {
	struct bc_pbr_context *context;
	const struct bc_pbr_frame *frame;
};

static void transform_draws(void *user, size_t index, [[maybe_unused]] int worker)
{
	const struct draw_job *job = user;
	struct bc_pbr_draw *draws = job->context->draws.data;
	const size_t end = BC_MIN((index + 1) * DRAWS_PER_JOB, job->frame->draw_count);
	for (size_t i = index * DRAWS_PER_JOB; i < end; i++) {
		bc_pbr_draw_set_transform(&draws[i], &job->context->view, job->frame->frustum,
					  &job->frame->model_views[i]);
		job->frame->pass->draws[i].pbr = &draws[i];
	}
}

/* An object's lights affect only that object. Draws are in the order of their objects. */
static void transform_lights(struct bc_pbr_context *context, const struct bc_pbr_frame *frame)
{
	const struct bc_scene *scene = frame->frustum->scene;
	struct bc_pbr_draw *draws = context->draws.data;
	struct bc_pbr_light *lights = context->lights.data;
	size_t used = 0;
	for (uint32_t i = 0; i < frame->draw_count; i++) {
		const uint32_t object = frame->pass->draws[i].object;
		if (i && object == frame->pass->draws[i - 1].object) {
			draws[i].lights = draws[i - 1].lights;
			draws[i].light_count = draws[i - 1].light_count;
			continue;
		}
		draws[i].lights = lights ? lights + used : nullptr;
		draws[i].light_count =
			lights ? bc_pbr_transform_lights(lights + used, &scene->camera,
							 &scene->objects[object])
			       : 0;
		used += (size_t)draws[i].light_count;
	}
}

void bc_pbr_begin_frame(struct bc_pbr_context *context, const struct bc_pbr_frame *frame)
{
	const struct bc_scene *scene = frame->frustum->scene;
	struct bc_pbr_view *view = &context->view;
	view->environment = scene->environment ? scene->environment : &context->studio;
	view->exposure = scene->exposure ? bc_fixed_to_float(scene->exposure) : 1;
	bc_pbr_view_set_projection(view, frame->frustum, &frame->pass->frame);
	frame->pass->pbr_view = view;
	bc_workers_run(frame->workers, transform_draws, &(struct draw_job){ context, frame },
		       BC_DIVIDE_UP(frame->draw_count, DRAWS_PER_JOB));
	transform_lights(context, frame);
	if (context->has_transmission)
		bc_backdrop_draw(&context->backdrop, view, frame);
}

void bc_pbr_destroy(struct bc_pbr_context *context)
{
	if (!context)
		return;
	bc_environment_finish(&context->studio);
	bc_backdrop_finish(&context->backdrop);
	bc_array_finish(&context->draws);
	bc_array_finish(&context->lights);
	free(context);
}
