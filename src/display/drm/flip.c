#include "display/drm/head.h"

#include "base/common.h"

#include <errno.h>
#include <string.h>

/* A full frame takes several hundred milliseconds on a slow SPI panel. */
#define FLIP_TIMEOUT BC_SECOND
#define MAX_FLIP_FAILURES 3

static void end_flip(struct bc_head *head)
{
	head->screen.presenting = false;
	head->flip_deadline = 0;
}

static void handle_flip_event(int fd, unsigned sequence, [[maybe_unused]] unsigned seconds,
			      [[maybe_unused]] unsigned microseconds, void *user)
{
	struct bc_head *head = user;
	if (!head->card || head->card->fd != fd || !head->screen.presenting)
		return;
	/* Without vblank the event is immediate and its sequence number is constant. */
	head->screen.has_vblank = sequence != head->sequence;
	head->sequence = sequence;
	head->flip_failure_count = 0;
	end_flip(head);
}

void bc_card_read_events(const struct bc_card *card)
{
	drmEventContext handlers = { .version = 2, .page_flip_handler = handle_flip_event };
	(void)drmHandleEvent(card->fd, &handlers);
}

/* Commits the back buffer, magnified by scale, with the blob of damage clips unless that is 0. Uses
 * the ioctl directly, because drmModeAtomicAlloc() allocates. */
static int commit_plane(struct bc_head *head, int scale, uint32_t damage_blob, uint32_t flags)
{
	uint32_t count = 1, properties[4] = { head->framebuffer_property };
	uint64_t values[4] = { head->buffers[head->back_index].framebuffer };
	if (damage_blob) {
		properties[count] = head->damage_property;
		values[count++] = damage_blob;
	}
	if (scale != head->front_scale) {
		/* The source rectangle is in Q16.16. */
		properties[count] = head->source_width_property;
		values[count++] = (uint64_t)BC_DIVIDE_UP(head->screen.width, scale) << 16;
		properties[count] = head->source_height_property;
		values[count++] = (uint64_t)BC_DIVIDE_UP(head->screen.height, scale) << 16;
	}
	struct drm_mode_atomic commit = {
		.flags = flags,
		.count_objs = 1,
		.objs_ptr = (uintptr_t)&head->plane,
		.count_props_ptr = (uintptr_t)&count,
		.props_ptr = (uintptr_t)properties,
		.prop_values_ptr = (uintptr_t)values,
		.user_data = (uintptr_t)head,
	};
	return drmIoctl(head->card->fd, DRM_IOCTL_MODE_ATOMIC, &commit) < 0 ? -errno : 0;
}

static int flip_atomic(struct bc_head *head, struct bc_rect damage)
{
	int fd = head->card->fd;
	struct drm_mode_rect clip = { damage.x, damage.y, damage.x + damage.width,
				      damage.y + damage.height };
	uint32_t blob = 0;
	if (head->damage_property)
		(void)drmModeCreatePropertyBlob(fd, &clip, sizeof clip, &blob);
	int err = commit_plane(head, head->back_scale, blob,
			       DRM_MODE_PAGE_FLIP_EVENT | DRM_MODE_ATOMIC_NONBLOCK);
	if (blob)
		(void)drmModeDestroyPropertyBlob(fd, blob);
	return err;
}

bool bc_head_set_scale(struct bc_head *head, int scale)
{
	const unsigned bit = 1U << scale;
	if (head->method != BC_FLIP_ATOMIC || head->screen.buffer_count != 2 ||
	    !head->is_scanning_out || head->rejected_scales & bit)
		return false;
	if (!(head->accepted_scales & bit) &&
	    commit_plane(head, scale, 0, DRM_MODE_ATOMIC_TEST_ONLY) < 0) {
		head->rejected_scales |= bit;
		return false;
	}
	head->accepted_scales |= bit;
	head->back_scale = scale;
	return true;
}

static int request_flip(struct bc_head *head, struct bc_rect damage)
{
	if (head->method == BC_FLIP_ATOMIC)
		return flip_atomic(head, damage);
	return drmModePageFlip(head->card->fd, head->crtc,
			       head->buffers[head->back_index].framebuffer,
			       DRM_MODE_PAGE_FLIP_EVENT, head);
}

static bool is_device_lost(int err)
{
	return err == -EACCES || err == -ENODEV;
}

static int mark_dirty(struct bc_head *head, int buffer, struct bc_rect damage)
{
	drmModeClip clip = { (uint16_t)damage.x, (uint16_t)damage.y,
			     (uint16_t)(damage.x + damage.width),
			     (uint16_t)(damage.y + damage.height) };
	int err = head->dirty_fb_unsupported
			  ? 0
			  : drmModeDirtyFB(head->card->fd, head->buffers[buffer].framebuffer, &clip,
					   1);
	head->dirty_fb_unsupported |= err == -ENOSYS;
	return is_device_lost(err) ? -ENODEV : 0;
}

static void count_flip_failure(struct bc_head *head)
{
	if (++head->flip_failure_count < MAX_FLIP_FAILURES || head->method == BC_FLIP_NONE)
		return;
	head->flip_failure_count = 0;
	head->method++;
}

/* Keeps the front buffer. */
static void switch_to_single_buffer(struct bc_head *head)
{
	bc_dumb_buffer_finish(&head->buffers[head->back_index], head->card->fd);
	head->back_index ^= 1;
	head->screen.buffer_count = 1;
	head->screen.has_vblank = false;
	head->changed = true;
}

static int present_by_modeset(struct bc_head *head, struct bc_rect damage)
{
	/* A modeset would show a scaled frame unmagnified, so that is dropped and drawn again. */
	if (head->back_scale > 1) {
		head->rejected_scales |= 1U << head->back_scale;
		head->changed = true;
		return 0;
	}
	int err = bc_head_set_mode(head, head->back_index);
	if (err < 0 || !head->is_scanning_out)
		return err;
	if (head->screen.buffer_count == 1)
		return mark_dirty(head, head->back_index, damage);
	head->back_index ^= 1;
	if (head->method == BC_FLIP_NONE)
		switch_to_single_buffer(head);
	return 0;
}

int bc_head_present(struct bc_head *head, struct bc_rect damage)
{
	/* The kernel treats empty damage as full damage. */
	if (bc_rect_is_empty(damage))
		damage = (struct bc_rect){ 0, 0, 1, 1 };
	if (!head->is_scanning_out)
		return present_by_modeset(head, damage);
	if (head->screen.buffer_count == 1)
		return mark_dirty(head, head->back_index, damage);
	int err = request_flip(head, damage);
	if (err == -EBUSY) {
		bc_card_read_events(head->card);
		err = request_flip(head, damage);
	}
	if (is_device_lost(err))
		return -ENODEV;
	if (err < 0) {
		if (err != -EBUSY && head->back_scale == 1)
			count_flip_failure(head);
		return present_by_modeset(head, damage);
	}
	head->screen.presenting = true;
	head->front_scale = head->back_scale;
	head->flip_deadline = bc_get_monotonic_time() + FLIP_TIMEOUT;
	head->back_index ^= 1;
	return 0;
}

void bc_head_check_flip_timeout(struct bc_head *head, int64_t now)
{
	if (!head->flip_deadline || now < head->flip_deadline)
		return;
	/* The front buffer is now unknown. */
	end_flip(head);
	count_flip_failure(head);
	head->is_scanning_out = false;
	head->changed = true;
}

void bc_head_set_power(struct bc_head *head, bool on)
{
	if (head->powered_off == !on)
		return;
	head->powered_off = !on;
	/* A firmware framebuffer ignores DPMS, so clear it too. A disabled CRTC stays disabled: a
	 * modeset would wake the monitor, whose hotplug event would cause another modeset. */
	int front_index = bc_head_get_front_index(head);
	if (!on && (head->modeset_attempted || head->saved_crtc.mode_valid) &&
	    !bc_head_is_exhausted(head)) {
		memset(head->buffers[front_index].pixels, 0, head->buffers[front_index].size);
		if (bc_head_set_mode(head, front_index) == 0 && head->is_scanning_out)
			(void)mark_dirty(
				head, front_index,
				(struct bc_rect){ 0, 0, head->screen.width, head->screen.height });
	}
	uint32_t dpms = bc_card_get_property(head->card, head->connector, "DPMS").id;
	(void)drmModeConnectorSetProperty(head->card->fd, head->connector, dpms,
					  on ? DRM_MODE_DPMS_ON : DRM_MODE_DPMS_OFF);
	head->is_scanning_out = false;
}
