/* The ioctls that do not require DRM master. */
#include "card.h"

#ifdef BC_HAVE_DRM

#include "base/common.h"

#include <stdio.h>

static const char *const property_names[] = {
	"",           "DPMS",     "link-status", "non-desktop",     "panel orientation",
	"type",       "rotation", "FB_ID",       "FB_DAMAGE_CLIPS", "HDR_OUTPUT_METADATA",
	"Colorspace", "CTM",      "SRC_W",       "SRC_H",
};
/* Not in the kernel's order, since their numbers are no part of its interface. */
static const char *const orientations[] = { "Left Side Up", "Normal", "Right Side Up",
					    "Upside Down" };

/* As in the kernel, the array is filled only if it is large enough, and the count is always set. */
static void copy_array(uint64_t address, uint32_t *capacity, const void *items, uint32_t count,
		       size_t size)
{
	if (count && *capacity >= count)
		memcpy(fake_pointer(address), items, count * size);
	*capacity = count;
}

static void copy_ids(uint64_t address, uint32_t *capacity, uint32_t first, uint32_t count)
{
	const uint32_t ids[FAKE_CONNECTOR_COUNT] = { first, first + 1, first + 2 };
	copy_array(address, capacity, ids, count, sizeof *ids);
}

static struct drm_mode_modeinfo create_mode_info(struct fake_mode mode)
{
	return (struct drm_mode_modeinfo){
		.clock = (mode.flags & DRM_MODE_FLAG_INTERLACE ? 100 : 200) * mode.refresh,
		.hdisplay = mode.width,
		.htotal = 500,
		.vdisplay = mode.height,
		.vtotal = 400,
		.vrefresh = mode.refresh,
		.flags = mode.flags,
		.type = mode.type
	};
}

static int find_bound_crtc(const struct fake_card *card, uint32_t port)
{
	for (int i = 0; i < FAKE_CONNECTOR_COUNT; i++)
		if ((card->crtcs[i].framebuffer || card->crtcs[i].enabled) &&
		    card->crtcs[i].connector == (int)port)
			return i;
	return -1;
}

static int get_connector(struct fake_card *card, struct drm_mode_get_connector *out)
{
	uint32_t port = out->connector_id - FAKE_CONNECTOR, count = 0;
	struct fake_connector *connector = &card->connectors[port];
	connector->probes += !out->count_modes && card->master;
	struct drm_mode_modeinfo modes[BC_COUNT(connector->modes)];
	for (; connector->connection != DRM_MODE_DISCONNECTED && count < BC_COUNT(modes) &&
	       connector->modes[count].width;
	     count++)
		modes[count] = create_mode_info(connector->modes[count]);
	copy_array(out->modes_ptr, &out->count_modes, modes, count, sizeof *modes);
	copy_ids(out->encoders_ptr, &out->count_encoders, FAKE_ENCODER + port, 1);
	out->count_props = 0;
	out->encoder_id = find_bound_crtc(card, port) < 0 ? 0 : FAKE_ENCODER + port;
	out->connector_type = connector->type;
	out->connector_type_id = 1 + (uint32_t)(card - fake->cards);
	out->connection = connector->connection;
	return 0;
}

static int get_encoder(const struct fake_card *card, struct drm_mode_get_encoder *out)
{
	uint32_t port = out->encoder_id - FAKE_ENCODER;
	int crtc = find_bound_crtc(card, port);
	out->crtc_id = crtc < 0 ? 0 : FAKE_CRTC + crtc;
	out->possible_crtcs = card->connectors[port].possible_crtcs;
	return 0;
}

static int get_crtc(const struct fake_card *card, struct drm_mode_crtc *out)
{
	const struct fake_crtc *crtc = &card->crtcs[out->crtc_id - FAKE_CRTC];
	out->fb_id = crtc->framebuffer;
	out->mode_valid = crtc->framebuffer || crtc->enabled;
	out->mode = create_mode_info(crtc->mode);
	out->gamma_size = 256;
	return 0;
}

static int get_planes(struct drm_mode_get_plane_res *out)
{
	uint32_t ids[2 * FAKE_CONNECTOR_COUNT];
	for (uint32_t i = 0; i < BC_COUNT(ids); i++)
		ids[i] = (i % 2 ? FAKE_PRIMARY : FAKE_OVERLAY) + i / 2;
	copy_array(out->plane_id_ptr, &out->count_planes, ids, BC_COUNT(ids), sizeof *ids);
	return 0;
}

static int get_plane(const struct fake_card *card, struct drm_mode_get_plane *out)
{
	uint32_t index = out->plane_id % 10, count = 0;
	const struct fake_crtc *crtc = &card->crtcs[index];
	out->fb_id = out->plane_id >= FAKE_PRIMARY ? crtc->framebuffer : crtc->overlay;
	out->crtc_id = out->fb_id ? FAKE_CRTC + index : 0;
	out->possible_crtcs = 1U << index;
	while (count < BC_COUNT(card->formats) && card->formats[count])
		count++;
	copy_array(out->format_type_ptr, &out->count_format_types, card->formats, count, 4);
	return 0;
}

static int get_properties(const struct fake_card *card, struct drm_mode_obj_get_properties *out)
{
	uint32_t index = out->obj_id % 10, kind = out->obj_id - index, count = 0;
	bool plane = kind == FAKE_PRIMARY || kind == FAKE_OVERLAY;
	if (kind != FAKE_CONNECTOR && kind != FAKE_CRTC && !plane)
		return -ENOENT;
	const struct fake_connector *connector = &card->connectors[index];
	uint64_t orientation = 0;
	while (connector->orientation && strcmp(orientations[orientation], connector->orientation))
		orientation++;
	bool port = kind == FAKE_CONNECTOR;
	const struct {
		bool has;
		uint64_t value;
	} all[] = {
		[FAKE_DPMS] = { port, connector->off ? DRM_MODE_DPMS_OFF : DRM_MODE_DPMS_ON },
		[FAKE_LINK_STATUS] = { port, connector->link_is_bad },
		[FAKE_NON_DESKTOP] = { port, connector->non_desktop },
		[FAKE_ORIENTATION] = { port && connector->orientation, orientation },
		[FAKE_TYPE] = { plane, kind == FAKE_PRIMARY },
		[FAKE_ROTATION] = { plane, card->crtcs[index].rotated ? DRM_MODE_ROTATE_180
								      : DRM_MODE_ROTATE_0 },
		[FAKE_FB_ID] = { plane && !card->legacy, card->crtcs[index].framebuffer },
		[FAKE_DAMAGE_CLIPS] = { plane && card->has_damage_clips, 0 },
		[FAKE_HDR_METADATA] = { port, connector->hdr_metadata },
		[FAKE_COLORSPACE] = { port, connector->colorspace },
		[FAKE_CTM] = { kind == FAKE_CRTC, card->crtcs[index].color_matrix },
		[FAKE_SRC_W] = { plane && !card->legacy,
				 (uint64_t)card->crtcs[index].source_size[0] << 16 },
		[FAKE_SRC_H] = { plane && !card->legacy,
				 (uint64_t)card->crtcs[index].source_size[1] << 16 },
	};
	uint32_t ids[BC_COUNT(all)], capacity = out->count_props;
	uint64_t values[BC_COUNT(all)];
	for (uint32_t id = 0; id < BC_COUNT(all); id++) {
		ids[count] = id;
		values[count] = all[id].value;
		count += all[id].has;
	}
	copy_array(out->props_ptr, &capacity, ids, count, sizeof *ids);
	copy_array(out->prop_values_ptr, &out->count_props, values, count, sizeof *values);
	return 0;
}

static int get_property(struct drm_mode_get_property *out)
{
	struct drm_mode_property_enum names[BC_COUNT(orientations)] = {};
	uint32_t count = out->prop_id == FAKE_ORIENTATION ? BC_COUNT(names) : 0;
	for (uint32_t i = 0; i < count; i++) {
		names[i].value = i;
		snprintf(names[i].name, sizeof names[i].name, "%s", orientations[i]);
	}
	snprintf(out->name, sizeof out->name, "%s", property_names[out->prop_id]);
	out->flags = count ? DRM_MODE_PROP_ENUM : 0;
	out->count_values = 0;
	copy_array(out->enum_blob_ptr, &out->count_enum_blobs, names, count, sizeof *names);
	return 0;
}

static int get_resources(struct drm_mode_card_res *out)
{
	out->count_fbs = 0;
	copy_ids(out->crtc_id_ptr, &out->count_crtcs, FAKE_CRTC, FAKE_CONNECTOR_COUNT);
	copy_ids(out->connector_id_ptr, &out->count_connectors, FAKE_CONNECTOR,
		 FAKE_CONNECTOR_COUNT);
	copy_ids(out->encoder_id_ptr, &out->count_encoders, FAKE_ENCODER, FAKE_CONNECTOR_COUNT);
	return 0;
}

static int get_version(struct drm_version *out)
{
	char *texts[] = { out->name, out->date, out->desc };
	for (int i = 0; i < 3 && texts[i]; i++)
		strncpy(texts[i], "fake", 5);
	out->name_len = out->date_len = out->desc_len = 4;
	return 0;
}

/* Returns 1 if request is not a query. */
int fake_card_query(struct fake_card *card, unsigned long request, void *argument)
{
	struct drm_get_cap *capability = argument;
	switch (request) {
	case DRM_IOCTL_VERSION:
		return get_version(argument);
	case DRM_IOCTL_GET_CAP:
		capability->value = capability->capability == DRM_CAP_DUMB_BUFFER
					    ? !card->renders_only
					    : card->preferred_depth;
		return 0;
	case DRM_IOCTL_SET_CLIENT_CAP:
		return capability->capability == DRM_CLIENT_CAP_ATOMIC && card->legacy ? -EOPNOTSUPP
										       : 0;
	case DRM_IOCTL_MODE_GETRESOURCES:
		return get_resources(argument);
	case DRM_IOCTL_MODE_GETCONNECTOR:
		return get_connector(card, argument);
	case DRM_IOCTL_MODE_GETENCODER:
		return get_encoder(card, argument);
	case DRM_IOCTL_MODE_GETCRTC:
		return get_crtc(card, argument);
	case DRM_IOCTL_MODE_GETPLANERESOURCES:
		return get_planes(argument);
	case DRM_IOCTL_MODE_GETPLANE:
		return get_plane(card, argument);
	case DRM_IOCTL_MODE_OBJ_GETPROPERTIES:
		return get_properties(card, argument);
	case DRM_IOCTL_MODE_GETPROPERTY:
		return get_property(argument);
	default:
		return 1;
	}
}

#endif
