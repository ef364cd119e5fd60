/* A card's buffers, modesets and flips. Like an SPI panel, it shows only what it has been sent. */
#include "card.h"

#include "base/common.h"

#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#ifdef BC_HAVE_DRM

#define FULL_DAMAGE ((struct bc_rect){ 0, 0, BC_MAX_FRAME_SIZE, BC_MAX_FRAME_SIZE })

struct fake_card *fake_add_card(int index)
{
	struct fake_card *card = &fake->cards[index];
	const uint32_t types[] = { DRM_MODE_CONNECTOR_HDMIA, DRM_MODE_CONNECTOR_DisplayPort,
				   DRM_MODE_CONNECTOR_Composite };
	card->present = true;
	card->formats[0] = DRM_FORMAT_RGB565;
	card->formats[1] = DRM_FORMAT_XRGB8888;
	for (int i = 0; i < FAKE_CONNECTOR_COUNT; i++)
		card->connectors[i] = (struct fake_connector){
			.type = types[i],
			.connection = i ? DRM_MODE_DISCONNECTED : DRM_MODE_CONNECTED,
			.possible_crtcs = 7,
			.modes = { { 128, 96, 60, DRM_MODE_TYPE_PREFERRED },
				   { 128, 96, 50 },
				   { 64, 48, 60 } },
		};
	card->crtcs[0].framebuffer = FAKE_CONSOLE_FB;
	card->crtcs[0].mode = card->connectors[0].modes[0];
	return card;
}

int fake_card_open(struct fake_card *card)
{
	int ends[2];
	if (card->open_error)
		return -card->open_error;
	if (card->second_fd || pipe2(ends, O_NONBLOCK | O_CLOEXEC) < 0)
		abort();
	if (card->fd) {
		close(ends[1]);
		return card->second_fd = ends[0];
	}
	card->fd = ends[0];
	card->event_fd = ends[1];
	card->master = !card->has_other_master;
	return card->fd;
}

static struct fake_buffer *find_buffer(struct fake_card *card, uint32_t framebuffer)
{
	uint32_t index = framebuffer - FAKE_FRAMEBUFFER;
	return index < FAKE_BUFFER_COUNT && card->buffers[index].has_framebuffer
		       ? &card->buffers[index]
		       : nullptr;
}

static int remove_framebuffer(struct fake_card *card, uint32_t framebuffer)
{
	if (!find_buffer(card, framebuffer))
		return -ENOENT;
	find_buffer(card, framebuffer)->has_framebuffer = false;
	for (struct fake_crtc *crtc = card->crtcs; crtc < card->crtcs + FAKE_CONNECTOR_COUNT;
	     crtc++)
		if (crtc->framebuffer == framebuffer || crtc->pending == framebuffer)
			crtc->framebuffer = crtc->pending = 0;
	return 0;
}

static int destroy_buffer(struct fake_buffer *buffer)
{
	if (buffer->mapped)
		abort(); /* the mapping has leaked */
	if (!buffer->has_framebuffer) {
		free(buffer->pixels);
		*buffer = (struct fake_buffer){};
	}
	return 0;
}

void fake_card_close(struct fake_card *card)
{
	for (uint32_t i = 0; i < FAKE_BUFFER_COUNT; i++) {
		remove_framebuffer(card, FAKE_FRAMEBUFFER + i);
		destroy_buffer(&card->buffers[i]);
	}
	card->fd = card->blobs = 0;
	card->close_count++;
	card->master = false;
	close(card->event_fd);
}

static int create_buffer(struct fake_card *card, struct drm_mode_create_dumb *dumb)
{
	dumb->pitch = dumb->width * dumb->bpp / 8 + card->pitch_padding;
	dumb->size = (uint64_t)dumb->pitch * dumb->height;
	size_t used = dumb->size;
	struct fake_buffer *slot = nullptr;
	for (struct fake_buffer *b = card->buffers; b < card->buffers + FAKE_BUFFER_COUNT; b++) {
		used += b->size;
		slot = b->pixels ? slot : b;
	}
	uint8_t *pixels =
		slot && !(card->memory && used > card->memory) ? calloc(1, dumb->size) : 0;
	if (!pixels)
		return -ENOMEM;
	*slot = (struct fake_buffer){ pixels, dumb->size, dumb->pitch, dumb->bpp / 8 };
	dumb->handle = 1 + (uint32_t)(slot - card->buffers);
	return 0;
}

static int add_framebuffer(struct fake_card *card, struct drm_mode_fb_cmd2 *request)
{
	struct fake_buffer *buffer = &card->buffers[request->handles[0] - 1];
	if (request->pitches[0] != buffer->pitch ||
	    !memmem(card->formats, sizeof card->formats, &request->pixel_format, 4))
		return -EINVAL;
	buffer->has_framebuffer = true;
	buffer->fourcc = request->pixel_format;
	request->fb_id = FAKE_FRAMEBUFFER + request->handles[0] - 1;
	return 0;
}

/* area is in the framebuffer's pixels. */
static void send_to_panel(struct fake_card *card, struct fake_crtc *crtc, struct bc_rect area)
{
	const struct fake_buffer *buffer = find_buffer(card, crtc->framebuffer);
	const int width = crtc->mode.width, height = crtc->mode.height;
	for (int y = 0; buffer && y < height; y++) {
		const int source_y = y * crtc->source_size[1] / height;
		if (source_y < area.y || source_y >= area.y + area.height)
			continue;
		const uint8_t *from = buffer->pixels + (size_t)source_y * buffer->pitch;
		uint8_t *to = crtc->scanout + (size_t)y * width * buffer->bytes;
		if (crtc->source_size[0] == width) {
			const size_t left = (size_t)area.x * buffer->bytes,
				     size = (size_t)BC_MIN(area.width, width - area.x) *
					    buffer->bytes;
			memcpy(to + left, from + left, size);
			card->bytes_sent += size;
			continue;
		}
		for (int x = 0; x < width; x++) {
			const int source_x = x * crtc->source_size[0] / width;
			if (source_x >= area.x && source_x < area.x + area.width)
				memcpy(to + (size_t)x * buffer->bytes,
				       from + (size_t)source_x * buffer->bytes, buffer->bytes);
		}
	}
}

static void finish_flip(struct fake_card *card, struct fake_crtc *crtc)
{
	if (!crtc->pending)
		return;
	crtc->framebuffer = crtc->pending;
	crtc->pending = 0;
	memcpy(crtc->source_size, crtc->pending_source_size, sizeof crtc->source_size);
	send_to_panel(card, crtc, crtc->pending_damage);
	struct drm_event_vblank event = {
		.base = { DRM_EVENT_FLIP_COMPLETE, sizeof event },
		.user_data = crtc->pending_user,
		.sequence = card->has_vblank ? (uint32_t)(fake->now / (BC_SECOND / 60)) : 0,
	};
	if (card->events_to_drop)
		card->events_to_drop--;
	else if (write(card->event_fd, &event, sizeof event) < 0)
		abort();
}

void fake_card_vblank(struct fake_card *card)
{
	for (int i = 0; i < FAKE_CONNECTOR_COUNT; i++)
		finish_flip(card, &card->crtcs[i]);
}

static int set_crtc(struct fake_card *card, const struct drm_mode_crtc *request)
{
	uint32_t index = request->crtc_id - FAKE_CRTC;
	if (!request->mode_valid) {
		card->crtcs[index].enabled = false;
		card->crtcs[index].framebuffer = 0;
		return 0;
	}
	uint32_t port = *(uint32_t *)fake_pointer(request->set_connectors_ptr) - FAKE_CONNECTOR;
	struct fake_crtc *crtc = &card->crtcs[index];
	if (request->fb_id != FAKE_CONSOLE_FB && !find_buffer(card, request->fb_id))
		return -ENOENT;
	if (!(card->connectors[port].possible_crtcs >> index & 1) ||
	    (card->max_width && request->mode.hdisplay > card->max_width))
		return -EINVAL;
	finish_flip(card, crtc);
	/* As on QEMU's standard VGA, a real change of mode wipes the buffer. */
	const struct fake_buffer *buffer = find_buffer(card, request->fb_id);
	if (buffer && (!crtc->framebuffer || crtc->mode.width != request->mode.hdisplay ||
		       card->connectors[port].off))
		memset(buffer->pixels, 0, buffer->size);
	crtc->framebuffer = request->fb_id;
	crtc->enabled = true;
	crtc->connector = (int)port;
	crtc->mode = (struct fake_mode){ request->mode.hdisplay, request->mode.vdisplay,
					 (int)request->mode.vrefresh, request->mode.type,
					 request->mode.flags };
	crtc->source_size[0] = crtc->mode.width;
	crtc->source_size[1] = crtc->mode.height;
	crtc->modesets++;
	card->connectors[port].off = card->connectors[port].link_is_bad = false;
	send_to_panel(card, crtc, FULL_DAMAGE);
	return 0;
}

static int flip(struct fake_card *card, uint32_t index, uint32_t framebuffer, uint64_t user,
		struct bc_rect damage, const int source_size[2])
{
	struct fake_crtc *crtc = &card->crtcs[index];
	if (card->flips_to_fail) {
		card->flips_to_fail--;
		return -card->flip_error;
	}
	if (crtc->pending || !crtc->framebuffer)
		return -EBUSY;
	if (card->connectors[crtc->connector].off || !find_buffer(card, framebuffer))
		return -EINVAL;
	crtc->pending = framebuffer;
	crtc->pending_user = user;
	crtc->pending_damage = damage;
	memcpy(crtc->pending_source_size, source_size, sizeof crtc->pending_source_size);
	if (!card->has_vblank)
		finish_flip(card, crtc);
	return 0;
}

static int commit(struct fake_card *card, const struct drm_mode_atomic *request)
{
	const uint32_t *plane = fake_pointer(request->objs_ptr);
	const uint32_t *count = fake_pointer(request->count_props_ptr);
	const uint32_t *ids = fake_pointer(request->props_ptr);
	const uint64_t *values = fake_pointer(request->prop_values_ptr);
	if (card->legacy || card->rejects_atomic_flips || *plane < FAKE_PRIMARY ||
	    ids[0] != FAKE_FB_ID)
		return -EINVAL;
	struct fake_crtc *crtc = &card->crtcs[*plane - FAKE_PRIMARY];
	struct bc_rect damage = FULL_DAMAGE;
	int size[2] = { crtc->source_size[0], crtc->source_size[1] };
	for (uint32_t i = 1; i < *count; i++) {
		if (ids[i] == FAKE_DAMAGE_CLIPS && values[i] == FAKE_BLOB)
			damage = card->blob;
		else if (ids[i] == FAKE_SRC_W || ids[i] == FAKE_SRC_H)
			size[ids[i] - FAKE_SRC_W] = (int)(values[i] >> 16);
		else
			return -EINVAL;
	}
	const bool is_test = request->flags & DRM_MODE_ATOMIC_TEST_ONLY;
	if (is_test && request->flags & DRM_MODE_PAGE_FLIP_EVENT)
		return -EINVAL;
	card->test_commits += is_test;
	const int max_scale = BC_MAX(card->max_scale, 1);
	if (size[0] * max_scale < crtc->mode.width || size[1] * max_scale < crtc->mode.height)
		return -ERANGE;
	if (is_test)
		return 0;
	int err = flip(card, *plane - FAKE_PRIMARY, (uint32_t)values[0], request->user_data, damage,
		       size);
	card->atomic_flips += err == 0;
	return err;
}

static int page_flip(struct fake_card *card, const struct drm_mode_crtc_page_flip *request)
{
	const uint32_t index = request->crtc_id - FAKE_CRTC;
	int err = flip(card, index, request->fb_id, request->user_data, FULL_DAMAGE,
		       card->crtcs[index].source_size);
	card->legacy_flips += err == 0;
	return err;
}

static int mark_dirty(struct fake_card *card, const struct drm_mode_fb_dirty_cmd *request)
{
	const struct drm_clip_rect *clip = fake_pointer(request->clips_ptr);
	struct bc_rect area = { clip->x1, clip->y1, clip->x2 - clip->x1, clip->y2 - clip->y1 };
	card->dirty_calls++;
	for (int i = 0; i < FAKE_CONNECTOR_COUNT; i++)
		if (card->crtcs[i].framebuffer == request->fb_id)
			send_to_panel(card, &card->crtcs[i], area);
	return card->has_no_dirty ? -ENOSYS : 0;
}

static int set_property(struct fake_card *card, uint32_t object, uint32_t property, uint64_t value)
{
	if (property == FAKE_DPMS)
		card->connectors[object - FAKE_CONNECTOR].off = value != DRM_MODE_DPMS_ON;
	else if (property == FAKE_ROTATION)
		card->crtcs[object - FAKE_PRIMARY].rotated = value != DRM_MODE_ROTATE_0;
	else if (property == FAKE_HDR_METADATA)
		card->connectors[object - FAKE_CONNECTOR].hdr_metadata = value;
	else if (property == FAKE_COLORSPACE)
		card->connectors[object - FAKE_CONNECTOR].colorspace = value;
	else if (property == FAKE_CTM)
		card->crtcs[object - FAKE_CRTC].color_matrix = value;
	else
		return -EINVAL;
	return 0;
}

static int set_gamma(struct fake_card *card, const struct drm_mode_crtc_lut *table)
{
	const uint16_t *red = fake_pointer(table->red);
	bool *is_custom = &card->crtcs[table->crtc_id - FAKE_CRTC].has_custom_gamma;
	*is_custom = table->gamma_size != 256;
	for (uint32_t i = 0; i < table->gamma_size; i++)
		*is_custom |= red[i] != i * 257;
	return 0;
}

static int master_ioctl(struct fake_card *card, unsigned long request, void *argument)
{
	const struct drm_mode_obj_set_property *of_object = argument;
	const struct drm_mode_connector_set_property *of_connector = argument;
	const struct drm_mode_set_plane *plane = argument;
	const struct drm_mode_cursor *cursor = argument;
	switch (request) {
	case DRM_IOCTL_DROP_MASTER:
		card->master = false;
		return 0;
	case DRM_IOCTL_MODE_SETCRTC:
		return set_crtc(card, argument);
	case DRM_IOCTL_MODE_ATOMIC:
		return commit(card, argument);
	case DRM_IOCTL_MODE_PAGE_FLIP:
		return page_flip(card, argument);
	case DRM_IOCTL_MODE_DIRTYFB:
		return mark_dirty(card, argument);
	case DRM_IOCTL_MODE_SETGAMMA:
		return set_gamma(card, argument);
	case DRM_IOCTL_MODE_OBJ_SETPROPERTY:
		return set_property(card, of_object->obj_id, of_object->prop_id, of_object->value);
	case DRM_IOCTL_MODE_SETPROPERTY:
		return set_property(card, of_connector->connector_id, of_connector->prop_id,
				    of_connector->value);
	case DRM_IOCTL_MODE_SETPLANE:
		card->crtcs[plane->plane_id - FAKE_OVERLAY].overlay = plane->fb_id;
		return 0;
	case DRM_IOCTL_MODE_CURSOR:
		card->crtcs[cursor->crtc_id - FAKE_CRTC].cursor = cursor->handle;
		return 0;
	default:
		return -EINVAL;
	}
}

static int create_blob(struct fake_card *card, struct drm_mode_create_blob *blob)
{
	const struct drm_mode_rect *clip = fake_pointer(blob->data);
	card->blob =
		(struct bc_rect){ clip->x1, clip->y1, clip->x2 - clip->x1, clip->y2 - clip->y1 };
	card->blobs++;
	blob->blob_id = FAKE_BLOB;
	return 0;
}

int fake_card_ioctl(struct fake_card *card, unsigned long request, void *argument)
{
	int err = card->present ? fake_card_query(card, request, argument) : -ENODEV;
	if (err <= 0)
		return err;
	struct drm_mode_map_dumb *map = argument;
	switch (request) {
	case DRM_IOCTL_MODE_CREATE_DUMB:
		return create_buffer(card, argument);
	case DRM_IOCTL_MODE_MAP_DUMB:
		map->offset = (uint64_t)map->handle << 32; /* beyond a 32-bit off_t */
		return 0;
	case DRM_IOCTL_MODE_DESTROY_DUMB:
		return destroy_buffer(&card->buffers[*(uint32_t *)argument - 1]);
	case DRM_IOCTL_MODE_ADDFB2:
		return add_framebuffer(card, argument);
	case DRM_IOCTL_MODE_RMFB:
		return remove_framebuffer(card, *(uint32_t *)argument);
	case DRM_IOCTL_MODE_CREATEPROPBLOB:
		return create_blob(card, argument);
	case DRM_IOCTL_MODE_DESTROYPROPBLOB:
		card->blobs--;
		return 0;
	default:
		return card->master ? master_ioctl(card, request, argument) : -EACCES;
	}
}

#endif
