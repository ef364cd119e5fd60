/* Decides whether a model has a ground shadow, and keeps the baked one. */
#ifndef APP_SHADOW_H
#define APP_SHADOW_H

#include "app/config/layer.h"

/* Belongs to one model. All zeros is empty. */
struct ground_shadow {
	struct bc_model *model;
	int opacity;
};

/* Returns nullptr where the settings show none. Bakes on the first call, and on a change of
 * opacity. */
const struct bc_model *ground_shadow_update(struct ground_shadow *shadow,
					    const struct bc_model *model,
					    const struct settings *settings);
void ground_shadow_finish(struct ground_shadow *shadow);

#endif
