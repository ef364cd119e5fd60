#include "display/terminal/vga.h"

#include "base/common.h"

#define BLACK 0
#define BRIGHT 8
#define BROWN 3
#define GRAY 7

struct tone {
	uint32_t color;
	int quarters; /* coverage of the cell, on black */
};

/* channel is 0 for red, 1 for green and 2 for blue. */
static int get_channel_level(uint32_t color, int channel)
{
	if (color == BROWN && channel == 1)
		return 0x55;
	return (color >> channel & 1 ? 0xaa : 0) + (color & BRIGHT ? 0x55 : 0);
}

/* Few console fonts have the 75% shade character. */
static struct tone find_nearest_tone(uint32_t rgb)
{
	struct tone best = { BLACK, 0 };
	int min_error = INT32_MAX;
	for (uint32_t color = 0; color < 16 && min_error; color++) {
		for (int quarters = 4; quarters; quarters /= 2) {
			int error = 0;
			for (int i = 0; i < 3; i++) {
				int difference = (int)(rgb >> (16 - 8 * i) & 0xff) -
						 get_channel_level(color, i) * quarters / 4;
				error += difference * difference;
			}
			if (error < min_error)
				best = (struct tone){ color, color == BLACK ? 0 : quarters };
			min_error = BC_MIN(min_error, error);
		}
	}
	return best;
}

struct bc_cell bc_vga_quantize_pixels(uint32_t upper, uint32_t lower)
{
	static const uint32_t shades[] = { ' ', 0x2591, 0x2592, [4] = 0x2588 };
	struct tone top = find_nearest_tone(upper),
		    bottom = lower == upper ? top : find_nearest_tone(lower);
	struct tone denser = top.quarters >= bottom.quarters ? top : bottom;
	uint32_t character = shades[denser.quarters];
	if (denser.quarters == 4 && !(top.quarters && bottom.quarters))
		character = top.quarters ? BC_UPPER_HALF : BC_LOWER_HALF;
	return (struct bc_cell){ character, 0, denser.color, BLACK };
}

struct bc_cell bc_vga_quantize_text(struct bc_cell cell)
{
	if (cell.color != BC_CELL_PLAIN)
		cell.color = find_nearest_tone(cell.color).color;
	if (cell.background != BC_CELL_PLAIN) {
		struct tone tone = find_nearest_tone(cell.background);
		cell.background = tone.quarters == 4 ? tone.color % BRIGHT : BLACK;
		/* Two distinct colors may quantize to the same one. */
		if (cell.color == cell.background)
			cell.color = cell.background == BLACK ? GRAY : BLACK;
	}
	return cell;
}
