/* The --info command. */
#ifndef APP_PLAYLIST_INFO_H
#define APP_PLAYLIST_INFO_H

#include "app/config/config.h"

/* Prints one line of JSON for each of the configuration's models. Returns the last failure,
 * having logged any earlier ones. */
int print_model_info(const struct config *config, struct bc_error *error);

#endif
