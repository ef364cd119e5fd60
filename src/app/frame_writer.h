/* Saves copies of frames on other threads, since encoding a PNG takes longer than rendering it. */
#ifndef APP_FRAME_WRITER_H
#define APP_FRAME_WRITER_H

#include <barecube/frame.h>

#define MAX_PENDING_WRITES 4

struct pending_write;

/* All zeros is idle. */
struct frame_writer {
	struct pending_write *pending[MAX_PENDING_WRITES]; /* a ring */
	int oldest_index;
};

/* Blocks while MAX_PENDING_WRITES are in progress. May return the error of an earlier frame. */
int frame_writer_submit(struct frame_writer *writer, const struct bc_frame *frame, const char *path,
			struct bc_error *error);
/* Waits for every write, and returns the error of the earliest that failed. */
int frame_writer_flush(struct frame_writer *writer, struct bc_error *error);

#endif
