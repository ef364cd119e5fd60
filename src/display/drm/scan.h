/* The open cards, and a head for each of their monitors. */
#ifndef BC_DISPLAY_DRM_SCAN_H
#define BC_DISPLAY_DRM_SCAN_H

#include "display/drm/head.h"

#define BC_MAX_CARDS BC_MAX_SCREENS

/* Array elements never move: heads point to cards, and flip events point to heads. */
struct bc_drm {
	struct bc_backend backend;
	struct bc_card cards[BC_MAX_CARDS];
	struct bc_head heads[BC_MAX_SCREENS];
	bool failed[BC_MAX_CARDS]; /* the card must be reopened */
	bool has_busy_card;        /* polled, since no event reports that its master has exited */
};

/* Keeps the heads whose monitors are unchanged, removes the others and adds new ones. Fails if no
 * head remains. */
int bc_drm_scan(struct bc_drm *drm, enum bc_scan_depth scan, struct bc_error *error);
/* Also removes the card's heads. */
void bc_drm_close_card(struct bc_drm *drm, struct bc_card *card, bool restore);

#endif
