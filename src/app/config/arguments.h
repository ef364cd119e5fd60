/* The command line. Names cannot be abbreviated, so a new option never breaks a script. */
#ifndef APP_CONFIG_ARGUMENTS_H
#define APP_CONFIG_ARGUMENTS_H

#include "app/config/config_file.h"

/* Adds the arguments, which end with nullptr, and the configuration files that they name. */
int parse_arguments(struct option_layer *layer, char *const *arguments, enum read_mode mode,
		    struct bc_error *error);

#endif
