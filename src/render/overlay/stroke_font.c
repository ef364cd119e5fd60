#include "render/overlay/stroke_font.h"

#include "base/common.h"

#define GRID_WIDTH 8
#define GRID_BASELINE 12
#define CURVE_STEPS 6

/* A point is two digits of base 17: x from 0 to 8, then y downward, with capitals from 0, lowercase
 * letters from 4, the baseline at c and descenders to g. A space lifts the pen, and ~ marks the
 * control point of a quadratic curve. */
/* clang-format off */
static const char *const glyphs[128] = {
	['!'] = "4046 4c4c",
	['"'] = "2023 6063",
	['#'] = "202c 606c 0484 0888",
	['$'] = "8232~0204~063656~8688~8a5a0a 404c",
	['%'] = "0b81 0020220200 6a8a8c6c6a",
	['&'] = "8c24~1312~1030~5052~5435~0709~0c3c~6c87",
	['\''] = "4043",
	['('] = "60~2226~2a6c",
	[')'] = "20~6266~6a2c",
	['*'] = "424a 0488 0884",
	['+'] = "424a 0686",
	[','] = "4b4c2f",
	['-'] = "1676",
	['.'] = "4c4c",
	['/'] = "1c70",
	['0'] = "3050~808389~8c5c3c~0c0903~0030 4547",
	['1'] = "12404c 1c7c",
	['2'] = "03~003050~8083~85660b0c8c",
	['3'] = "02~103050~8083~865636 56~8689~8c5c3c~1c0a",
	['4'] = "6c600888",
	['5'] = "80000555~858889~8c5c3c~1c0a",
	['6'] = "6050~000609~0c3c5c~8c8988~855505",
	['7'] = "0080813c",
	['8'] = "3050~8083~865636~0603~0030 36~0609~0c3c5c~8c89~8656",
	['9'] = "2c3c~8c8683~805030~000304~073787",
	[':'] = "4444 4c4c",
	[';'] = "4444 4b4c2f",
	['<'] = "82068a",
	['='] = "0484 0888",
	['>'] = "02860a",
	['?'] = "02~003050~8083~8565~4647 4c4c",
	['@'] = "7c4c~0c0804~0040~80848858~4846~445484",
	['A'] = "0c408c 1878",
	['B'] = "0656 0c0050~8083~8656~8689~8c5c0c",
	['C'] = "82~705040~000408~0c4c5c~7c8a",
	['D'] = "0c0040~808488~8c4c0c",
	['E'] = "80000c8c 0666",
	['F'] = "80000c 0666",
	['G'] = "82~705040~000408~0c4c8c8646",
	['H'] = "000c 808c 0686",
	['I'] = "2060 404c 2c6c",
	['J'] = "408089~8c5c3c~0c09",
	['K'] = "000c 8026 06268c",
	['L'] = "000c8c",
	['M'] = "0c0047808c",
	['N'] = "0c008c80",
	['O'] = "3050~808389~8c5c3c~0c0903~0030",
	['P'] = "0c0050~8083~865606",
	['Q'] = "3050~808389~8c5c3c~0c0903~0030 498e",
	['R'] = "0c0050~8083~865606 468c",
	['S'] = "82~705030~0003~063656~8689~8c5c3c~1c0a",
	['T'] = "0080 404c",
	['U'] = "0009~0c3c5c~8c8980",
	['V'] = "004c80",
	['W'] = "001c457c80",
	['X'] = "008c 800c",
	['Y'] = "004680 464c",
	['Z'] = "00800c8c",
	['['] = "60202c6c",
	['\\'] = "107c",
	[']'] = "20606c2c",
	['^'] = "044084",
	['_'] = "0e8e",
	['`'] = "3052",
	['a'] = "2454~84878c2c~0c0a~082888",
	['b'] = "000c5c~8c8987~845404",
	['c'] = "7434~040709~0c3c7c",
	['d'] = "808c3c~0c0907~043484",
	['e'] = "088887~845434~040709~0c3c7c",
	['f'] = "8060~30333c 0474",
	['g'] = "8c3c~0c0907~0434848d~8g5g2g",
	['h'] = "000c 0454~84878c",
	['i'] = "4040 24444c 1c7c",
	['j'] = "6060 34646d~6g3g1g",
	['k'] = "000c 7428 08288c",
	['l'] = "10404a~4c6c8c",
	['m'] = "0c0464~84868c 444c",
	['n'] = "0c0454~84878c",
	['o'] = "3454~848789~8c5c3c~0c0907~0434",
	['p'] = "0g0454~848789~8c5c0c",
	['q'] = "8g8434~040709~0c3c8c",
	['r'] = "242c 27~346484",
	['s'] = "7424~0406~082868~888a~8c6c0c",
	['t'] = "3139~3c6c8c 0474",
	['u'] = "0409~0c3c8c84",
	['v'] = "044c84",
	['w'] = "042c476c84",
	['x'] = "048c 840c",
	['y'] = "044c 843e~2g0g",
	['z'] = "04840c8c",
	['{'] = "70~404244~4616~46484a~4c7c",
	['|'] = "404e",
	['}'] = "10~404244~4676~46484a~4c1c",
	['~'] = "07~2346~6985",
};
/* clang-format on */
static const char missing_glyph[] = "00808c0c00";

struct pen {
	struct bc_mask mask;
	struct bc_stroke_point origin; /* of the grid */
	int width, height;             /* of the grid above the baseline, in pixels */
	int radius;
};

static int parse_digit(char c)
{
	return c <= '9' ? c - '0' : c - 'a' + 10;
}

/* Points snap to pixels, which keeps vertical and horizontal strokes sharp. */
static struct bc_stroke_point parse_point(const struct pen *pen, const char **path)
{
	int x = (parse_digit((*path)[0]) * pen->width + GRID_WIDTH / 2) / GRID_WIDTH;
	int y = (parse_digit((*path)[1]) * pen->height + GRID_BASELINE / 2) / GRID_BASELINE;
	*path += 2;
	return (struct bc_stroke_point){ pen->origin.x + x * BC_SUBPIXELS,
					 pen->origin.y + y * BC_SUBPIXELS };
}

static int64_t get_squared_distance(struct bc_stroke_point p, struct bc_stroke_point from,
				    struct bc_stroke_point to)
{
	int64_t dx = to.x - from.x, dy = to.y - from.y, x = p.x - from.x, y = p.y - from.y;
	int64_t dot = x * dx + y * dy, cross = x * dy - y * dx, squared_length = dx * dx + dy * dy;
	if (dot <= 0)
		return x * x + y * y;
	if (dot >= squared_length)
		return (x - dx) * (x - dx) + (y - dy) * (y - dy);
	return cross * cross / squared_length;
}

void bc_stroke_draw_segment(struct bc_mask mask, struct bc_stroke_point from,
			    struct bc_stroke_point to, int radius)
{
	int outer_radius = radius + BC_SUBPIXELS / 2;
	int left = BC_MAX(0, (BC_MIN(from.x, to.x) - outer_radius) / BC_SUBPIXELS);
	int top = BC_MAX(0, (BC_MIN(from.y, to.y) - outer_radius) / BC_SUBPIXELS);
	int right = BC_MIN(mask.width - 1, (BC_MAX(from.x, to.x) + outer_radius) / BC_SUBPIXELS);
	int bottom = BC_MIN(mask.height - 1, (BC_MAX(from.y, to.y) + outer_radius) / BC_SUBPIXELS);
	for (int y = top; y <= bottom; y++) {
		uint8_t *row = mask.values + (ptrdiff_t)y * mask.width;
		for (int x = left; x <= right; x++) {
			struct bc_stroke_point center = { x * BC_SUBPIXELS, y * BC_SUBPIXELS };
			int coverage = bc_get_disk_coverage(radius,
							    get_squared_distance(center, from, to));
			row[x] = (uint8_t)BC_MAX(row[x], coverage);
		}
	}
}

static void draw_curve(const struct pen *pen, struct bc_stroke_point from,
		       struct bc_stroke_point control, struct bc_stroke_point to)
{
	struct bc_stroke_point previous = from;
	for (int t = 1; t <= CURVE_STEPS; t++) {
		int s = CURVE_STEPS - t, denominator = CURVE_STEPS * CURVE_STEPS;
		struct bc_stroke_point next = {
			(s * s * from.x + 2 * s * t * control.x + t * t * to.x) / denominator,
			(s * s * from.y + 2 * s * t * control.y + t * t * to.y) / denominator
		};
		bc_stroke_draw_segment(pen->mask, previous, next, pen->radius);
		previous = next;
	}
}

/* A dot as thin as a line would look lighter than the line, so it is a pixel wider. */
static void draw_dot(const struct pen *pen, struct bc_stroke_point position)
{
	struct bc_stroke_point center = { position.x + BC_SUBPIXELS / 2,
					  position.y - BC_SUBPIXELS / 2 };
	bc_stroke_draw_segment(pen->mask, center, center, pen->radius + BC_SUBPIXELS / 2);
}

static void draw_stroke(const struct pen *pen, const char **path)
{
	struct bc_stroke_point position = parse_point(pen, path);
	while (**path && **path != ' ') {
		bool curved = **path == '~';
		*path += curved;
		struct bc_stroke_point next = parse_point(pen, path);
		if (curved) {
			struct bc_stroke_point control = next;
			next = parse_point(pen, path);
			draw_curve(pen, position, control, next);
		} else if (next.x == position.x && next.y == position.y) {
			draw_dot(pen, position);
		} else {
			bc_stroke_draw_segment(pen->mask, position, next, pen->radius);
		}
		position = next;
	}
}

void bc_stroke_font_draw(uint32_t character, struct bc_mask mask, int left, int baseline,
			 int cell_width, int cap_height)
{
	if (character == ' ')
		return;
	int stroke_width = BC_MAX(1, (cell_width + 2) / 6);
	struct pen pen = {
		.mask = mask,
		/* Even, so that the middle of the grid falls on a pixel too. */
		.width = BC_MAX(4, (cell_width * 4 / 5 - stroke_width + 1) & ~1),
		.height = cap_height - stroke_width,
		.radius = stroke_width * BC_SUBPIXELS / 2,
	};
	int pen_center_offset = pen.radius - BC_SUBPIXELS / 2;
	pen.origin.x = (left + (cell_width - pen.width - stroke_width) / 2) * BC_SUBPIXELS +
		       pen_center_offset;
	pen.origin.y = (baseline - cap_height) * BC_SUBPIXELS + pen_center_offset;
	const char *path = character < BC_COUNT(glyphs) && glyphs[character] ? glyphs[character]
									     : missing_glyph;
	do
		draw_stroke(&pen, &path);
	while (*path++);
}
