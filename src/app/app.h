/* The event loop of the command. */
#ifndef APP_APP_H
#define APP_APP_H

#include "app/config/config.h"

/* Takes ownership of config. A reload parses arguments again. Returns an exit status. */
int app_run(struct config *config, char *const *arguments, int64_t start_time);

#endif
