#include "render/kernel/toolpath/hexagons.h"

#include "render/kernel/toolpath/depth_pyramid.h"

#define INITIAL_TEST_CREDIT 4
#define TEST_PROBE_INTERVAL 8

/* A plane's values in the first vector of a box, its steps per pixel, and its offset to each
 * sample. */
struct plane_steps {
	vint value, dx, dy, sample_offsets[BC_MAX_SAMPLES];
};

BC_INLINE struct plane_steps load_plane(const struct hexagon_queue *queue, int plane, uint32_t slot,
					int sample_count)
{
	const vint dx = v_broadcast_u32(queue->dx[plane][slot]),
		   dy = v_broadcast_u32(queue->dy[plane][slot]);
	struct plane_steps steps = { .dx = dx * PIXEL, .dy = dy * PIXEL };
	steps.value = v_broadcast_u32(queue->value[plane][slot]) + v_ramp(steps.dx);
	UNROLLED
	for (int sample = 0; sample < sample_count; sample++)
		steps.sample_offsets[sample] =
			SAMPLE_DELTA(dx, dy, sample_count, sample) * (PIXEL >> SAMPLE_GRID_BITS);
	return steps;
}

/* Any of the three planes bounds the depth. Lanes beyond the box can only make the test fail. */
BC_INLINE bool is_hexagon_occluded(const uint32_t *sample_buffers,
				   const struct hexagon_queue *queue, uint32_t slot,
				   int sample_count)
{
	struct plane_steps plane = load_plane(queue, HEXAGON_PLANE_COUNT - 1, slot, sample_count);
	const uint32_t height = queue->height[slot];
	const uint32_t *column = sample_buffers + queue->offset[slot] + DEPTH_OFFSET;
	vint is_visible = {};
	for (int width = (int)queue->width[slot]; width > 0;
	     width -= BC_LANES, column += BC_LANES) {
		vint depth = plane.value, is_nearer = {};
		const uint32_t *depths = column, *end = column + height * PITCH;
		do {
			UNROLLED
			for (int sample = 0; sample < sample_count; sample++)
				is_nearer |=
					v_greater(depth + plane.sample_offsets[sample],
						  v_load(depths + sample * SAMPLE_BUFFER_SIZE));
			depth += plane.dy;
			depths += PITCH;
		} while (depths != end);
		is_visible |= is_nearer & v_greater(v_broadcast(width), v_lane_indices());
		plane.value += plane.dx * BC_LANES;
	}
	return !v_any_negative(is_visible);
}

/* The test costs about a fifth of drawing, so it continues only while it succeeds that often. */
BC_INLINE void remove_occluded(const struct tile *tile, struct hexagon_queue *queue,
			       int sample_count)
{
	int kept = 0, credit = INITIAL_TEST_CREDIT;
	for (int i = 0; i < queue->count; i++) {
		const uint32_t slot = queue->slots[kept] = queue->slots[i];
		bool is_hidden = false;
		if (credit > 0 || i % TEST_PROBE_INTERVAL == 0) {
			is_hidden = is_hexagon_occluded(tile->sample_buffers, queue, slot,
							sample_count);
			credit = BC_MAX(credit + (is_hidden ? INITIAL_TEST_CREDIT : -1), 0);
		}
		kept += !is_hidden;
	}
	queue->count = kept;
}

/* To the shader, a hexagon is a flat triangle whose attribute planes are constant. */
static void set_up_shading(struct tile *tile, const struct hexagon_queue *queue,
			   uint32_t *visibility)
{
	struct primitive_list list;
	struct primitive_batch batch = { .list = &list };
	for (int k = 0; k < 3; k++)
		batch.screen[k].component[BC_W] = (vint)R_CONSTANT(1, ATTRIBUTE_BITS - 1);
	batch.gradients.shift = v_broadcast(ORIGIN_OFFSET_BITS);
	list.count = queue->count;
	for (int i = 0; i < list.count; i++)
		list.normals[i] = queue->normal[queue->slots[i]];
	v_store(list.normals + list.count, v_broadcast_u32(queue->normal[queue->slots[0]]));
	for (; batch.first < list.count; batch.first += BC_LANES) {
		v_store(list.indices + batch.first, v_broadcast_u32(BC_TRIANGLE_FLAT));
		v_store(visibility + batch.first, tile->state.shader->set_up(tile, &batch));
	}
}

BC_INLINE void rasterize_hexagon(uint32_t *sample_buffers, const struct hexagon_queue *queue,
				 uint32_t slot, vint visibility, int sample_count)
{
	struct plane_steps planes[HEXAGON_PLANE_COUNT];
	vint limits[FIRST_DEPTH_PLANE];
	UNROLLED
	for (int k = 0; k < HEXAGON_PLANE_COUNT; k++)
		planes[k] = load_plane(queue, k, slot, sample_count);
	UNROLLED
	for (int k = 0; k < FIRST_DEPTH_PLANE; k++)
		limits[k] = v_broadcast_u32(queue->slab_limit[k][slot]);
	const uint32_t height = queue->height[slot];
	uint32_t *column = sample_buffers + queue->offset[slot];
	for (int width = (int)queue->width[slot];; column += BC_LANES) {
		vint row_values[HEXAGON_PLANE_COUNT];
		UNROLLED
		for (int k = 0; k < HEXAGON_PLANE_COUNT; k++)
			row_values[k] = planes[k].value;
		uint32_t *samples = column, *end = column + height * PITCH;
		do {
			UNROLLED
			for (int sample = 0; sample < sample_count; sample++) {
				vint values[HEXAGON_PLANE_COUNT];
				UNROLLED
				for (int k = 0; k < HEXAGON_PLANE_COUNT; k++)
					values[k] =
						row_values[k] + planes[k].sample_offsets[sample];
				update_visibility(samples + sample * SAMPLE_BUFFER_SIZE,
						  v_greater(values[0], limits[0]) |
							  v_greater(values[1], limits[1]) |
							  v_greater(values[2], limits[2]),
						  v_min(v_min(values[3], values[4]), values[5]),
						  visibility);
			}
			UNROLLED
			for (int k = 0; k < HEXAGON_PLANE_COUNT; k++)
				row_values[k] += planes[k].dy;
			samples += PITCH;
		} while (samples != end);
		width -= BC_LANES;
		if (width <= 0)
			break;
		UNROLLED
		for (int k = 0; k < HEXAGON_PLANE_COUNT; k++)
			planes[k].value += planes[k].dx * BC_LANES;
	}
}

BC_INLINE void draw_with_sample_count(struct tile *tile, struct hexagon_queue *queue,
				      int sample_count)
{
	uint32_t visibility[HEXAGON_CAPACITY];
	remove_occluded(tile, queue, sample_count);
	set_up_shading(tile, queue, visibility);
	for (int i = 0; i < queue->count; i++)
		rasterize_hexagon(tile->sample_buffers, queue, queue->slots[i],
				  v_broadcast_u32(visibility[i]), sample_count);
}

void draw_hexagons(struct tile *tile, struct hexagon_queue *queue)
{
	if (!queue->count)
		return;
	int box[4];
	reduce_lane_boxes(&queue->bounds, box);
	reserve_setup_data(tile, queue->count);
	prepare_box(tile, box, true);
	if (tile->sample_count == 1)
		draw_with_sample_count(tile, queue, 1);
	else
		draw_with_sample_count(tile, queue, BC_MAX_SAMPLES);
	invalidate_depth_pyramid(tile, box, queue->count);
}
