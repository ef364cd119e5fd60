/* Quantizes to xterm's 6x6x6 color cube and 24 grays. The first 16 colors vary between terminals.
 */
#ifndef BC_DISPLAY_TERMINAL_XTERM_PALETTE_H
#define BC_DISPLAY_TERMINAL_XTERM_PALETTE_H

#include <stdint.h>

#define BC_XTERM_CUBE_SIZE 216

/* Oklab coordinates in Q12. */
struct bc_oklab {
	int32_t lightness, a, b, chroma;
};

struct bc_xterm_palette {
	struct bc_oklab cube[BC_XTERM_CUBE_SIZE];
	uint8_t cache[1 << 15]; /* by RGB555; 0 until computed */
};

void bc_xterm_palette_init(struct bc_xterm_palette *palette);
/* Returns an index from 16 to 255 for the color 0xRRGGBB. */
uint8_t bc_xterm_palette_quantize(struct bc_xterm_palette *palette, uint32_t color);

#endif
