/* Object ids: a base for each type, plus the connector index. */
#ifndef FAKE_CARD_H
#define FAKE_CARD_H

#include "fake.h"

#include <errno.h>
#include <string.h>

#ifdef BC_HAVE_DRM
#include <drm_fourcc.h>
#include <xf86drm.h>
#include <xf86drmMode.h>
#endif

enum fake_object {
	FAKE_CRTC = 20,
	FAKE_CONNECTOR = 30,
	FAKE_ENCODER = 40,
	FAKE_OVERLAY = 50,
	FAKE_PRIMARY = 60,
	FAKE_BLOB = 70,
	FAKE_FRAMEBUFFER = 100,
};

enum fake_property {
	FAKE_DPMS = 1,
	FAKE_LINK_STATUS,
	FAKE_NON_DESKTOP,
	FAKE_ORIENTATION,
	FAKE_TYPE,
	FAKE_ROTATION,
	FAKE_FB_ID,
	FAKE_DAMAGE_CLIPS,
	FAKE_HDR_METADATA,
	FAKE_COLORSPACE,
	FAKE_CTM,
	FAKE_SRC_W,
	FAKE_SRC_H,
};

static inline void *fake_pointer(uint64_t address)
{
	return (void *)(uintptr_t)address;
}

#endif
