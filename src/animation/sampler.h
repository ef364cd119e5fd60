/* Keyframe interpolation. */
#ifndef BC_ANIMATION_SAMPLER_H
#define BC_ANIMATION_SAMPLER_H

#include "model/rig.h"

/* Writes the channel's component_count values at time_ns. Before its first key and after its last,
 * a channel holds that key's value. */
void bc_channel_sample(const struct bc_rig *rig, const struct bc_animation_channel *channel,
		       int64_t time_ns, bc_fixed *values);

#endif
