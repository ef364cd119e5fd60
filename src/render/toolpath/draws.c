#include "render/toolpath/draws.h"

#include "math/fixed.h"

/* Beads gain their round shading between these layer heights in pixels. Thinner layers would beat
 * against the pixel grid. */
#define MIN_ROUND_PIXELS 4
#define MAX_ROUND_PIXELS 9
#define WEIGHT_ONE (1 << BC_BEAD_WEIGHT_BITS)

uint32_t bc_toolpath_count_groups(const struct bc_toolpath *toolpath)
{
	/* The printed segments and the ghost share one group. */
	return bc_geometry_count_groups(&toolpath->geometry) + 1 +
	       bc_geometry_count_groups(toolpath->bed->drawables[0].geometry) +
	       bc_geometry_count_groups(toolpath->nozzle->drawables[0].geometry);
}

static uint32_t find_meshlet(const struct bc_geometry *geometry, uint32_t segment)
{
	uint32_t low = 0;
	for (uint32_t high = geometry->meshlet_count; high - low > 1;) {
		const uint32_t middle = low + (high - low) / 2;
		if (geometry->meshlets[middle].data <= segment * BC_SEGMENT_WORDS)
			low = middle;
		else
			high = middle;
	}
	return low;
}

/* An incomplete layer covers about as many segments of the layer below as it has itself. */
static uint32_t find_first_top_segment(const struct bc_toolpath *toolpath, uint32_t end_segment)
{
	const uint32_t layer = bc_toolpath_find_layer(toolpath, end_segment);
	if (layer < 2)
		return 0;
	const uint32_t *start = &toolpath->layer_starts[layer - 1];
	if (end_segment == toolpath->segment_count)
		return start[0];
	return BC_MIN(start[-1] + (end_segment - start[0]), start[0]);
}

static void init_segment_draw(struct bc_toolpath_draw *draw, const struct bc_toolpath *toolpath,
			      uint32_t first_segment, uint32_t end_segment, uint32_t tint)
{
	const uint32_t first_group =
		find_meshlet(&toolpath->geometry, first_segment) / BC_GROUP_MESHLETS;
	*draw = (struct bc_toolpath_draw){
		.drawable = { .geometry = &draw->geometry,
			      .materials = toolpath->materials,
			      .transform = toolpath->stored_to_model,
			      .node = BC_NONE,
			      .tint = tint | 0xff000000U,
			      .toolpath_draw = draw },
		.toolpath = toolpath,
		.geometry = toolpath->geometry,
		.first_segment = first_segment,
		.end_segment = end_segment,
		.first_top_segment = find_first_top_segment(toolpath, end_segment),
		.opacity = (uint8_t)(tint >> 24),
	};
	draw->geometry.groups += first_group;
	draw->geometry.meshlets += (size_t)first_group * BC_GROUP_MESHLETS;
	draw->geometry.meshlet_count = find_meshlet(&toolpath->geometry, end_segment - 1) + 1 -
				       first_group * BC_GROUP_MESHLETS;
}

static void init_prop_draw(struct bc_toolpath_draw *draw, const struct bc_toolpath *toolpath,
			   const struct bc_model *prop, struct bc_vec3 position)
{
	*draw = (struct bc_toolpath_draw){ .drawable = prop->drawables[0] };
	struct bc_transform *transform = &draw->drawable.transform;
	transform->m[0][3] += position.x;
	transform->m[1][3] += position.y;
	transform->m[2][3] += position.z;
	*transform = bc_transform_multiply(toolpath->millimeters_to_model, *transform);
	draw->drawable.toolpath_draw = draw;
}

uint32_t bc_toolpath_list_draws(const struct bc_object *object, uint32_t tint,
				struct bc_toolpath_draw draws[BC_MAX_TOOLPATH_DRAWS])
{
	const struct bc_toolpath *toolpath = object->model->toolpath;
	const struct bc_print_view *view = &object->print;
	const uint32_t printed_count = view->in_progress
					       ? bc_toolpath_count_printed(toolpath, view->progress)
					       : toolpath->segment_count;
	const uint32_t ghost_alpha =
		(uint32_t)((view->ghost_opacity * (tint >> 24) + BC_ONE / 2) >> 32);
	uint32_t count = 0;
	if (printed_count)
		init_segment_draw(&draws[count++], toolpath, 0, printed_count, tint);
	if (printed_count < toolpath->segment_count && ghost_alpha)
		init_segment_draw(&draws[count++], toolpath, printed_count, toolpath->segment_count,
				  (tint & 0xffffff) | ghost_alpha << 24);
	if (!view->hide_bed)
		init_prop_draw(&draws[count++], toolpath, toolpath->bed, (struct bc_vec3){});
	if (printed_count && printed_count < toolpath->segment_count)
		init_prop_draw(&draws[count++], toolpath, toolpath->nozzle,
			       bc_toolpath_get_nozzle_position(toolpath, printed_count));
	return count;
}

/* Returns pixels, with BC_BEAD_WEIGHT_BITS fractional bits. */
static int64_t project_layer_height(const struct bc_toolpath *toolpath, const struct bc_draw *draw)
{
	int64_t w = draw->clip_matrix[BC_W][3];
	for (int axis = 0; axis < 3; axis++)
		w += (int64_t)draw->clip_matrix[BC_W][axis] * toolpath->hull_center[axis] >>
		     BC_POSITION_BITS;
	const int64_t clip_height = (int64_t)draw->row_length[BC_Y] * toolpath->typical_height >>
				    (BC_POSITION_BITS - BC_GUARD_BITS - BC_BEAD_WEIGHT_BITS);
	return clip_height / BC_MAX(w, draw->min_w);
}

static void set_clip_radii(struct bc_toolpath_draw *toolpath_draw, const struct bc_draw *draw,
			   const struct bc_frame *frame)
{
	const int sizes[4] = { [BC_X] = frame->width, [BC_Y] = frame->height };
	for (int row = 0; row < 4; row++) {
		const bc_fixed parallax =
			(bc_fixed)draw->row_length[BC_W] * sizes[row] >> (BC_GUARD_BITS + 1);
		toolpath_draw->clip_radius[row] =
			(int32_t)bc_length((bc_fixed[3]){ draw->row_length[row], parallax });
	}
}

void bc_toolpath_complete_draw(struct bc_toolpath_draw *toolpath_draw, struct bc_draw *draw,
			       const struct bc_frame *frame)
{
	const struct bc_toolpath *toolpath = toolpath_draw->toolpath;
	if (!toolpath) {
		draw->recolor = false;
		return;
	}
	draw->segments = toolpath_draw;
	set_clip_radii(toolpath_draw, draw, frame);
	const int64_t height = project_layer_height(toolpath, draw);
	toolpath_draw->roundness =
		(int32_t)BC_CLAMP((height - (int64_t)MIN_ROUND_PIXELS * WEIGHT_ONE) /
					  (MAX_ROUND_PIXELS - MIN_ROUND_PIXELS),
				  0, WEIGHT_ONE);

	/* From above, a wall shows its top rather than its side, so its normal tilts with the view.
	 */
	bc_fixed to_eye[3];
	for (int axis = 0; axis < 3; axis++)
		to_eye[axis] =
			draw->eye[axis] -
			((int64_t)draw->eye[3] * toolpath->hull_center[axis] >> BC_POSITION_BITS);
	if (!bc_normalize(to_eye))
		to_eye[2] = BC_ONE;
	const int32_t sine = (int32_t)(to_eye[2] >> (32 - BC_BEAD_WEIGHT_BITS));
	const int32_t up_weight = BC_MIN(sine * sine >> BC_BEAD_WEIGHT_BITS, WEIGHT_ONE);
	toolpath_draw->wall_normal[0] = WEIGHT_ONE - up_weight;
	toolpath_draw->wall_normal[1] = sine < 0 ? -up_weight : up_weight;
}
