/* Estimates the progress of the boot from the duration of the previous one. Times are those of
 * CLOCK_BOOTTIME, so they include what precedes the splash. */
#ifndef APP_SPLASH_BOOT_PROGRESS_H
#define APP_SPLASH_BOOT_PROGRESS_H

#include <stdint.h>

struct boot_progress {
	int64_t expected_duration;
	int64_t last_time, held_duration;
	int percent;
};

/* Starts with a default for the expected duration. */
void boot_progress_init(struct boot_progress *progress);
/* Reads the expected duration in milliseconds, if the file at path holds one. */
void boot_progress_load(struct boot_progress *progress, const char *path);
/* Raises progress->percent to the estimate, and to at least min_percent. While is_held, as during a
 * prompt, the time since the last call does not count. */
void boot_progress_update(struct boot_progress *progress, int min_percent, bool is_held);
/* Records the duration of this boot. Logs a failure. */
void boot_progress_save(const struct boot_progress *progress, const char *path);

#endif
