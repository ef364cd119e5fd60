/* Selects the backend and schedules scans. Start-up, a VT switch, a hotplug and a device loss are
 * all handled by the same scan. */
#ifndef BC_DISPLAY_BACKEND_MANAGER_H
#define BC_DISPLAY_BACKEND_MANAGER_H

#include "display/backend.h"

struct bc_backend_manager {
	struct bc_backend_context *context;
	struct bc_backend *backend; /* without screens, nullptr unless it holds a device */
	enum bc_output output;      /* of the most recent backend */
	bool changed;               /* a backend was created or closed */
	bool device_lost;           /* the backend has returned -ENODEV since the last scan */
	struct bc_error last_error; /* why there are no screens */
	int64_t scan_deadline;      /* 0: none */
	int64_t retry_delay;
	enum bc_scan_depth depth; /* of the next scan */
};

static inline bool bc_manager_has_screens(const struct bc_backend_manager *manager)
{
	return manager->backend && manager->backend->screen_count;
}

/* Scans now and schedules the next scan. Returns 0 if there are screens. */
int bc_manager_scan(struct bc_backend_manager *manager);
/* Returns 0 if a scan would satisfy options, ignoring other owners of the devices. */
int bc_manager_test_options(const struct bc_backend_manager *manager,
			    const struct bc_display_options *options, struct bc_error *error);
/* Schedules a scan after delay, followed by retries with exponential backoff. */
void bc_manager_schedule_scan(struct bc_backend_manager *manager, enum bc_scan_depth depth,
			      int64_t delay);
/* Closes the backend and cancels the scheduled scan. */
void bc_manager_close_backend(struct bc_backend_manager *manager);

#endif
