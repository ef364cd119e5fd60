/* The cube has no level between 0 and 95, so in RGB a dark blue is nearest to a gray or a teal.
 * Saturated colors are therefore matched in Oklab (Ottosson, 2020), with hue weighted most. */
#include "display/terminal/xterm_palette.h"

#include "base/common.h"

#include <string.h>

#define FIRST_CUBE_INDEX 16
#define FIRST_GRAY_INDEX 232
#define CUBE_DIAGONAL_STEP 43
/* A color whose channels differ by more than this never becomes a gray. */
#define MAX_GRAY_SPREAD 32
#define HUE_WEIGHT 8

static int get_cube_level(int step)
{
	return step ? 55 + 40 * step : 0;
}

/* degree is 2 or 3, and the root must be below 2^13. */
static int32_t compute_root(int64_t value, int degree)
{
	int64_t root = 0;
	for (int64_t bit = 1 << 12; bit; bit >>= 1) {
		int64_t next = root | bit;
		if (next * next * (degree == 3 ? next : 1) <= value)
			root = next;
	}
	return (int32_t)root;
}

/* Approximates the sRGB transfer function by a square. */
static struct bc_oklab convert_to_oklab(const int rgb[3])
{
	static const int32_t to_lms[3][3] = { { 1688, 2197, 211 },
					      { 868, 2788, 440 },
					      { 362, 1154, 2580 } };
	static const int32_t to_lab[3][3] = { { 862, 3251, -17 },
					      { 8102, -9948, 1846 },
					      { 106, 3206, -3312 } };
	int32_t lab[3] = {};
	for (int i = 0; i < 3; i++) {
		int64_t response = 0;
		for (int j = 0; j < 3; j++)
			response += to_lms[i][j] * rgb[j] * rgb[j];
		int32_t root = compute_root(response << 8, 3);
		for (int j = 0; j < 3; j++)
			lab[j] += to_lab[j][i] * root;
	}
	int32_t a = lab[1] / 4096, b = lab[2] / 4096;
	return (struct bc_oklab){ lab[0] / 4096, a, b, compute_root(a * a + b * b, 2) };
}

void bc_xterm_palette_init(struct bc_xterm_palette *palette)
{
	for (int i = 0; i < BC_XTERM_CUBE_SIZE; i++)
		palette->cube[i] = convert_to_oklab((int[]){
			get_cube_level(i / 36), get_cube_level(i / 6 % 6), get_cube_level(i % 6) });
	memset(palette->cache, 0, sizeof palette->cache);
}

static uint8_t find_nearest_in_rgb(const int rgb[3])
{
	int gray = BC_CLAMP((rgb[0] + rgb[1] + rgb[2] - 9) / 30, 0, 23);
	int cube = 0, cube_error = 0, gray_error = 0;
	for (int i = 0; i < 3; i++) {
		int step = rgb[i] < 48 ? 0 : BC_MAX(1, (rgb[i] - 35) / 40);
		int cube_difference = rgb[i] - get_cube_level(step);
		int gray_difference = rgb[i] - (8 + 10 * gray);
		cube = 6 * cube + step;
		cube_error += cube_difference * cube_difference;
		gray_error += gray_difference * gray_difference;
	}
	return (uint8_t)(cube_error <= gray_error ? FIRST_CUBE_INDEX + cube
						  : FIRST_GRAY_INDEX + gray);
}

static uint8_t find_nearest_chromatic(const struct bc_xterm_palette *palette, struct bc_oklab color)
{
	int best_index = 0;
	int32_t min_error = INT32_MAX;
	for (int i = 0; i < BC_XTERM_CUBE_SIZE; i++) {
		const struct bc_oklab *entry = &palette->cube[i];
		int32_t dl = entry->lightness - color.lightness, dc = entry->chroma - color.chroma;
		int32_t da = entry->a - color.a, db = entry->b - color.b;
		int32_t error = dl * dl + dc * dc + HUE_WEIGHT * (da * da + db * db - dc * dc);
		if (error < min_error && i % CUBE_DIAGONAL_STEP != 0) {
			min_error = error;
			best_index = i;
		}
	}
	return (uint8_t)(FIRST_CUBE_INDEX + best_index);
}

uint8_t bc_xterm_palette_quantize(struct bc_xterm_palette *palette, uint32_t color)
{
	int rgb[3] = { color >> 16 & 0xff, color >> 8 & 0xff, color & 0xff };
	int spread =
		BC_MAX(rgb[0], BC_MAX(rgb[1], rgb[2])) - BC_MIN(rgb[0], BC_MIN(rgb[1], rgb[2]));
	if (spread <= MAX_GRAY_SPREAD)
		return find_nearest_in_rgb(rgb);
	uint8_t *cached = &palette->cache[rgb[0] >> 3 << 10 | rgb[1] >> 3 << 5 | rgb[2] >> 3];
	if (*cached)
		return *cached;
	/* The result must depend only on the cache key. */
	for (int i = 0; i < 3; i++)
		rgb[i] = (rgb[i] & 0xf8) | rgb[i] >> 5;
	return *cached = find_nearest_chromatic(palette, convert_to_oklab(rgb));
}
