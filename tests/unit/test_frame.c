/* Pixel formats, and saving frames. */
#include <barecube/frame.h>

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmocka.h>

#ifdef BC_HAVE_PNG
#include <png.h>
#define EXTENSIONS "ppm", "png"
#else
#define EXTENSIONS "ppm"
#endif

#define IMAGE_SIZE 64

static char directory[] = "/tmp/barecube-frame-XXXXXX";

static int enter_directory(void **)
{
	return mkdtemp(directory) ? chdir(directory) : -1;
}

static int remove_directory(void **)
{
	return rmdir(directory);
}

static int remove_files(void)
{
	int count = 0;
	DIR *files = opendir(".");
	if (!files)
		return -1;
	for (struct dirent *file; (file = readdir(files));)
		count += unlink(file->d_name) == 0;
	closedir(files);
	return count;
}

static size_t read_file(const char *path, void *bytes, size_t size)
{
	int fd = open(path, O_RDONLY);
	ssize_t count = read(fd, bytes, size);
	close(fd);
	assert_true(count >= 0);
	return (size_t)count;
}

static struct bc_frame make_noise_frame(void)
{
	static uint32_t pixels[IMAGE_SIZE * IMAGE_SIZE];
	uint32_t seed = 1;
	for (int i = 0; i < IMAGE_SIZE * IMAGE_SIZE; i++)
		pixels[i] = seed = seed * 1664525 + 1013904223;
	struct bc_frame frame = { pixels, 4 * IMAGE_SIZE, IMAGE_SIZE, IMAGE_SIZE };
	assert_int_equal(bc_format_from_name("xrgb8888", &frame.format), 0);
	return frame;
}

/* A DRM name lists a letter for each field, then the width of each. */
static struct bc_format parse_format_name(const char *name)
{
	struct bc_format format = {};
	const char *digits = name + strcspn(name, "0123456789");
	int widths[4] = {}, fields = (int)(digits - name), total = 0;
	for (int i = 0; i < fields; i++) {
		bool has_two_digits = strncmp(digits, "10", 2) == 0;
		total += widths[i] = has_two_digits ? 10 : *digits - '0';
		digits += 1 + has_two_digits;
	}
	format.bytes = total / 8;
	for (int i = 0; i < fields; i++) {
		struct bc_channel channel = { total -= widths[i], widths[i] };
		if (strchr("rgb", name[i]))
			*(name[i] == 'r'   ? &format.red
			  : name[i] == 'g' ? &format.green
					   : &format.blue) = channel;
	}
	return format;
}

static void every_format_matches_its_name(void **)
{
	int count = 0;
	for (const char *name; (name = bc_format_name_at(count)); count++) {
		char upper[16] = "", padded[16] = "";
		for (int i = 0; name[i]; i++) {
			upper[i] = (char)toupper(name[i]);
			padded[i] = name[i] == 'a' ? 'x' : name[i];
		}
		struct bc_format format, expected = parse_format_name(name);
		assert_int_equal(bc_format_from_name(upper, &format), 0);
		assert_memory_equal(&format, &expected, sizeof format);
		assert_string_equal(bc_format_name(format), padded);
	}
	assert_int_equal(count, 38);
}

static void other_names_and_fields_are_unknown(void **)
{
	struct bc_format format = { 2, { 0, 6 }, { 6, 5 }, { 11, 5 } };
	assert_null(bc_format_name(format));
	assert_null(bc_format_name_at(-1));
	assert_int_equal(bc_format_from_name("", &format), -EINVAL);
	assert_int_equal(bc_format_from_name("rgb5650", &format), -EINVAL);
}

static void every_format_saves_its_colors(void **)
{
	for (int i = 0; bc_format_name_at(i); i++) {
		uint8_t bytes[1 + 3 * 7];
		struct bc_frame frame = { bytes + 1, 7, 1, 3 };
		bc_format_from_name(bc_format_name_at(i), &frame.format);
		struct bc_channel channels[] = { frame.format.red, frame.format.green,
						 frame.format.blue };
		/* Each row has every bit set but those of one channel. */
		for (int y = 0; y < 3; y++) {
			uint32_t word = ~(((1U << channels[y].bits) - 1) << channels[y].shift);
			for (int k = 0; k < 4; k++)
				bytes[1 + 7 * y + k] = word >> 8 * k;
		}
		assert_int_equal(bc_frame_save(&frame, "a.PPM", nullptr), 0);
		char saved[32], expected[] = "P6\n1 3\n255\n\0\377\377\377\0\377\377\377\0";
		assert_int_equal(read_file("a.PPM", saved, sizeof saved), sizeof expected - 1);
		assert_memory_equal(saved, expected, sizeof expected - 1);
	}
	assert_int_equal(remove_files(), 1);
}

static void narrow_channels_are_expanded_by_bit_replication(void **)
{
	uint8_t pixel[] = { 0x03, 0x84 }, saved[14];
	struct bc_frame frame = { pixel, 2, 1, 1 };
	bc_format_from_name("rgb565", &frame.format);
	assert_int_equal(bc_frame_save(&frame, "a.ppm", nullptr), 0);
	read_file("a.ppm", saved, sizeof saved);
	assert_memory_equal(saved + 11, "\x84\x82\x18", 3);
	remove_files();
}

static void png_round_trips(void **)
{
	struct bc_frame frame = make_noise_frame();
	struct bc_error error;
#ifdef BC_HAVE_PNG
	assert_int_equal(bc_frame_save(&frame, "a.png", &error), 0);
	uint8_t decoded[IMAGE_SIZE * IMAGE_SIZE][3];
	png_image image = { .version = PNG_IMAGE_VERSION };
	assert_true(png_image_begin_read_from_file(&image, "a.png"));
	image.format = PNG_FORMAT_BGR;
	assert_true(png_image_finish_read(&image, nullptr, decoded, 0, nullptr));
	for (int i = 0; i < IMAGE_SIZE * IMAGE_SIZE; i++)
		assert_memory_equal(decoded[i], (uint32_t *)frame.pixels + i, 3);
	assert_int_equal(remove_files(), 1);
#else
	assert_int_equal(bc_frame_save(&frame, "a.png", &error), -ENOTSUP);
	assert_non_null(strstr(error.message, "libpng-dev"));
	assert_int_equal(remove_files(), 0);
#endif
}

#ifdef BC_HAVE_PNG
static void png_alpha_is_unpremultiplied(void **)
{
	const char *names[] = { "argb8888", "rgba8888" };
	uint8_t pixels[][12] = { { 0, 0, 0, 0, 16, 32, 64, 64, 1, 2, 3, 255 },
				 { 0, 0, 0, 0, 64, 16, 32, 64, 255, 1, 2, 3 } };
	for (int i = 0; i < 2; i++) {
		struct bc_frame frame = { pixels[i], 12, 3, 1, .has_alpha = true };
		bc_format_from_name(names[i], &frame.format);
		assert_int_equal(bc_frame_save(&frame, "a.png", nullptr), 0);
		uint8_t decoded[12], expected[12] = { 0, 0, 0, 0, 255, 128, 64, 64, 3, 2, 1, 255 };
		png_image image = { .version = PNG_IMAGE_VERSION };
		assert_true(png_image_begin_read_from_file(&image, "a.png"));
		assert_int_equal(image.format, PNG_FORMAT_RGBA);
		assert_true(png_image_finish_read(&image, nullptr, decoded, 0, nullptr));
		assert_memory_equal(decoded, expected, sizeof expected);
	}
	remove_files();
}
#endif

static void a_failed_save_keeps_the_old_file(void **)
{
	const char *extensions[] = { EXTENSIONS };
	for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++) {
		char path[16], before[64], after[64];
		snprintf(path, sizeof path, "a.%s", extensions[i]);
		struct bc_frame frame = make_noise_frame(), small = frame;
		small.width = small.height = 1;
		assert_int_equal(bc_frame_save(&small, path, nullptr), 0);
		size_t size = read_file(path, before, sizeof before);

		struct rlimit saved_limit;
		struct bc_error error;
		getrlimit(RLIMIT_FSIZE, &saved_limit);
		signal(SIGXFSZ, SIG_IGN);
		setrlimit(RLIMIT_FSIZE, &(struct rlimit){ 1000, saved_limit.rlim_max });
		int err = bc_frame_save(&frame, path, &error);
		setrlimit(RLIMIT_FSIZE, &saved_limit);

		assert_int_equal(err, -EFBIG);
		assert_non_null(strstr(error.message, path));
		assert_int_equal(read_file(path, after, sizeof after), size);
		assert_memory_equal(before, after, size);
		assert_int_equal(remove_files(), 1);
	}
}

static void saving_preserves_symlinks_and_modes(void **)
{
	struct bc_frame frame = make_noise_frame();
	struct stat status;
	close(creat("real", 0600));
	assert_int_equal(symlink("real", "link.ppm"), 0);
	assert_int_equal(bc_frame_save(&frame, "link.ppm", nullptr), 0);
	assert_int_equal(lstat("real", &status), 0);
	assert_int_equal(status.st_mode, S_IFREG | 0600);
	assert_true(status.st_size > 3 * IMAGE_SIZE * IMAGE_SIZE);
	assert_int_equal(remove_files(), 2);
}

static void saving_follows_dangling_symlinks(void **)
{
	struct bc_frame frame = make_noise_frame();
	assert_int_equal(mkdir("inner", 0700), 0);
	assert_int_equal(symlink("/proc/self/cwd/inner/link", "link.ppm"), 0);
	assert_int_equal(symlink("../real", "inner/link"), 0);
	assert_int_equal(symlink("missing/real", "broken.ppm"), 0);
	assert_int_equal(bc_frame_save(&frame, "link.ppm", nullptr), 0);
	assert_int_equal(bc_frame_save(&frame, "broken.ppm", nullptr), -ENOENT);
	struct stat status;
	assert_int_equal(lstat("real", &status), 0);
	assert_true(status.st_size > 3 * IMAGE_SIZE * IMAGE_SIZE);
	assert_int_equal(unlink("inner/link"), 0);
	assert_int_equal(rmdir("inner"), 0);
	assert_int_equal(remove_files(), 3);
}

static void a_named_pipe_is_written_and_not_replaced(void **)
{
	struct bc_frame frame = make_noise_frame();
	frame.height = 1;
	assert_int_equal(mkfifo("pipe.ppm", 0600), 0);
	int fd = open("pipe.ppm", O_RDONLY | O_NONBLOCK);
	assert_int_equal(bc_frame_save(&frame, "pipe.ppm", nullptr), 0);
	char bytes[1000];
	assert_int_equal(read(fd, bytes, sizeof bytes), 12 + 3 * IMAGE_SIZE);
	close(fd);
	assert_int_equal(remove_files(), 1);
}

static void invalid_arguments_create_no_file(void **)
{
	struct bc_frame frame = make_noise_frame();
	assert_int_equal(bc_frame_save(&frame, "a.jpg", nullptr), -EINVAL);
	assert_int_equal(bc_frame_save(&frame, "ppm", nullptr), -EINVAL);
	assert_int_equal(bc_frame_save(&frame, "missing/a.ppm", nullptr), -ENOENT);
	struct bc_frame invalid[] = { frame, frame, frame, frame };
	invalid[0].width = 0;
	invalid[1].height = BC_MAX_FRAME_SIZE + 1;
	invalid[2].stride--;
	invalid[3].format.red.shift = 25;
	for (int i = 0; i < 4; i++)
		assert_int_equal(bc_frame_save(&invalid[i], "a.ppm", nullptr), -EINVAL);
	assert_int_equal(remove_files(), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_format_matches_its_name),
		cmocka_unit_test(other_names_and_fields_are_unknown),
		cmocka_unit_test(every_format_saves_its_colors),
		cmocka_unit_test(narrow_channels_are_expanded_by_bit_replication),
		cmocka_unit_test(png_round_trips),
#ifdef BC_HAVE_PNG
		cmocka_unit_test(png_alpha_is_unpremultiplied),
#endif
		cmocka_unit_test(a_failed_save_keeps_the_old_file),
		cmocka_unit_test(saving_preserves_symlinks_and_modes),
		cmocka_unit_test(saving_follows_dangling_symlinks),
		cmocka_unit_test(a_named_pipe_is_written_and_not_replaced),
		cmocka_unit_test(invalid_arguments_create_no_file),
	};
	return cmocka_run_group_tests(tests, enter_directory, remove_directory);
}
