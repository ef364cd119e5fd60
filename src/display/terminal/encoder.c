/* A cell shows two pixels as a half block, in the foreground and background colors.
 *
 * On a terminal, cursor moves are absolute. The output of a pipe or file may be replayed at any
 * position, so its first frame is plain lines and later frames use relative moves. */
#include "display/terminal/encoder.h"

#include "base/common.h"
#include "display/terminal/vga.h"

#include <stdlib.h>
#include <string.h>

#define UNKNOWN_COLUMN (-1)
/* A cursor move, two colors, a character and a combining mark. */
#define MAX_BYTES_PER_CELL 96

static void put_byte(struct bc_output_queue *queue, uint32_t byte)
{
	queue->bytes[queue->queued++] = (char)byte;
}

static void put_number(struct bc_output_queue *queue, uint32_t number)
{
	size_t digits = 1U + (number >= 10) + (number >= 100) + (number >= 1000);
	for (size_t i = digits; i-- > 0; number /= 10)
		queue->bytes[queue->queued + i] = (char)('0' + number % 10);
	queue->queued += digits;
}

static void put_sequence(struct bc_output_queue *queue, int number, char command)
{
	bc_output_queue_append(queue, "\033[");
	if (number != 1)
		put_number(queue, (uint32_t)number);
	put_byte(queue, (uint8_t)command);
}

/* Replaces control characters, since the caller can write any value into a cell. */
static void put_character(struct bc_output_queue *queue, uint32_t c)
{
	if (c < ' ' || (c >= 0x7f && c < 0xa0) || c > 0x10ffff)
		c = '?';
	int trailing = (c >= 0x80) + (c >= 0x800) + (c >= 0x10000);
	put_byte(queue, (trailing ? 0xff80U >> trailing : 0) | c >> 6 * trailing);
	while (trailing-- > 0)
		put_byte(queue, 0x80 | (c >> 6 * trailing & 0x3f));
}

static uint32_t quantize_color(const struct bc_encoder *encoder, uint32_t color)
{
	if (color == BC_CELL_PLAIN)
		return color;
	return encoder->palette == BC_PALETTE_TRUE
		       ? color & 0xffffff
		       : bc_xterm_palette_quantize(encoder->xterm_palette, color);
}

/* Returns a canonical form, so that identical-looking cells compare equal. */
static struct bc_cell get_target_cell(const struct bc_encoder *encoder, int column, int row)
{
	struct bc_cell cell = encoder->cells[row * encoder->pitch + column];
	bool is_text = cell.character;
	if (!is_text) {
		const uint32_t *upper = &encoder->pixels[2 * row * encoder->pitch + column];
		cell = (struct bc_cell){ BC_UPPER_HALF, 0, upper[0] & 0xffffff,
					 upper[encoder->pitch] & 0xffffff };
	}
	if (encoder->palette == BC_PALETTE_VGA)
		return is_text ? bc_vga_quantize_text(cell)
			       : bc_vga_quantize_pixels(cell.color, cell.background);
	bool solid = cell.color == cell.background;
	cell.background = quantize_color(encoder, cell.background);
	cell.color = solid ? cell.background : quantize_color(encoder, cell.color);
	if (cell.character == BC_UPPER_HALF && cell.color == cell.background &&
	    cell.color != BC_CELL_PLAIN)
		cell.character = ' ';
	if (cell.character == ' ')
		cell.color = cell.background;
	return cell;
}

/* layer is '3' for the foreground and '4' for the background. */
static void put_color(const struct bc_encoder *encoder, struct bc_output_queue *queue, char layer,
		      uint32_t color)
{
	bool vga = encoder->palette == BC_PALETTE_VGA, full = encoder->palette == BC_PALETTE_TRUE;
	if (vga && layer == '3')
		bc_output_queue_append(queue, color != BC_CELL_PLAIN && color > 7 ? "1;" : "22;");
	put_byte(queue, (uint8_t)layer);
	if (color == BC_CELL_PLAIN || vga) {
		put_number(queue, color == BC_CELL_PLAIN ? 9 : color % 8);
		return;
	}
	bc_output_queue_append(queue, full ? "8;2" : "8;5");
	for (int shift = full ? 16 : 0; shift >= 0; shift -= 8) {
		put_byte(queue, ';');
		put_number(queue, color >> shift & 0xff);
	}
}

static void set_colors(struct bc_encoder *encoder, struct bc_output_queue *queue, uint32_t color,
		       uint32_t background)
{
	bool new_color = color != encoder->color,
	     new_background = background != encoder->background;
	if (!new_color && !new_background)
		return;
	bc_output_queue_append(queue, "\033[");
	if (color == BC_CELL_PLAIN && background == BC_CELL_PLAIN) {
		put_byte(queue, '0');
	} else {
		if (new_color)
			put_color(encoder, queue, '3', color);
		if (new_color && new_background)
			put_byte(queue, ';');
		if (new_background)
			put_color(encoder, queue, '4', background);
	}
	put_byte(queue, 'm');
	encoder->color = color;
	encoder->background = background;
}

static void begin_new_line(struct bc_encoder *encoder, struct bc_output_queue *queue)
{
	/* A line that scrolls in is filled with the current background color. */
	set_colors(encoder, queue, BC_CELL_PLAIN, BC_CELL_PLAIN);
	bc_output_queue_append(queue, "\r\n");
	encoder->started_row_count++;
}

static void move_to_row_start(struct bc_encoder *encoder, struct bc_output_queue *queue, int row)
{
	if (row == encoder->started_row_count) {
		begin_new_line(encoder, queue);
	} else {
		put_byte(queue, '\r');
		if (row != encoder->cursor_row)
			put_sequence(queue, abs(row - encoder->cursor_row),
				     row < encoder->cursor_row ? 'A' : 'B');
	}
	encoder->cursor_column = 0;
}

static void move_cursor(struct bc_encoder *encoder, struct bc_output_queue *queue, int column,
			int row)
{
	bool ahead = row == encoder->cursor_row && encoder->cursor_column != UNKNOWN_COLUMN &&
		     column >= encoder->cursor_column;
	if (!ahead && queue->is_terminal) {
		bc_output_queue_append(queue, "\033[");
		put_number(queue, (uint32_t)row + 1);
		put_byte(queue, ';');
		put_number(queue, (uint32_t)column + 1);
		put_byte(queue, 'H');
	} else {
		if (!ahead)
			move_to_row_start(encoder, queue, row);
		if (column > encoder->cursor_column)
			put_sequence(queue, column - encoder->cursor_column, 'C');
	}
	encoder->cursor_column = column;
	encoder->cursor_row = row;
}

static void put_cell(struct bc_encoder *encoder, struct bc_output_queue *queue, struct bc_cell cell)
{
	if (cell.character == ' ')
		cell.color = encoder->color;
	else if (cell.character == BC_UPPER_HALF && cell.color != BC_CELL_PLAIN &&
		 encoder->palette != BC_PALETTE_VGA &&
		 (cell.color == encoder->background || cell.background == encoder->color))
		cell = (struct bc_cell){ BC_LOWER_HALF, 0, cell.background, cell.color };
	set_colors(encoder, queue, cell.color, cell.background);
	put_character(queue, cell.character);
	if (cell.mark)
		put_character(queue, cell.mark);
}

/* Returns the cell's width in columns. */
static int update_cell(struct bc_encoder *encoder, struct bc_output_queue *queue, int column,
		       int row)
{
	int index = row * encoder->pitch + column;
	struct bc_cell cell = get_target_cell(encoder, column, row);
	bool wide = column + 1 < encoder->pitch &&
		    encoder->cells[index + 1].character == BC_CELL_COVERED;
	if (memcmp(&cell, &encoder->previous_cells[index], sizeof cell) == 0)
		return 1 + wide;
	encoder->previous_cells[index] = cell;
	if (wide)
		encoder->previous_cells[index + 1] = (struct bc_cell){};
	if (wide && column + 1 == encoder->columns)
		cell = (struct bc_cell){ ' ', 0, cell.color, cell.background };
	move_cursor(encoder, queue, column, row);
	put_cell(encoder, queue, cell);
	encoder->cursor_column += 1 + wide;
	/* Terminals disagree on the width of rare characters, so the next move is absolute. */
	if (queue->is_terminal && encoder->cells[index].character &&
	    (cell.mark || cell.character > 0x7e))
		encoder->cursor_column = UNKNOWN_COLUMN;
	return 1 + wide;
}

void bc_encoder_reset(struct bc_encoder *encoder)
{
	memset(encoder->previous_cells, 0,
	       (size_t)encoder->pitch * (size_t)encoder->rows * sizeof *encoder->previous_cells);
	encoder->next_row = encoder->rows;
	encoder->cursor_column = encoder->cursor_row = 0;
	encoder->started_row_count = 1;
	encoder->color = encoder->background = BC_CELL_PLAIN;
}

void bc_encoder_begin_frame(struct bc_encoder *encoder)
{
	encoder->next_column = encoder->next_row = 0;
}

bool bc_encoder_continue(struct bc_encoder *encoder, struct bc_output_queue *queue)
{
	for (; encoder->next_row < encoder->rows; encoder->next_row++, encoder->next_column = 0)
		while (encoder->next_column < encoder->columns) {
			if (bc_output_queue_get_space(queue) <
			    MAX_BYTES_PER_CELL + BC_ENCODER_RESERVE)
				return false;
			encoder->next_column += update_cell(encoder, queue, encoder->next_column,
							    encoder->next_row);
		}
	set_colors(encoder, queue, BC_CELL_PLAIN, BC_CELL_PLAIN);
	return true;
}

void bc_encoder_move_below_image(struct bc_encoder *encoder, struct bc_output_queue *queue)
{
	if (encoder->cursor_row != encoder->started_row_count - 1)
		move_to_row_start(encoder, queue, encoder->started_row_count - 1);
	begin_new_line(encoder, queue);
}
