/* Runs barecube-assimp, the helper process. Assimp and libdraco crash or hang on some damaged
 * files, so neither runs inside the host program. */
#ifndef BC_IMPORT_ASSIMP_CLIENT_H
#define BC_IMPORT_ASSIMP_CLIENT_H

#include "import/assimp/protocol.h"

struct bc_helper_job {
	const char *library_name; /* for messages */
	const char *format;       /* a file name extension, or BC_HELPER_DRACO */
	int request_fd;           /* becomes the helper's standard input, unless it is -1 */
	uint64_t input_size;      /* scales the helper's limits */
	int (*read_reply)(struct bc_reply *reply, void *context);
	void *context;
};

int bc_run_helper(struct bc_import *import, const struct bc_helper_job *job);

/* Adds the scene in a reply of Assimp's to the mesh. Its context is unused. */
int bc_read_scene_reply(struct bc_reply *reply, void *context);

#endif
