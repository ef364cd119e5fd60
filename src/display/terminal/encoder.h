/* Encodes the difference between two frames as terminal escape sequences. */
#ifndef BC_DISPLAY_TERMINAL_ENCODER_H
#define BC_DISPLAY_TERMINAL_ENCODER_H

#include <barecube/frame.h>

#include "display/terminal/output_queue.h"
#include "display/terminal/xterm_palette.h"

/* Queue space that the encoder leaves free for reset and clear sequences. */
#define BC_ENCODER_RESERVE 256

enum bc_palette {
	BC_PALETTE_VGA,
	BC_PALETTE_256,
	BC_PALETTE_TRUE,
};

struct bc_encoder {
	/* Set by the owner. */
	const uint32_t *pixels;
	const struct bc_cell *cells;
	struct bc_cell *previous_cells; /* as last sent; zeros if unknown */
	int pitch;                      /* of all three arrays */
	int columns, rows;              /* the part that fits the window */
	enum bc_palette palette;
	struct bc_xterm_palette *xterm_palette;

	int next_column, next_row; /* the next cell to encode */
	/* The terminal's state. In a pipe, rows are relative to the top of the image. */
	int cursor_column, cursor_row, started_row_count;
	uint32_t color, background;
};

/* Forces a full repaint. Assumes the cursor at the top left and default colors. */
void bc_encoder_reset(struct bc_encoder *encoder);
void bc_encoder_begin_frame(struct bc_encoder *encoder);
/* Encodes as much of the frame as fits in queue. Returns true when the frame is complete. */
bool bc_encoder_continue(struct bc_encoder *encoder, struct bc_output_queue *queue);
/* Resets the colors and moves the cursor to a new line below the image. */
void bc_encoder_move_below_image(struct bc_encoder *encoder, struct bc_output_queue *queue);

#endif
