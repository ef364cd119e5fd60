/* The DRM backend: one screen for each head, in index order. */
#include "display/drm/scan.h"

#include "base/common.h"

#include <errno.h>

static struct bc_drm *get_drm(struct bc_backend *backend)
{
	return (struct bc_drm *)backend;
}

/* Returns nullptr past the last screen. */
static struct bc_head *get_head(struct bc_backend *backend, int screen)
{
	for (int i = 0; i < BC_MAX_SCREENS; i++)
		if (get_drm(backend)->heads[i].card && screen-- == 0)
			return &get_drm(backend)->heads[i];
	return nullptr;
}

static void publish_screens(struct bc_backend *backend)
{
	backend->screen_count = 0;
	backend->deadline = 0;
	for (struct bc_head *head; (head = get_head(backend, backend->screen_count));) {
		backend->screens[backend->screen_count++] = head->screen;
		backend->changed |= head->changed;
		head->changed = false;
		backend->deadline = bc_min_deadline(backend->deadline, head->flip_deadline);
	}
}

static int drm_scan(struct bc_backend *backend, enum bc_scan_depth scan, struct bc_error *error)
{
	int err = bc_drm_scan(get_drm(backend), scan, error);
	publish_screens(backend);
	return err;
}

static void drm_close(struct bc_backend *backend)
{
	for (int i = 0; i < BC_MAX_CARDS; i++)
		bc_drm_close_card(get_drm(backend), &get_drm(backend)->cards[i], true);
}

/* An exhausted head is not a card failure: the next scan removes only that head. */
static int handle_head_error(struct bc_drm *drm, const struct bc_head *head)
{
	drm->failed[head->card - drm->cards] |= !bc_head_is_exhausted(head);
	return -ENODEV;
}

static int drm_acquire(struct bc_backend *backend, int screen, struct bc_frame *frame)
{
	struct bc_head *head = get_head(backend, screen);
	int err = bc_head_prepare(head);
	head->back_scale = 1;
	publish_screens(backend);
	frame->pixels = head->buffers[head->back_index].pixels;
	frame->stride = head->buffers[head->back_index].pitch;
	return err == -ENODEV ? handle_head_error(get_drm(backend), head) : err;
}

static bool drm_set_scale(struct bc_backend *backend, int screen, int scale)
{
	return bc_head_set_scale(get_head(backend, screen), scale);
}

static int drm_present(struct bc_backend *backend, int screen, struct bc_rect damage,
		       struct bc_error *)
{
	struct bc_head *head = get_head(backend, screen);
	int err = bc_head_present(head, damage);
	publish_screens(backend);
	return err < 0 ? handle_head_error(get_drm(backend), head) : 0;
}

static int drm_dispatch(struct bc_backend *backend, struct bc_error *)
{
	struct bc_drm *drm = get_drm(backend);
	for (int i = 0; i < BC_MAX_CARDS; i++)
		if (drm->cards[i].resources)
			bc_card_read_events(&drm->cards[i]);
	for (int i = 0; i < backend->screen_count; i++)
		bc_head_check_flip_timeout(get_head(backend, i), bc_get_monotonic_time());
	publish_screens(backend);
	return 0;
}

static void drm_set_power(struct bc_backend *backend, bool on)
{
	for (int i = 0; i < backend->screen_count; i++)
		bc_head_set_power(get_head(backend, i), on);
	publish_screens(backend);
}

/* The image stays on screen while the card is open. */
static void drm_drop_master(struct bc_backend *backend)
{
	for (int i = 0; i < BC_MAX_CARDS; i++)
		if (get_drm(backend)->cards[i].resources)
			(void)drmDropMaster(get_drm(backend)->cards[i].fd);
}

static bool drm_is_replaced(struct bc_backend *backend)
{
	for (int i = 0; i < backend->screen_count; i++)
		if (bc_head_is_replaced(get_head(backend, i)))
			return true;
	return false;
}

static bool drm_has_successor_exited(void)
{
	bool has_master = false;
	char path[BC_NODE_PATH_SIZE];
	for (int i = 0; !has_master && bc_node_set_get_path(BC_CARD_NODES(nullptr), i, path); i++) {
		struct bc_card card;
		has_master = bc_card_open(&card, path, nullptr) == 0 && !drmIsMaster(card.fd);
		bc_card_close(&card);
	}
	return !has_master;
}

const struct bc_backend_ops bc_drm_ops = {
	.output = BC_OUTPUT_DRM,
	.size = sizeof(struct bc_drm),
	.covers_fbcon = true,
	.can_reconfigure = true,
	.scan = drm_scan,
	.close = drm_close,
	.acquire = drm_acquire,
	.present = drm_present,
	.set_scale = drm_set_scale,
	.dispatch = drm_dispatch,
	.set_power = drm_set_power,
	.release_screens = drm_drop_master,
	.is_replaced = drm_is_replaced,
	.has_successor_exited = drm_has_successor_exited,
};
