/* A non-blocking output queue for standard output. */
#ifndef BC_DISPLAY_TERMINAL_OUTPUT_QUEUE_H
#define BC_DISPLAY_TERMINAL_OUTPUT_QUEUE_H

#include <barecube/base.h>

struct bc_output_queue {
	int fd;
	bool is_terminal;
	size_t max_write_size; /* the largest write that cannot block after POLLOUT */
	size_t sent, queued;
	char bytes[1 << 16];
};

/* Returns 0 or a negative errno. */
int bc_output_queue_open(struct bc_output_queue *queue);
void bc_output_queue_close(struct bc_output_queue *queue);

static inline size_t bc_output_queue_get_space(const struct bc_output_queue *queue)
{
	return sizeof queue->bytes - queue->queued;
}

/* The caller must have checked the free space. */
void bc_output_queue_append(struct bc_output_queue *queue, const char *text);

/* Returns 0 once the queue is empty and the output is writable, -EAGAIN after timeout_ms without
 * progress, -EPIPE if the reader has closed, or another negative errno. */
int bc_output_queue_flush(struct bc_output_queue *queue, int timeout_ms);

/* Drops the queued bytes that follow the partially written escape sequence or text. */
void bc_output_queue_truncate(struct bc_output_queue *queue);

/* Discards the queue and the terminal's pending output, and undoes Ctrl-S. */
void bc_output_queue_discard(struct bc_output_queue *queue);

#endif
