#include "app/log.h"

#include "app/hash.h"
#include "base/common.h"
#include "base/message.h"

#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <search.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define WRITE_TIMEOUT_MS 500
/* Bounds the history's memory. Beyond this count it restarts, so a line may be logged again. */
#define MAX_HISTORY_COUNT 200000

static struct {
	pthread_mutex_t mutex;
	bool deferred;
	bool stalled; /* a write has timed out, and none has succeeded since */
	char queue[16384];
	size_t length, dropped_count;
	void *history; /* a tsearch() tree of uint64_t hashes */
	size_t history_count;
} state = { .mutex = PTHREAD_MUTEX_INITIALIZER };

/* O_NONBLOCK is not an option: other processes share the open file description. */
static bool wait_until_writable(int timeout_ms)
{
	return poll(&(struct pollfd){ STDERR_FILENO, POLLOUT, 0 }, 1, timeout_ms) > 0;
}

static void write_queue(int timeout_ms)
{
	while (state.length && !state.deferred) {
		if (!wait_until_writable(timeout_ms)) {
			state.stalled |= timeout_ms > 0;
			return;
		}
		/* POLLOUT guarantees space for PIPE_BUF bytes. */
		ssize_t result = write(STDERR_FILENO, state.queue, BC_MIN(state.length, PIPE_BUF));
		if (result < 0 && (errno == EAGAIN || errno == EINTR))
			return;
		size_t written = result > 0 ? (size_t)result : state.length;
		state.length -= written;
		memmove(state.queue, state.queue + written, state.length);
		state.stalled = false;
		if (!state.length && state.dropped_count) {
			state.length = (size_t)snprintf(state.queue, sizeof state.queue,
							"barecube: %zu log lines were dropped\n",
							state.dropped_count);
			state.dropped_count = 0;
		}
	}
}

static void enqueue_line(const struct bc_error *text)
{
	char line[sizeof text->message + 16];
	size_t length = (size_t)snprintf(line, sizeof line, "barecube: %s\n", text->message);
	if (state.deferred && memmem(state.queue, state.length, line, length))
		return;
	if (state.length + length > sizeof state.queue)
		write_queue(state.stalled ? 0 : WRITE_TIMEOUT_MS);
	if (state.length + length > sizeof state.queue) {
		state.dropped_count++;
		return;
	}
	memcpy(state.queue + state.length, line, length);
	state.length += length;
	write_queue(0);
}

void log_message(const char *format, ...)
{
	struct bc_error text;
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(&text, format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&state.mutex);
	enqueue_line(&text);
	pthread_mutex_unlock(&state.mutex);
}

static int compare_hashes(const void *first, const void *second)
{
	uint64_t a = *(const uint64_t *)first, b = *(const uint64_t *)second;
	return (a > b) - (a < b);
}

static void clear_history(void)
{
	tdestroy(state.history, free);
	state.history = nullptr;
	state.history_count = 0;
}

/* Returns false if the history already contains hash. */
static bool add_to_history(uint64_t hash)
{
	if (tfind(&hash, &state.history, compare_hashes))
		return false;
	if (++state.history_count > MAX_HISTORY_COUNT)
		clear_history();
	uint64_t *node = malloc(sizeof *node);
	if (node)
		*node = hash;
	if (node && !tsearch(node, &state.history, compare_hashes))
		free(node);
	return true;
}

void log_once(uint64_t key, const char *format, ...)
{
	struct bc_error text;
	va_list arguments;
	va_start(arguments, format);
	bc_error_vformat(&text, format, arguments);
	va_end(arguments);
	pthread_mutex_lock(&state.mutex);
	if (add_to_history(hash_bytes(key, text.message, strlen(text.message))))
		enqueue_line(&text);
	pthread_mutex_unlock(&state.mutex);
}

void log_reset_history(void)
{
	pthread_mutex_lock(&state.mutex);
	clear_history();
	pthread_mutex_unlock(&state.mutex);
}

void log_write_transient(const char *text)
{
	if (wait_until_writable(0))
		fputs(text, stderr);
}

void log_set_deferred(bool deferred)
{
	pthread_mutex_lock(&state.mutex);
	state.deferred = deferred;
	write_queue(0);
	pthread_mutex_unlock(&state.mutex);
}

int log_get_pending_fd(void)
{
	pthread_mutex_lock(&state.mutex);
	bool pending = state.length && !state.deferred;
	pthread_mutex_unlock(&state.mutex);
	return pending ? STDERR_FILENO : -1;
}

void log_flush(void)
{
	pthread_mutex_lock(&state.mutex);
	write_queue(0);
	pthread_mutex_unlock(&state.mutex);
}

void log_finish(void)
{
	pthread_mutex_lock(&state.mutex);
	write_queue(WRITE_TIMEOUT_MS);
	clear_history();
	pthread_mutex_unlock(&state.mutex);
}

const char *log_get_level_prefix(enum bc_log_level level)
{
	return level == BC_LOG_WARNING ? "warning: " : "";
}

static void forward_line(void *, enum bc_log_level level, const char *line)
{
	log_message("%s%s", log_get_level_prefix(level), line);
}

const struct bc_log library_log = { .write = forward_line };
