#include "app/presenter/scene.h"

#include "base/common.h"

#define NEAR_PLANE (BC_ONE / 50)

/* With --bounds, the default camera shows the unit sphere, at one scale for every model. */
bool uses_auto_framing(const struct settings *settings)
{
	return settings->distance == UNSET && !settings->bounds[3];
}

struct bc_motion get_motion(const struct settings *settings)
{
	return (struct bc_motion){ .angles = settings->angles,
				   .spin = settings->sway ? (struct bc_vec3){} : settings->spin,
				   .tumble = settings->tumble,
				   .pivot = settings->pivot,
				   .position = settings->position };
}

struct bc_print_view get_print_view(const struct settings *settings)
{
	/* The setting is in billionths of a percent. The shifts keep the product within 64 bits. */
	const bool in_progress = settings->progress != UNSET;
	return (struct bc_print_view){
		.in_progress = in_progress,
		.hide_bed = !settings->bed,
		.progress = in_progress ? settings->progress * (BC_ONE >> 8) /
						  (100 * (int64_t)BILLION >> 8)
					: BC_ONE,
		.ghost_opacity = settings->ghost,
	};
}

/* The caption's plate would then dim nothing else, and show as a box in the shadow. */
static bool has_only_shadow_behind_caption(const struct scene_inputs *inputs,
					   const struct assets *assets)
{
	const struct settings *settings = inputs->settings;
	const struct bc_vec3 position = settings->position;
	return inputs->shadow && uses_auto_framing(settings) && !view_is_zoomed_in(inputs->view) &&
	       !position.x && !position.y && !position.z && !assets_get(assets, ASSET_BACKGROUND) &&
	       !settings->background.is_transparent;
}

static struct bc_overlay compose_overlay(const struct scene_inputs *inputs,
					 const struct assets *assets)
{
	const struct settings *settings = inputs->settings;
	struct bc_overlay overlay = { .caption = inputs->caption,
				      .note = inputs->osd_text[0] ? inputs->osd_text : nullptr,
				      .show_progress = inputs->progress != UNSET,
				      .progress = (int)(inputs->progress / BILLION),
				      .font = assets_get(assets, ASSET_FONT),
				      .caption_scale = settings->text_size,
				      .has_caption_color = settings->text_color != UNSET,
				      .caption_color = (uint32_t)BC_MAX(settings->text_color, 0),
				      .logo = assets_get(assets, ASSET_LOGO),
				      .hide_plate =
					      has_only_shadow_behind_caption(inputs, assets) };
	if (!inputs->model && !overlay.show_progress && inputs->load_percent != UNSET) {
		overlay.show_progress = true;
		overlay.progress = inputs->load_percent;
	}
	return overlay;
}

void scene_compose(struct composed_scene *composed, const struct scene_inputs *inputs,
		   const struct assets *assets)
{
	const struct settings *settings = inputs->settings;
	struct bc_scene *scene = &composed->scene;
	composed->objects[0] = (struct bc_object){ .model = inputs->model,
						   .pose = inputs->pose,
						   .print = get_print_view(settings),
						   .recolor = settings->color != UNSET,
						   .color = (uint32_t)BC_MAX(settings->color, 0) };
	composed->animation_time = inputs->pose ? view_get_animation_time(inputs->view) : 0;
	*scene = bc_scene_default();
	scene->objects = composed->objects;
	if (settings->distance != UNSET)
		scene->camera.distance = settings->distance;
	scene->camera.near_plane = NEAR_PLANE;
	scene->camera.fov = settings->fov;
	scene->camera.projection = (enum bc_projection)settings->projection;
	if (inputs->model) {
		scene->object_count = 1;
		composed->objects[0].transform = view_get_transform(inputs->view);
	}
	if (inputs->shadow)
		composed->objects[scene->object_count++] =
			(struct bc_object){ inputs->shadow,
					    .transform = composed->objects[0].transform };
	scene->shading = (enum bc_shading)settings->shading;
	scene->environment = assets_get(assets, ASSET_ENVIRONMENT);
	scene->exposure = settings->exposure;
	if (settings->antialias != UNSET)
		scene->samples = settings->antialias;
	scene->background = settings->background.color;
	scene->background_gradient = settings->background.is_gradient;
	scene->background_bottom = settings->background.bottom_color;
	scene->background_image = assets_get(assets, ASSET_BACKGROUND);
	scene->transparent_background = settings->background.is_transparent;
	scene->overlay = compose_overlay(inputs, assets);
}
