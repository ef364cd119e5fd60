/* Changes of the configuration and of the current model. A change is applied whole or not at all.
 */
#ifndef APP_RECONFIGURE_H
#define APP_RECONFIGURE_H

#include "app/state.h"

/* These reply to client, or log a failure if it is nullptr. A change that needs a model to load
 * becomes the pending change. */
void submit_change(struct app *app, struct client *client, const struct config_change *change);
void submit_reload(struct app *app, struct client *client);

/* Shows a model that has loaded, with its options and any pending change, or handles its error. */
void collect_load(struct app *app);
void discard_pending_change(struct app *app);

#endif
