/* What the command's tests cannot reach: exact numbers, and what a host program may do to a load.
 */
#include "import/portable_math.h"
#include "import/text/scanner.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define AWKWARD "tests/data/awkward/"
#define LONG_FILE_TRIANGLES 60000

static uint32_t next_random(uint64_t *state)
{
	*state = *state * 6364136223846793005u + 1442695040888963407u;
	return (uint32_t)(*state >> 32);
}

static void parse_number_matches_strtod(void **)
{
	uint64_t seed = 1;
	for (int i = 0; i < 20000; i++) {
		char text[128];
		double expected = ldexp((int32_t)next_random(&seed),
					(int)(next_random(&seed) % 60) - 55),
		       actual;
		int precision = (int)(next_random(&seed) % 30);
		snprintf(text, sizeof text, i % 2 ? "%.*f" : "%+.*E", precision, expected);
		expected = strtod(text, nullptr);
		assert_ptr_equal(bc_parse_number(text, &actual), text + strlen(text));
		if (precision <= 4)
			assert_true(actual == expected);
		assert_true(fabs(actual - expected) <= fabs(expected) * 1e-15);
	}
}

static void parse_number_special_forms(void **)
{
	static const struct {
		const char *text;
		double value;
	} good[] = { { ".5", 0.5 },           { "5.", 5 },
		     { "-0,25", -0.25 },      { "1e99999999999", INFINITY },
		     { "1e-99999999999", 0 }, { "00000000000000000000000001.5", 1.5 } };
	static const char *const undefined[] = { "nan", "-nan(ind)", "INF", "-1.#IND00",
						 "1.#QNAN" };
	static const char *const bad[] = { "", "-", ".", "e5", "+-1", "one" };
	double value;
	for (size_t i = 0; i < sizeof good / sizeof *good; i++)
		assert_true(!*bc_parse_number(good[i].text, &value) && value == good[i].value);
	for (size_t i = 0; i < sizeof undefined / sizeof *undefined; i++)
		assert_true(!*bc_parse_number(undefined[i], &value) && isnan(value));
	for (size_t i = 0; i < sizeof bad / sizeof *bad; i++)
		assert_null(bc_parse_number(bad[i], &value));
}

static void linear_light_rounds_to_the_nearest_srgb_byte(void **)
{
	struct bc_srgb_encoder srgb;
	bc_srgb_encoder_init(&srgb);
	for (int i = 0; i <= 20000; i++) {
		float linear = (float)i / 20000;
		double exact = 255 * (linear <= 0.0031308 ? 12.92 * linear
							  : 1.055 * pow(linear, 1 / 2.4) - 0.055);
		uint32_t color = bc_pack_linear_color(&srgb, (float[]){ 2, NAN, linear }, -1);
		assert_int_equal(color >> 8, 0x00ff00);
		assert_true(fabs((color & 255) - exact) < 0.5001);
	}
}

static void known_extensions(void **)
{
	static const char *const known[] = { "a.stl", "b.c/a.GLB", "a.b.3mf", "a.Fbx" };
	static const char *const others[] = { "stl",        "a.stl/b", "a.mtl", "a.png",
					      "a.stl.part", "a.bin",   "" };
	for (size_t i = 0; i < sizeof known / sizeof *known; i++)
		assert_true(bc_model_has_known_extension(known[i]));
	for (size_t i = 0; i < sizeof others / sizeof *others; i++)
		assert_false(bc_model_has_known_extension(others[i]));
}

struct host {
	char path[64], new_path[72];
	int call_count, percent;
	int action_call_index; /* the progress call that runs action */
	bool (*action)(struct host *host);
	struct bc_error error;
	size_t triangles;
};

static bool on_progress(void *user, int percent)
{
	struct host *host = user;
	assert_in_range(percent, host->percent, 100);
	host->percent = percent;
	return host->call_count++ != host->action_call_index || host->action(host);
}

static int count_descriptors(void)
{
	int count = 0;
	for (int fd = 0; fd < 256; fd++)
		count += fcntl(fd, F_GETFD) >= 0;
	return count;
}

static int load_model(struct host *host, const char *path)
{
	struct bc_load_options options = { .progress = on_progress, .user = host };
	struct bc_model *model;
	int descriptors = count_descriptors();
	host->call_count = host->percent = 0;
	int err = bc_model_load(path, &options, &model, &host->error);
	host->triangles = err ? 0 : bc_model_get_info(model).triangles;
	bc_model_destroy(model);
	assert_int_equal(count_descriptors(), descriptors);
	return err;
}

static bool cancel(struct host *)
{
	return false;
}

static void cancel_at_every_call(const char *path)
{
	struct host host = { .action = cancel };
	for (int err; (err = load_model(&host, path)); host.action_call_index++) {
		assert_int_equal(err, -ECANCELED);
		assert_non_null(strstr(host.error.message, path));
	}
	assert_true(host.action_call_index > 1 && host.call_count <= host.action_call_index);
	assert_int_equal(host.triangles, 48);
}

static void every_reader_can_be_canceled(void **)
{
	cancel_at_every_call(AWKWARD "ref/plain.stl");
	cancel_at_every_call(AWKWARD "stl-ascii.stl");
	cancel_at_every_call(AWKWARD "ref/textured.obj");
	cancel_at_every_call(AWKWARD "ply-big-endian.ply");
#ifdef BC_HAVE_GLTF
	cancel_at_every_call(AWKWARD "ref/textured.glb");
#endif
#ifdef BC_HAVE_3MF
	cancel_at_every_call(AWKWARD "3mf-production-parts.3mf");
#endif
}

/* Long enough to be read in several steps. */
static void write_long_file(struct host *host, bool binary)
{
	snprintf(host->path, sizeof host->path, "/tmp/barecube-import-XXXXXX");
	int fd = mkstemp(host->path);
	FILE *file = fd < 0 ? nullptr : fdopen(fd, "w");
	if (!file)
		abort();
	if (binary)
		fwrite((uint32_t[21]){ [20] = LONG_FILE_TRIANGLES }, 84, 1, file);
	for (int i = 0; i < LONG_FILE_TRIANGLES; i++) {
		float x = (float)i;
		if (binary)
			fwrite((float[13]){ [3] = x, [6] = x + 1, [9] = x, [10] = 9 }, 50, 1, file);
		else
			fprintf(file, "v %d 0 0\nv %d 0 0\nv %d 9 0\nf -3 -2 -1\n", i, i + 1, i);
	}
	assert_int_equal(fclose(file), 0);
}

static bool truncate_file(struct host *host)
{
	return truncate(host->path, 1000) == 0;
}

static bool overwrite_file(struct host *host)
{
	return utimensat(AT_FDCWD, host->path, (struct timespec[]){ { 1, 0 }, { 1, 0 } }, 0) == 0;
}

static bool replace_file(struct host *host)
{
	snprintf(host->new_path, sizeof host->new_path, "%s.new", host->path);
	return close(creat(host->new_path, 0600)) == 0 && rename(host->new_path, host->path) == 0;
}

static void a_file_may_change_during_its_load(void **)
{
	for (int i = 0; i < 6; i++) {
		struct host host = { .action_call_index = 1,
				     .action = i < 2   ? truncate_file
					       : i < 4 ? overwrite_file
						       : replace_file };
		write_long_file(&host, i % 2);
		int err = load_model(&host, host.path);
		unlink(host.path);
		if (host.action == replace_file) {
			assert_int_equal(host.triangles, LONG_FILE_TRIANGLES);
		} else {
			assert_int_equal(err, -EIO);
			assert_non_null(
				strstr(host.error.message, "changed while it was being read"));
		}
	}
}

static void assimp_runs_whatever_the_host_does_with_signals(void **)
{
#ifdef BC_HAVE_ASSIMP
	struct host host = { .action_call_index = -1 };
	sigset_t all, before;
	sigfillset(&all);
	sigprocmask(SIG_SETMASK, &all, &before);
	for (int ignored = 0; ignored < 2; ignored++) {
		signal(SIGCHLD, ignored ? SIG_IGN : SIG_DFL);
		host = (struct host){ .action_call_index = -1 };
		assert_int_equal(load_model(&host, AWKWARD "ref/plain.dae"), 0);
		assert_int_equal(host.triangles, 48);
		host = (struct host){ .action = cancel };
		assert_int_equal(load_model(&host, AWKWARD "ref/plain.dae"), -ECANCELED);
		assert_true(waitpid(-1, nullptr, WNOHANG) < 0 && errno == ECHILD);
	}
	signal(SIGCHLD, SIG_DFL);
	sigprocmask(SIG_SETMASK, &before, nullptr);
#else
	struct host host = { .action_call_index = -1 };
	assert_int_equal(load_model(&host, AWKWARD "ref/plain.dae"), -ENOTSUP);
	assert_non_null(strstr(host.error.message, "libassimp-dev"));
#endif
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(parse_number_matches_strtod),
		cmocka_unit_test(parse_number_special_forms),
		cmocka_unit_test(linear_light_rounds_to_the_nearest_srgb_byte),
		cmocka_unit_test(known_extensions),
		cmocka_unit_test(every_reader_can_be_canceled),
		cmocka_unit_test(a_file_may_change_during_its_load),
		cmocka_unit_test(assimp_runs_whatever_the_host_does_with_signals),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
