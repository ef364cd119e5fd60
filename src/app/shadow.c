#include "app/shadow.h"

#include "app/log.h"

#define AUTO_OPACITY 170

/* The model's Y axis stays in the screen's vertical plane, and points up. */
static bool is_upright(const struct settings *settings)
{
	const struct bc_transform tilt = bc_transform_rotation(settings->angles);
	return !settings->spin.x && !settings->spin.z &&
	       !(settings->tumble && settings->angles.x) &&
	       settings->angles.z % (360 * BC_ONE) == 0 && tilt.m[1][1] > 0;
}

static int get_opacity(const struct settings *settings)
{
	if (settings->shadow != UNSET)
		return (int)(settings->shadow * 255 / BILLION);
	/* Black on black would cost time and show nothing. */
	const struct background_spec *background = &settings->background;
	const bool is_visible = background->color || background->bottom_color ||
				background->is_transparent ||
				option_value_is_path(&options[OPTION_BACKGROUND],
						     settings->strings[OPTION_BACKGROUND]);
	return settings->shading == BC_SHADING_PBR && is_visible && is_upright(settings)
		       ? AUTO_OPACITY
		       : 0;
}

const struct bc_model *ground_shadow_update(struct ground_shadow *shadow,
					    const struct bc_model *model,
					    const struct settings *settings)
{
	/* G-code has a bed instead. */
	if (model && bc_model_get_info(model).segments)
		return nullptr;
	/* These shadings would draw the quad that carries the shadow. */
	const bool shows_quad = settings->shading == BC_SHADING_WIRE ||
				settings->shading == BC_SHADING_AREA ||
				settings->shading == BC_SHADING_ASCII;
	const int opacity = model && !shows_quad ? get_opacity(settings) : 0;
	if (!opacity)
		return nullptr;
	if (opacity != shadow->opacity) {
		ground_shadow_finish(shadow);
		struct bc_error error;
		if (bc_model_create_shadow(model, opacity, &shadow->model, &error) < 0)
			log_once(0, "warning: no ground shadow: %s", error.message);
		shadow->opacity = opacity;
	}
	return shadow->model;
}

void ground_shadow_finish(struct ground_shadow *shadow)
{
	bc_model_destroy(shadow->model);
	*shadow = (struct ground_shadow){};
}
