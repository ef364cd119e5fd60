#include "app/input/view.h"

#include "base/common.h"

#include <stdlib.h>
#include <string.h>

#define FULL_TURN BC_FIXED(360)
#define DEFAULT_AXIS_SPIN BC_FIXED(30)
#define SWAY_PERIOD (8 * BC_SECOND)
#define MIN_ZOOM (BC_ONE / 4)
#define MAX_ZOOM BC_FIXED(8)
#define MIN_FOV (BC_ONE / 50)
#define MAX_TILT BC_FIXED(110)
#define MIN_INERTIA BC_FIXED(2)
#define MAX_INERTIA BC_FIXED(720)

/* After a release, the spin waits RESUME_DELAY and then accelerates over EASE_IN_DURATION. */
#define RESUME_DELAY (4 * BC_SECOND)
#define EASE_IN_DURATION BC_SECOND
/* A contact that does not move for this long is a raindrop or a stuck button. */
#define HOLD_TIMEOUT (30 * BC_SECOND)
/* Of exponential decay. */
#define INERTIA_TIME_CONSTANT (500 * BC_MILLISECOND)
#define RECENTER_TIME_CONSTANT (400 * BC_MILLISECOND)

static bool is_spinning(const struct view *view)
{
	const struct bc_vec3 *spin = &view->motion.spin;
	return !view->paused && (spin->x || spin->y || spin->z || view->sway);
}

/* Returns angle + spin x time modulo 360 degrees, in steps that cannot overflow. */
static bc_fixed advance_angle(bc_fixed angle, bc_fixed spin, int64_t time)
{
	const int64_t split = 1 << 20, seconds = time / BC_SECOND;
	bc_fixed degrees_per_second = spin % FULL_TURN;
	angle += degrees_per_second * split % FULL_TURN * (seconds / split) % FULL_TURN;
	angle += degrees_per_second * (seconds % split) % FULL_TURN;
	return (angle + bc_fixed_multiply(spin, fixed_from_billionths(time % BC_SECOND))) %
	       FULL_TURN;
}

/* One Newton iteration, M (3 - M'M) / 2, so that rounding errors do not accumulate into a shear. */
static struct bc_transform orthonormalize(struct bc_transform rotation)
{
	struct bc_transform step = {};
	for (int i = 0; i < 3; i++) {
		for (int j = 0; j < 3; j++) {
			bc_fixed sum = i == j ? BC_FIXED(3) : 0;
			for (int k = 0; k < 3; k++)
				sum -= bc_fixed_multiply(rotation.m[k][i], rotation.m[k][j]);
			step.m[i][j] = sum / 2;
		}
	}
	return bc_transform_multiply(rotation, step);
}

static struct bc_transform compute_tumble(const struct view *view)
{
	struct bc_motion tumble = { .spin = view->motion.spin, .tumble = true };
	return bc_transform_multiply(bc_motion_at(&tumble, view->elapsed), view->base_rotation);
}

/* Moves the time origin of the motion to now, so that its parameters can change without a jump. */
static void rebase_motion(struct view *view)
{
	struct bc_vec3 *angles = &view->motion.angles, spin = view->motion.spin;
	if (view->motion.tumble)
		view->base_rotation = orthonormalize(compute_tumble(view));
	else
		*angles = (struct bc_vec3){ advance_angle(angles->x, spin.x, view->elapsed),
					    advance_angle(angles->y, spin.y, view->elapsed),
					    advance_angle(angles->z, spin.z, view->elapsed) };
	view->elapsed = 0;
}

static bool has_base_rotation(const struct view *view)
{
	struct bc_transform identity = bc_transform_identity();
	return memcmp(&view->base_rotation, &identity, sizeof identity) != 0;
}

void view_reset(struct view *view, const struct bc_motion *motion)
{
	*view = (struct view){ .configured = *motion,
			       .motion = *motion,
			       .base_rotation = bc_transform_identity(),
			       .sway = view->sway,
			       .zoom = BC_ONE,
			       .paused = view->paused,
			       .now = view->now,
			       .is_animated = view->is_animated,
			       .animation_speed = view->animation_speed,
			       .animation_base = view->animation_base,
			       .animation_elapsed = view->animation_elapsed,
			       .pointer_zoom = BC_ONE };
}

void view_set_motion(struct view *view, const struct bc_motion *motion)
{
	if (memcmp(&motion->spin, &view->configured.spin, sizeof motion->spin) != 0 ||
	    motion->tumble != view->configured.tumble) {
		rebase_motion(view);
		view->motion.spin = motion->spin;
		view->motion.tumble = motion->tumble;
	}
	view->motion.pivot = motion->pivot;
	view->motion.position = motion->position;
	view->configured = *motion;
}

void view_toggle_axis(struct view *view, int axis)
{
	struct bc_vec3 *now = &view->motion.spin, *configured = &view->configured.spin;
	bc_fixed *spins[] = { &now->x, &now->y, &now->z };
	bc_fixed configured_spins[] = { configured->x, configured->y, configured->z };
	rebase_motion(view);
	if (*spins[axis])
		*spins[axis] = 0;
	else
		*spins[axis] = configured_spins[axis] ? configured_spins[axis] : DEFAULT_AXIS_SPIN;
}

void view_rotate(struct view *view, struct rotation rotation)
{
	struct bc_vec3 *angles = &view->motion.angles;
	rebase_motion(view);
	if (view->motion.tumble || view->motion.spin.x || has_base_rotation(view)) {
		struct bc_vec3 degrees = { rotation.down, rotation.right, 0 };
		view->base_rotation = orthonormalize(
			bc_transform_multiply(bc_transform_rotation(degrees), view->base_rotation));
		return;
	}
	/* Preserve the turntable axis. When the model is upside down, that axis is reversed. */
	struct bc_vec3 tilt = { angles->x + view->tilt, 0, 0 };
	bool upside_down = bc_transform_rotation(tilt).m[1][1] < 0;
	angles->x += rotation.down;
	angles->y += upside_down ? -rotation.right : rotation.right;
}

static bc_fixed multiply_zoom(bc_fixed zoom, bc_fixed factor)
{
	zoom = bc_fixed_multiply(zoom, factor);
	return BC_CLAMP(zoom, MIN_ZOOM, MAX_ZOOM);
}

void view_zoom(struct view *view, bc_fixed factor)
{
	view->zoom = multiply_zoom(view->zoom, factor);
}

static void rotate_by_pointer(struct view *view, struct rotation rotation)
{
	view_rotate(view, (struct rotation){ .right = rotation.right });
	view->tilt = BC_CLAMP(view->tilt + rotation.down, -MAX_TILT, MAX_TILT);
}

void view_drag(struct view *view, struct rotation rotation, bc_fixed zoom)
{
	view->inertia = (struct rotation){};
	view->resume_time = view->now + HOLD_TIMEOUT;
	view->pointer_zoom = multiply_zoom(view->pointer_zoom, zoom);
	rotate_by_pointer(view, rotation);
}

void view_release(struct view *view, struct rotation inertia)
{
	view->inertia = (struct rotation){ BC_CLAMP(inertia.right, -MAX_INERTIA, MAX_INERTIA),
					   BC_CLAMP(inertia.down, -MAX_INERTIA, MAX_INERTIA) };
	view->resume_time = view->now + RESUME_DELAY;
}

void view_resume(struct view *view)
{
	view->resume_time = view->now;
}

/* Returns value after step nanoseconds of decay, or 0 once it is below threshold. */
static bc_fixed apply_decay(bc_fixed value, int64_t step, int64_t time_constant, bc_fixed threshold)
{
	value = bc_fixed_multiply(value, time_constant * BC_ONE / (time_constant + step));
	return llabs(value) < threshold ? 0 : value;
}

static void advance_inertia(struct view *view, int64_t step)
{
	struct rotation *inertia = &view->inertia;
	bc_fixed seconds = fixed_from_billionths(step);
	inertia->right = apply_decay(inertia->right, step, INERTIA_TIME_CONSTANT, MIN_INERTIA);
	inertia->down = apply_decay(inertia->down, step, INERTIA_TIME_CONSTANT, MIN_INERTIA);
	rotate_by_pointer(view, (struct rotation){ bc_fixed_multiply(inertia->right, seconds),
						   bc_fixed_multiply(inertia->down, seconds) });
}

/* Eases out the pointer input. Returns the part of step by which the motion advances. */
static int64_t advance_resume(struct view *view, int64_t step)
{
	int64_t time_resumed = view->now - view->resume_time;
	step = BC_MIN(step, time_resumed);
	view->tilt = apply_decay(view->tilt, step, RECENTER_TIME_CONSTANT, BC_ONE / 50);
	view->pointer_zoom = BC_ONE + apply_decay(view->pointer_zoom - BC_ONE, step,
						  RECENTER_TIME_CONSTANT, BC_ONE / 2000);
	if (time_resumed < EASE_IN_DURATION)
		return step * time_resumed / EASE_IN_DURATION;
	if (!view->tilt && view->pointer_zoom == BC_ONE)
		view->resume_time = 0;
	return step;
}

void view_start_animation(struct view *view, bool is_animated, int64_t speed)
{
	view->is_animated = is_animated;
	view->animation_speed = speed;
	view->animation_base = view->animation_elapsed = 0;
}

void view_set_animation_speed(struct view *view, int64_t speed)
{
	if (speed == view->animation_speed)
		return;
	view->animation_base = view_get_animation_time(view);
	view->animation_elapsed = 0;
	view->animation_speed = speed;
}

/* Exact to the nanosecond at any age. It wraps around once it exceeds 292 years. */
int64_t view_get_animation_time(const struct view *view)
{
	const int64_t speed = view->animation_speed,
		      nanoseconds = view->animation_elapsed % BC_SECOND;
	const int64_t within_second =
		speed / BILLION * nanoseconds + speed % BILLION * nanoseconds / BILLION;
	return (int64_t)((uint64_t)view->animation_base +
			 (uint64_t)speed * (uint64_t)(view->animation_elapsed / BC_SECOND) +
			 (uint64_t)within_second);
}

static bool is_playing(const struct view *view)
{
	return view->is_animated && view->animation_speed && !view->paused;
}

void view_advance(struct view *view, int64_t now)
{
	int64_t step = now - view->now;
	view->now = now;
	if (is_playing(view))
		view->animation_elapsed += step;
	if (view->inertia.right || view->inertia.down)
		advance_inertia(view, step);
	if (now < view->resume_time)
		return;
	/* Without a spin to resume, the model stays as the pointer left it. */
	if (!is_spinning(view)) {
		view->resume_time = 0;
		return;
	}
	if (view->resume_time)
		step = advance_resume(view, step);
	view->elapsed += step;
	view->sway_time = view->sway ? (view->sway_time + step % SWAY_PERIOD) % SWAY_PERIOD : 0;
}

int64_t view_get_deadline(const struct view *view)
{
	if (is_playing(view) || view->inertia.right || view->inertia.down)
		return view->now;
	if (view->now < view->resume_time)
		return view->resume_time;
	return is_spinning(view) ? view->now : NEVER;
}

/* The motion followed by a screen-space rotation, both about the pivot. */
static struct bc_transform compute_transform(const struct view *view)
{
	const struct bc_motion *motion = &view->motion;
	struct bc_vec3 pivot = motion->pivot, position = motion->position;
	struct bc_motion local = { .angles = motion->angles,
				   .spin = motion->spin,
				   .pivot = pivot,
				   .position = { -pivot.x, -pivot.y, -pivot.z } };
	struct bc_transform rotation =
		bc_transform_multiply(bc_transform_rotation((struct bc_vec3){ view->tilt, 0, 0 }),
				      motion->tumble ? compute_tumble(view) : view->base_rotation);
	rotation.m[0][3] = pivot.x + position.x;
	rotation.m[1][3] = pivot.y + position.y;
	rotation.m[2][3] = pivot.z + position.z;
	return bc_transform_multiply(rotation,
				     bc_motion_at(&local, motion->tumble ? 0 : view->elapsed));
}

struct bc_transform view_get_transform(const struct view *view)
{
	struct view swayed = *view;
	if (view->sway) {
		struct bc_vec3 phase = { .z = 360 * bc_fixed_divide(view->sway_time, SWAY_PERIOD) };
		bc_fixed sine = bc_transform_rotation(phase).m[1][0];
		swayed.motion.angles.y += bc_fixed_multiply(view->sway, sine);
	}
	if (view->tilt || has_base_rotation(view))
		return compute_transform(&swayed);
	return bc_motion_at(&swayed.motion, view->elapsed);
}

/* The axis of the only angle that changes, or of the tumble, in screen space. */
static struct bc_vec3 get_spin_axis(const struct view *view)
{
	const struct bc_vec3 spin = view->motion.spin, angles = view->motion.angles;
	struct bc_transform outer = bc_transform_rotation((struct bc_vec3){ view->tilt, 0, 0 });
	if (view->motion.tumble && !view->sway)
		return bc_transform_point(outer,
					  (struct bc_vec3){ spin.x / 2, spin.y / 2, spin.z / 2 });
	/* Rotations that follow the changing one carry its axis along. */
	struct bc_vec3 later_angles = { angles.x, spin.z ? angles.y : 0, 0 };
	outer = bc_transform_multiply(bc_transform_multiply(outer, view->base_rotation),
				      bc_transform_rotation(later_angles));
	return bc_transform_point(outer, (struct bc_vec3){ spin.x ? BC_ONE : 0,
							   spin.y || view->sway ? BC_ONE : 0,
							   spin.z ? BC_ONE : 0 });
}

struct bc_sweep view_get_sweep(const struct view *view, struct bc_transform *transform)
{
	const struct bc_vec3 spin = view->motion.spin;
	const bool spins = spin.x || spin.y || spin.z;
	struct view initial = *view;
	initial.elapsed = initial.sway_time = 0;
	initial.motion.position = (struct bc_vec3){};
	*transform = view_get_transform(&initial);
	int axis_count = !!spin.x + (spin.y || view->sway) + !!spin.z;
	return (struct bc_sweep){
		.pivot = view->motion.pivot,
		.axis = get_spin_axis(view),
		.amplitude = spins ? 0 : view->sway,
		.any_orientation = view->motion.tumble ? spins && view->sway : axis_count > 1,
	};
}

bool view_is_zoomed_in(const struct view *view)
{
	return multiply_zoom(view->zoom, view->pointer_zoom) > BC_ONE;
}

void view_apply_zoom(const struct view *view, struct bc_camera *camera)
{
	/* Zooming in narrows the field of view, so the camera never enters the model. */
	bc_fixed zoom = multiply_zoom(view->zoom, view->pointer_zoom);
	if (zoom < BC_ONE)
		camera->distance = bc_fixed_divide(camera->distance, zoom);
	else if (zoom > BC_ONE && camera->fov > MIN_FOV)
		camera->fov = BC_MAX(bc_fixed_divide(camera->fov, zoom), MIN_FOV);
}
