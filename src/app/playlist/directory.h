/* The model files of a directory. */
#ifndef APP_PLAYLIST_DIRECTORY_H
#define APP_PLAYLIST_DIRECTORY_H

#include "app/config/layer.h"

/* Appends the models in directory to files in natural order, each with section_index. Fails if
 * there are none. */
int list_directory(struct model_list *files, const char *directory, size_t section_index,
		   struct bc_error *error);

#endif
