/* The terminal backend: character cells on standard output, which may be a terminal, a pipe or a
 * file.
 *
 * A frame is presenting until all of its bytes are written. The next frame is rendered only then,
 * so a slow connection lowers the frame rate and builds no backlog. */
#include "display/backend.h"

#include "base/common.h"
#include "base/message.h"
#include "base/pages.h"
#include "display/terminal/encoder.h"

#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>

#define MAX_CELL_EXTENT 2048
#define DEFAULT_FPS 30
#define CLOSE_TIMEOUT_MS 1000

#define DEFAULT_COLORS "\033[0m"
#define CLEAR DEFAULT_COLORS "\033[H\033[2J"
#define ALTERNATE_SCREEN_WITHOUT_CURSOR "\033[?1049h\033[?25l"
/* Synchronized output: the terminal displays the enclosed update atomically. */
#define BEGIN_UPDATE "\033[?2026h"
#define END_UPDATE "\033[?2026l"
/* A terminal without an alternate screen keeps the image and gets its prompt on the last row. */
#define RESET_SEQUENCE END_UPDATE DEFAULT_COLORS "\033[9999;1H\033[?1049l\033[?25h"

struct terminal {
	struct bc_backend backend;
	bool is_open;
	bool has_drawn, must_clear;
	bool encoding; /* part of the frame is not queued yet */
	bool watching;
	struct winsize window; /* zeros if the size is unknown */
	struct bc_cell *cells; /* one allocation: cells, previous cells, pixels */
	uint32_t *pixels;
	size_t block_size;
	struct bc_encoder encoder;
	struct bc_xterm_palette xterm_palette;
	struct bc_output_queue queue;
};

static enum bc_palette detect_palette(void)
{
	const char *name = getenv("TERM"), *colorterm = getenv("COLORTERM");
	if (name && strncmp(name, "linux", strlen("linux")) == 0)
		return BC_PALETTE_VGA;
	if (colorterm &&
	    (strcasecmp(colorterm, "truecolor") == 0 || strcasecmp(colorterm, "24bit") == 0))
		return BC_PALETTE_TRUE;
	return BC_PALETTE_256;
}

static int choose_extent(int requested, int window, int default_extent)
{
	return requested ? requested : window ? BC_MIN(window, MAX_CELL_EXTENT) : default_extent;
}

static int resize_screen(struct terminal *terminal, struct winsize window, struct bc_error *error)
{
	struct bc_backend *backend = &terminal->backend;
	const struct bc_display_options *options = &backend->context->options;
	int columns = choose_extent(options->width, window.ws_col, 80);
	int rows = choose_extent(options->height, window.ws_row, 24);
	if (BC_MAX(columns, rows) > MAX_CELL_EXTENT)
		return bc_fail(error, -EINVAL,
			       "a terminal's size is in columns and rows, at most %dx%d, not %dx%d",
			       MAX_CELL_EXTENT, MAX_CELL_EXTENT, columns, rows);
	size_t count = (size_t)columns * (size_t)rows;
	size_t block_size = count * 2 * (sizeof *terminal->cells + sizeof *terminal->pixels);
	struct bc_cell *block = bc_pages_allocate(block_size);
	if (!block)
		return bc_fail_memory(error);
	bc_pages_free(terminal->cells, terminal->block_size);
	terminal->block_size = block_size;
	terminal->cells = block;
	terminal->pixels = (uint32_t *)(block + 2 * count);
	terminal->window = window;
	terminal->must_clear = terminal->queue.is_terminal;
	terminal->encoder = (struct bc_encoder){
		.pixels = terminal->pixels,
		.cells = block,
		.previous_cells = block + count,
		.pitch = columns,
		.columns = window.ws_col ? BC_MIN(columns, window.ws_col) : columns,
		.rows = window.ws_row ? BC_MIN(rows, window.ws_row) : rows,
		.palette = detect_palette(),
		.xterm_palette = &terminal->xterm_palette,
	};
	bc_encoder_reset(&terminal->encoder);
	backend->screens[0] = (struct bc_screen){
		.name = "terminal",
		.width = columns,
		.height = 2 * rows,
		.buffer_count = 1,
		.period = BC_SECOND / BC_MAX(DEFAULT_FPS, options->fps),
		.presenting = terminal->watching,
	};
	bc_format_from_name("xrgb8888", &backend->screens[0].format);
	backend->screen_count = 1;
	backend->changed = true;
	return 0;
}

static int terminal_scan(struct bc_backend *backend, enum bc_scan_depth, struct bc_error *error)
{
	struct terminal *terminal = (struct terminal *)backend;
	int err = terminal->is_open ? 0 : bc_output_queue_open(&terminal->queue);
	if (err < 0)
		return bc_fail(error, err, "cannot use standard output: %s", strerror(-err));
	if (!terminal->is_open)
		bc_xterm_palette_init(&terminal->xterm_palette);
	terminal->is_open = true;
	struct winsize window = {};
	(void)ioctl(terminal->queue.fd, TIOCGWINSZ, &window);
	if (terminal->cells && window.ws_col == terminal->window.ws_col &&
	    window.ws_row == terminal->window.ws_row)
		return 0;
	return resize_screen(terminal, window, error);
}

static void continue_encoding(struct terminal *terminal)
{
	terminal->encoding = !bc_encoder_continue(&terminal->encoder, &terminal->queue);
	if (!terminal->encoding && terminal->queue.is_terminal)
		bc_output_queue_append(&terminal->queue, END_UPDATE);
}

static int send_frame(struct terminal *terminal, int timeout_ms)
{
	struct bc_output_queue *queue = &terminal->queue;
	int err = bc_output_queue_flush(queue, timeout_ms);
	while (err == 0 && terminal->encoding) {
		continue_encoding(terminal);
		err = bc_output_queue_flush(queue, timeout_ms);
	}
	return err;
}

static int watch_output(struct terminal *terminal, bool watch)
{
	int err = watch == terminal->watching
			  ? 0
			  : bc_backend_watch(&terminal->backend, terminal->queue.fd,
					     watch ? EPOLLOUT : 0);
	terminal->backend.screens[0].presenting = terminal->watching = watch && err == 0;
	return err;
}

static int terminal_dispatch(struct bc_backend *backend, struct bc_error *error)
{
	struct terminal *terminal = (struct terminal *)backend;
	int err = send_frame(terminal, 0);
	int watch_err = watch_output(terminal, err == -EAGAIN);
	if (err == 0 || err == -EAGAIN)
		err = watch_err;
	if (err == 0)
		return 0;
	/* Part of the frame is lost, so the next one is a full repaint. */
	terminal->queue.sent = terminal->queue.queued = 0;
	terminal->encoding = false;
	terminal->must_clear = terminal->queue.is_terminal;
	bc_encoder_reset(&terminal->encoder);
	return bc_fail(error, err, "cannot write to standard output: %s", strerror(-err));
}

static int terminal_acquire(struct bc_backend *backend, [[maybe_unused]] int screen,
			    struct bc_frame *frame)
{
	struct terminal *terminal = (struct terminal *)backend;
	frame->pixels = terminal->pixels;
	frame->stride = (size_t)terminal->encoder.pitch * sizeof *terminal->pixels;
	frame->cells = terminal->cells;
	return 0;
}

static int terminal_present(struct bc_backend *backend, [[maybe_unused]] int screen, struct bc_rect,
			    struct bc_error *error)
{
	struct terminal *terminal = (struct terminal *)backend;
	struct bc_output_queue *queue = &terminal->queue;
	/* Switch screens only now, so that start-up messages stay on the primary screen. */
	if (queue->is_terminal) {
		bc_output_queue_append(queue,
				       terminal->has_drawn ? "" : ALTERNATE_SCREEN_WITHOUT_CURSOR);
		bc_output_queue_append(queue,
				       terminal->must_clear ? BEGIN_UPDATE CLEAR : BEGIN_UPDATE);
	}
	terminal->has_drawn = true;
	terminal->must_clear = false;
	bc_encoder_begin_frame(&terminal->encoder);
	continue_encoding(terminal);
	if (queue->is_terminal && queue->queued == strlen(BEGIN_UPDATE END_UPDATE))
		queue->queued = 0;
	return terminal_dispatch(backend, error);
}

/* The alternate screen is about to be discarded, so the rest of the frame is dropped. */
static void reset_terminal(struct bc_output_queue *queue)
{
	bc_output_queue_truncate(queue);
	bc_output_queue_append(queue, RESET_SEQUENCE);
	if (bc_output_queue_flush(queue, CLOSE_TIMEOUT_MS) == -EAGAIN &&
	    queue->sent < queue->queued) {
		bc_output_queue_discard(queue);
		bc_output_queue_append(queue, RESET_SEQUENCE);
		bc_output_queue_flush(queue, CLOSE_TIMEOUT_MS);
	}
}

static void terminal_close(struct bc_backend *backend)
{
	struct terminal *terminal = (struct terminal *)backend;
	if (!terminal->is_open)
		return;
	watch_output(terminal, false);
	if (terminal->has_drawn && terminal->queue.is_terminal) {
		reset_terminal(&terminal->queue);
	} else if (terminal->has_drawn && send_frame(terminal, CLOSE_TIMEOUT_MS) == 0) {
		bc_encoder_move_below_image(&terminal->encoder, &terminal->queue);
		bc_output_queue_flush(&terminal->queue, CLOSE_TIMEOUT_MS);
	}
	bc_output_queue_close(&terminal->queue);
	bc_pages_free(terminal->cells, terminal->block_size);
}

const struct bc_backend_ops bc_terminal_ops = {
	.output = BC_OUTPUT_TERMINAL,
	.size = sizeof(struct terminal),
	.reset_sequence = RESET_SEQUENCE,
	.scan = terminal_scan,
	.close = terminal_close,
	.acquire = terminal_acquire,
	.present = terminal_present,
	.dispatch = terminal_dispatch,
};
