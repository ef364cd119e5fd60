#include "app/splash/boot_progress.h"

#include "app/log.h"
#include "base/clock.h"
#include "base/common.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define DEFAULT_DURATION_MS 20000
#define MAX_DURATION_MS INT64_C(1000000000000)
/* Reached at the expected duration. The estimate then approaches 100 without reaching it. */
#define EXPECTED_PERCENT 95

static int64_t get_boot_time(void)
{
	struct timespec now;
	clock_gettime(CLOCK_BOOTTIME, &now);
	return now.tv_sec * BC_SECOND + now.tv_nsec;
}

void boot_progress_init(struct boot_progress *progress)
{
	*progress =
		(struct boot_progress){ .expected_duration = DEFAULT_DURATION_MS * BC_MILLISECOND,
					.last_time = get_boot_time() };
}

void boot_progress_load(struct boot_progress *progress, const char *path)
{
	char text[32] = "";
	int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	int64_t duration_ms = 0;
	if (fd >= 0 && read(fd, text, sizeof text - 1) > 0)
		duration_ms = strtoll(text, nullptr, 10);
	if (fd >= 0)
		close(fd);
	if (duration_ms > 0 && duration_ms <= MAX_DURATION_MS)
		progress->expected_duration = duration_ms * BC_MILLISECOND;
}

static int64_t get_elapsed_ms(const struct boot_progress *progress)
{
	return (progress->last_time - progress->held_duration) / BC_MILLISECOND;
}

void boot_progress_update(struct boot_progress *progress, int min_percent, bool is_held)
{
	int64_t now = get_boot_time();
	progress->held_duration += is_held ? now - progress->last_time : 0;
	progress->last_time = now;
	int64_t elapsed = get_elapsed_ms(progress),
		expected = progress->expected_duration / BC_MILLISECOND;
	int estimate =
		(int)(elapsed <= expected ? EXPECTED_PERCENT * elapsed / expected
					  : 99 - (99 - EXPECTED_PERCENT) * expected / elapsed);
	progress->percent = BC_MAX(progress->percent, BC_MAX(estimate, min_percent));
}

void boot_progress_save(const struct boot_progress *progress, const char *path)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK | O_CLOEXEC, 0644);
	if (fd < 0 || dprintf(fd, "%" PRId64 "\n", get_elapsed_ms(progress)) < 0)
		log_message("warning: %s: failed to record the boot's duration: %m", path);
	if (fd >= 0)
		close(fd);
}
