/* The compositor, without the renderer. */
#include "render/overlay/compositor.h"

#include "base/common.h"

#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#define OPAQUE 0xff000000U
#define MODEL_COLOR 0xffc08040U

static size_t allocation_count;

void *__real_malloc(size_t size);
void *__real_calloc(size_t count, size_t size);

void *__wrap_malloc(size_t size)
{
	allocation_count++;
	return __real_malloc(size);
}

void *__wrap_calloc(size_t count, size_t size)
{
	allocation_count++;
	return __real_calloc(count, size);
}

struct screen {
	struct bc_frame frame;
	struct bc_scene scene;
	struct bc_compositor *compositor;
	struct bc_layer_areas areas;
	struct bc_ascii_grid grid;
	uint32_t *characters, *pixels;
	uint32_t base_color; /* of the 3D image under the overlay */
};

static uint32_t seed = 1;
static struct bc_bitmap *bitmaps[4]; /* the last two stay nullptr */

static int get_random(int limit)
{
	seed = seed * 1664525 + 1013904223;
	return (int)((seed >> 8) % (uint32_t)limit);
}

static struct screen make_screen(int width, int height, int rotation, bool text)
{
	struct screen screen = {
		.frame = { .width = width, .height = height, .rotation = rotation },
		.pixels = malloc((size_t)width * height * 4),
		.base_color = OPAQUE
	};
	if (text)
		screen.frame.cells = malloc(sizeof(struct bc_cell) * width * (height / 2));
	bc_ascii_grid_get_size(&screen.frame, &screen.grid.columns, &screen.grid.rows);
	size_t count = (size_t)screen.grid.columns * screen.grid.rows;
	screen.grid.cells = screen.characters =
		memset(calloc(BC_MAX(count, 1), 4), 0xff, 4 * count);
	return screen;
}

static void destroy_screen(struct screen *screen)
{
	bc_compositor_destroy(screen->compositor);
	free(screen->frame.cells);
	free(screen->characters);
	free(screen->pixels);
}

static void update_screen(struct screen *screen)
{
	const struct bc_ascii_grid *grid =
		screen->scene.shading == BC_SHADING_ASCII ? &screen->grid : nullptr;
	assert_int_equal(bc_compositor_update(&screen->compositor, &screen->scene, grid,
					      &screen->frame, &screen->areas, nullptr),
			 0);
}

static void draw_screen(struct screen *screen, int tile)
{
	update_screen(screen);
	struct bc_rect full_frame = { 0, 0, screen->frame.width, screen->frame.height };
	for (int i = 0; i < full_frame.width * full_frame.height; i++)
		screen->pixels[i] = screen->base_color;
	for (int y = 0; y < full_frame.height; y += tile)
		for (int x = 0; x < full_frame.width; x += tile)
			bc_compositor_paint(
				screen->compositor,
				bc_rect_intersect(full_frame, (struct bc_rect){ x, y, tile, tile }),
				&screen->pixels[y * full_frame.width + x], full_frame.width);
}

static struct bc_rect get_union(const struct bc_rect rects[BC_LAYER_COUNT])
{
	struct bc_rect all = {};
	for (int i = 0; i < BC_LAYER_COUNT; i++)
		all = bc_rect_union(all, rects[i]);
	return all;
}

static bool contains_point(const struct bc_rect rects[BC_LAYER_COUNT], int x, int y)
{
	for (int i = 0; i < BC_LAYER_COUNT; i++)
		if (!bc_rect_is_empty(bc_rect_intersect(rects[i], (struct bc_rect){ x, y, 1, 1 })))
			return true;
	return false;
}

static void assert_areas_within_frame(const struct screen *screen)
{
	struct bc_rect all =
		bc_rect_union(get_union(screen->areas.covered), get_union(screen->areas.changed));
	assert_true(all.x >= 0 && all.x + all.width <= screen->frame.width);
	assert_true(all.y >= 0 && all.y + all.height <= screen->frame.height);
}

static const char *get_random_text(void)
{
	static char long_text[20000];
	static const char *const texts[] = {
		nullptr,
		"",
		" \n",
		"Hi",
		"Starting the network, please wait",
		"two\nlines",
		"\u05e9\u05dc\u05d5\u05dd 12\n\u0633\u0644\u0627\u0645\u200d",
		"Grüße 你好 e\xcc\x81",
		"\033[2J\xff\t%s\r\n",
		"Wwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwwww",
		long_text,
	};
	for (size_t i = 0; !long_text[sizeof long_text - 2]; i++)
		long_text[i] = "word "[i % 5];
	return texts[get_random(BC_COUNT(texts))];
}

static void mutate_scene(struct screen *screen, struct bc_font *font)
{
	struct bc_scene *scene = &screen->scene;
	scene->only_overlay_changed = true;
	switch (get_random(13)) {
	case 0:
		scene->overlay.caption = get_random_text();
		break;
	case 1:
		scene->overlay.note = get_random_text();
		break;
	case 2:
		scene->overlay.show_progress = get_random(4);
		break;
	case 3:
		scene->overlay.progress = get_random(120) - 10;
		break;
	case 4:
		scene->overlay.font = get_random(2) ? font : nullptr;
		break;
	case 5:
		scene->background = get_random(1 << 24);
		break;
	case 6:
		scene->overlay.caption_scale = get_random(3) * get_random(32) * BC_ONE / 8;
		break;
	case 7:
		scene->overlay.has_caption_color = get_random(2);
		scene->overlay.caption_color = get_random(1 << 24);
		break;
	case 8:
		scene->overlay.show_arrows = get_random(2);
		break;
	case 9:
		scene->overlay.logo = bitmaps[get_random(BC_COUNT(bitmaps))];
		break;
	case 10:
		scene->background_gradient = get_random(2);
		scene->background_bottom = get_random(1 << 24);
		break;
	case 11:
		scene->background_image = bitmaps[get_random(BC_COUNT(bitmaps))];
		break;
	default:
		scene->only_overlay_changed = false;
		scene->shading = get_random(3) ? BC_SHADING_ASCII : BC_SHADING_FLAT;
		screen->characters[get_random(screen->grid.columns * screen->grid.rows)] =
			(uint32_t)(' ' + get_random(95)) << 24 | (uint32_t)get_random(1 << 24);
	}
}

static void assert_matches_uncached(const struct screen *screen)
{
	const struct bc_frame *frame = &screen->frame;
	struct screen uncached =
		make_screen(frame->width, frame->height, frame->rotation, frame->cells);
	uncached.scene = screen->scene;
	uncached.grid = screen->grid;
	uncached.base_color = screen->base_color;
	draw_screen(&uncached, BC_MAX_FRAME_SIZE);
	size_t count = (size_t)frame->width * frame->height;
	assert_true(memcmp(uncached.pixels, screen->pixels, 4 * count) == 0);
	if (frame->cells)
		assert_memory_equal(uncached.frame.cells, frame->cells,
				    count / 2 * sizeof *frame->cells);
	destroy_screen(&uncached);
}

static void incremental_updates_match_uncached_output_and_report_damage(void **state)
{
	for (int iteration = 0; iteration < 60; iteration++) {
		bool text = iteration % 3 == 0;
		int max_size = iteration % 2 ? 160 : 24, width = 1 + get_random(max_size),
		    height = 1 + get_random(max_size);
		struct screen screen =
			make_screen(width, height += text && height % 2, 90 * get_random(4), text);
		screen.base_color = MODEL_COLOR;
		uint32_t *before = malloc((size_t)width * height * 4);
		draw_screen(&screen, 64);
		for (int step = 0; step < 20; step++) {
			memcpy(before, screen.pixels, (size_t)width * height * 4);
			mutate_scene(&screen, *state);
			draw_screen(&screen, 3 + get_random(40));
			assert_matches_uncached(&screen);
			assert_areas_within_frame(&screen);
			for (int i = 0; i < width * height; i++) {
				if (screen.pixels[i] != MODEL_COLOR)
					assert_true(contains_point(screen.areas.covered, i % width,
								   i / width));
				if (screen.pixels[i] != before[i])
					assert_true(contains_point(screen.areas.changed, i % width,
								   i / width));
			}
		}
		free(before);
		destroy_screen(&screen);
	}
}

static struct screen make_populated_screen(int width, int height, int rotation,
					   struct bc_font *font)
{
	struct screen screen = make_screen(width, height, rotation, false);
	screen.scene.overlay = (struct bc_overlay){ "Starting up", "60 fps", true, 30, font };
	screen.scene.overlay.show_arrows = true;
	screen.scene.overlay.logo = bitmaps[0];
	screen.scene.shading = BC_SHADING_ASCII;
	screen.characters[screen.grid.columns * screen.grid.rows / 3] = '%' << 24 | 0x00ff00;
	return screen;
}

static void every_layer_rotates_clockwise(void **state)
{
	struct screen last = make_populated_screen(203, 150, 0, *state);
	draw_screen(&last, 32);
	for (int rotation = 90; rotation < 360; rotation += 90) {
		int width = last.frame.height, height = last.frame.width;
		struct screen rotated = make_populated_screen(width, height, rotation, *state);
		draw_screen(&rotated, 32);
		for (int y = 0; y < height; y++)
			for (int x = 0; x < width; x++)
				assert_int_equal(rotated.pixels[y * width + x],
						 last.pixels[(width - 1 - x) * height + y]);
		destroy_screen(&last);
		last = rotated;
	}
	destroy_screen(&last);
}

static void a_progress_step_damages_only_that_step(void **state)
{
	struct screen screen = make_populated_screen(1920, 1080, 0, *state);
	update_screen(&screen);
	allocation_count = 0;
	screen.scene.only_overlay_changed = true;
	char equal_text[] = "Starting up";
	screen.scene.overlay.caption = equal_text;
	update_screen(&screen);
	assert_true(bc_rect_is_empty(get_union(screen.areas.changed)));
	screen.scene.overlay.progress++;
	update_screen(&screen);
	assert_in_range(get_union(screen.areas.changed).width, 1, 1920 / 100);
	assert_in_range(get_union(screen.areas.changed).height, 1, 1080 / 50);
	assert_int_equal(allocation_count, 0);
	destroy_screen(&screen);
}

static void glyphs_report_only_their_own_cells(void **)
{
	struct screen screen = make_populated_screen(1920, 1080, 0, nullptr);
	screen.scene.overlay = (struct bc_overlay){};
	update_screen(&screen);
	struct bc_rect cell = get_union(screen.areas.covered);
	assert_int_equal(cell.width * screen.grid.columns, 1920);
	assert_int_equal(cell.height, 2 * cell.width);
	destroy_screen(&screen);
}

static void the_caption_is_centered_at_the_bottom_and_scaled(void **state)
{
	const int sizes[][2] = { { 320, 320 }, { 1080, 1920 }, { 8192, 8192 }, { 8192, 600 } };
	for (size_t i = 0; i < BC_COUNT(sizes); i++) {
		int width = sizes[i][0], height = sizes[i][1], shorter = BC_MIN(width, height);
		struct screen screen = { .frame = { .width = width, .height = height } };
		screen.scene.overlay = (struct bc_overlay){ .caption = "Ready", .font = *state };
		update_screen(&screen);
		struct bc_rect caption = get_union(screen.areas.covered);
		assert_in_range(2 * caption.x + caption.width, width - 1, width + 1);
		assert_in_range(caption.y, height * 3 / 4, height - caption.height);
		assert_in_range(caption.height, shorter / 20, shorter / 10);
		destroy_screen(&screen);
	}
}

static int get_luma(uint32_t pixel)
{
	return (int)(3 * (pixel >> 16 & 0xff) + 6 * (pixel >> 8 & 0xff) + (pixel & 0xff)) / 10;
}

static void the_caption_contrasts_with_any_color(void **state)
{
	const uint32_t colors[] = { 0, 0xffffff, 0x777777, 0x7b7b7b, 0xff0000, 0x00ff00, 0x0000ff };
	for (size_t i = 0; i < BC_COUNT(colors) * BC_COUNT(colors); i++) {
		struct screen screen = make_screen(480, 480, 0, false);
		screen.scene.overlay = (struct bc_overlay){ .caption = "HELLO", .font = *state };
		screen.scene.background = colors[i % BC_COUNT(colors)];
		screen.base_color = OPAQUE | colors[i / BC_COUNT(colors)];
		draw_screen(&screen, 64);
		struct bc_rect caption = get_union(screen.areas.covered);
		const uint32_t *row =
			&screen.pixels[(caption.y + caption.height / 2) * 480 + caption.x];
		int contrast = 0;
		for (int x = 0; x < caption.width; x++)
			contrast = BC_MAX(contrast, abs(get_luma(row[x]) - get_luma(row[0])));
		assert_in_range(contrast, 64, 255);
		if (screen.base_color == (OPAQUE | screen.scene.background))
			assert_int_equal(row[0], screen.base_color);
		destroy_screen(&screen);
	}
}

static void built_in_characters_all_differ(void **)
{
	static uint32_t images[127][40 * 40];
	struct screen screen = make_screen(40, 40, 0, false);
	for (int c = ' '; c < 127; c++) {
		screen.scene.overlay.note = (char[]){ (char)c, 0 };
		draw_screen(&screen, 64);
		memcpy(images[c], screen.pixels, sizeof images[c]);
		for (int other = ' '; other < c; other++)
			assert_true(memcmp(images[c], images[other], sizeof images[c]) != 0);
	}
	destroy_screen(&screen);
}

static void assert_row(const struct screen *screen, int row, const char *expected)
{
	char text[64] = "";
	for (int x = 0; x < screen->frame.width; x++) {
		uint32_t character = screen->frame.cells[row * screen->frame.width + x].character;
		text[x] = (char)(character == 0 ? '~' : character < 0x7f ? character : '?');
	}
	assert_string_equal(text, expected);
}

static void a_text_screen_wraps_between_words_and_truncates(void **)
{
	struct screen screen = make_screen(14, 10, 0, true);
	screen.scene.overlay =
		(struct bc_overlay){ "one two three four five six", "\033[1m\r\n", true, 50 };
	update_screen(&screen);
	assert_row(&screen, 0, " ?[1m ~~~~~~~~");
	assert_row(&screen, 1, "~~~~~~~~~~~~~~");
	assert_row(&screen, 2, "   one two    ");
	assert_row(&screen, 3, " three fou... ");
	assert_row(&screen, 4, "~[#####     ]~");
	destroy_screen(&screen);
}

static void ascii_shading_rotates_on_a_text_screen(void **)
{
	const char *corners[][2] = { { "@     ", "      " },
				     { "    @@", "      " },
				     { "      ", "     @" },
				     { "      ", "@@    " } };
	for (int quarter = 0; quarter < 4; quarter++) {
		struct screen screen = make_screen(6, 4, 90 * quarter, true);
		screen.scene.shading = BC_SHADING_ASCII;
		screen.characters[0] = '@' << 24;
		update_screen(&screen);
		assert_row(&screen, 0, corners[quarter][0]);
		assert_row(&screen, 1, corners[quarter][1]);
		destroy_screen(&screen);
	}
}

static void a_font_error_names_the_file_and_the_cause(void **)
{
	const char *cases[][2] = {
#ifdef BC_HAVE_FREETYPE
		{ "missing.ttf", "missing.ttf: No such file" },
		{ "tests", "tests: not a regular file" },
		{ "Makefile", "Makefile: not a TrueType" },
#else
		{ "any.ttf", "libfreetype-dev" },
#endif
	};
	for (size_t i = 0; i < BC_COUNT(cases); i++) {
		struct bc_font *font;
		struct bc_error error;
		assert_true(bc_font_open(cases[i][0], &font, &error) < 0);
		assert_null(font);
		assert_non_null(strstr(error.message, cases[i][1]));
	}
}

static int set_up_group(void **state)
{
	uint32_t pixels[40 * 9];
	for (size_t i = 0; i < BC_COUNT(pixels); i++)
		pixels[i] = (uint32_t)get_random(1 << 16) << 16 | (uint32_t)get_random(1 << 16);
	bc_bitmap_from_pixels(pixels, 40, 9, 40, &bitmaps[0], nullptr);
	bc_bitmap_from_pixels(pixels, 3, 30, 5, &bitmaps[1], nullptr);
	return bc_font_open(nullptr, (struct bc_font **)state, nullptr);
}

static int tear_down_group(void **state)
{
	bc_bitmap_destroy(bitmaps[0]);
	bc_bitmap_destroy(bitmaps[1]);
	bc_font_destroy(*state);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(incremental_updates_match_uncached_output_and_report_damage),
		cmocka_unit_test(every_layer_rotates_clockwise),
		cmocka_unit_test(a_progress_step_damages_only_that_step),
		cmocka_unit_test(glyphs_report_only_their_own_cells),
		cmocka_unit_test(the_caption_is_centered_at_the_bottom_and_scaled),
		cmocka_unit_test(the_caption_contrasts_with_any_color),
		cmocka_unit_test(built_in_characters_all_differ),
		cmocka_unit_test(a_text_screen_wraps_between_words_and_truncates),
		cmocka_unit_test(ascii_shading_rotates_on_a_text_screen),
		cmocka_unit_test(a_font_error_names_the_file_and_the_cause),
	};
	return cmocka_run_group_tests(tests, set_up_group, tear_down_group);
}
