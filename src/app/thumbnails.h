/* --save with %s: one still image of each model, without the event loop. */
#ifndef APP_THUMBNAILS_H
#define APP_THUMBNAILS_H

#include "app/config/config.h"

/* Reports each model that fails, and continues. Returns an exit status. */
int save_thumbnails(struct config *config);

#endif
