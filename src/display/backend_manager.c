#include "display/backend_manager.h"

#include "base/common.h"
#include "base/message.h"

#include <stdlib.h>

/* No uevent reports that udev has set a node's group, or that another DRM master has exited. */
#define MIN_RETRY_DELAY (25 * BC_MILLISECOND)
#define MAX_RETRY_DELAY (2 * BC_SECOND)
#define POLL_INTERVAL (5 * BC_SECOND)

static void destroy_backend(struct bc_backend *backend)
{
	if (backend)
		backend->ops->close(backend);
	free(backend);
}

static void replace_backend(struct bc_backend_manager *manager, struct bc_backend *backend)
{
	manager->changed |= backend != manager->backend;
	destroy_backend(manager->backend);
	manager->backend = backend;
	if (backend)
		manager->output = backend->ops->output;
}

static bool is_using(const struct bc_backend_manager *manager, const struct bc_backend_ops *ops)
{
	return manager->backend && manager->backend->ops == ops;
}

static int scan_backend(struct bc_backend_manager *manager, const struct bc_backend_ops *ops,
			struct bc_error *error)
{
	if (is_using(manager, ops)) {
		int err = ops->scan(manager->backend, manager->depth, error);
		if (err < 0 && !manager->backend->holds_device)
			replace_backend(manager, nullptr);
		return err;
	}
	struct bc_backend *backend = calloc(1, ops->size);
	if (!backend)
		return bc_fail_memory(error);
	backend->ops = ops;
	backend->context = manager->context;
	int err = ops->scan(backend, BC_MAX(manager->depth, BC_SCAN_SEARCH), error);
	if (err < 0 && (!backend->holds_device || manager->backend))
		destroy_backend(backend);
	else
		replace_backend(manager, backend);
	return err;
}

static int scan_drm(struct bc_backend_manager *manager)
{
#ifdef BC_HAVE_DRM
	return scan_backend(manager, &bc_drm_ops, &manager->last_error);
#else
	return bc_fail(&manager->last_error, -ENODEV,
		       "this build has no DRM output: it needs libdrm-dev");
#endif
}

static int scan_auto(struct bc_backend_manager *manager)
{
	bool on_fbdev = is_using(manager, &bc_fbdev_ops);
	if (on_fbdev && manager->depth == BC_SCAN_CHECK)
		return scan_backend(manager, &bc_fbdev_ops, &manager->last_error);
	int err = scan_drm(manager);
	if (err == 0 || err == -EINVAL || manager->context->options.connector)
		return err;
	/* The fbdev emulation of a busy card accepts writes but is not scanned out. */
	if (err == -EBUSY && !on_fbdev)
		return err;
#ifdef BC_HAVE_DRM
	/* Closing a powered-off card would let fbcon power it on. */
	if (manager->context->powered_off && is_using(manager, &bc_drm_ops))
		return err;
#endif
	manager->context->has_drm_card = err == -ENOLINK || err == -EBUSY;
	struct bc_error fbdev_error;
	int fbdev_err = scan_backend(manager, &bc_fbdev_ops, &fbdev_error);
	if (fbdev_err == 0)
		return 0;
	if (err == -ENODEV && fbdev_err == -ENODEV)
		return bc_fail(&manager->last_error, err, "%s; %s", manager->last_error.message,
			       fbdev_error.message);
	if (err != -ENODEV && fbdev_err != -EINVAL)
		return err;
	manager->last_error = fbdev_error;
	return fbdev_err;
}

static int scan_output(struct bc_backend_manager *manager)
{
	switch (manager->context->options.output) {
	case BC_OUTPUT_DRM:
		return scan_drm(manager);
	case BC_OUTPUT_FBDEV:
		return scan_backend(manager, &bc_fbdev_ops, &manager->last_error);
	case BC_OUTPUT_TERMINAL:
		return scan_backend(manager, &bc_terminal_ops, &manager->last_error);
	case BC_OUTPUT_MEMORY:
		return scan_backend(manager, &bc_memory_ops, &manager->last_error);
	default:
		return scan_auto(manager);
	}
}

int bc_manager_scan(struct bc_backend_manager *manager)
{
	if (manager->depth == BC_SCAN_PROBE)
		manager->context->rejected_count = 0;
	int err = scan_output(manager);
	manager->context->previous_busy_error = err == -EBUSY ? &manager->last_error : nullptr;
	bool retrying = manager->retry_delay && manager->retry_delay < MAX_RETRY_DELAY;
	int64_t delay = err == -EBUSY ? MAX_RETRY_DELAY / 2 : POLL_INTERVAL;
	if (retrying) {
		delay = manager->retry_delay;
		manager->retry_delay *= 2;
	}
	manager->depth = retrying || err < 0 ? BC_SCAN_SEARCH : BC_SCAN_CHECK;
	manager->scan_deadline = manager->context->options.output == BC_OUTPUT_MEMORY
					 ? 0
					 : bc_get_monotonic_time() + delay;
	return err;
}

int bc_manager_test_options(const struct bc_backend_manager *manager,
			    const struct bc_display_options *options, struct bc_error *error)
{
	struct bc_backend_context context = { .options = *options,
					      .poll_fd = manager->context->poll_fd,
					      .strict = true,
					      .test_only = true };
	struct bc_backend_manager test_manager = { .context = &context };
	int err = scan_output(&test_manager);
	destroy_backend(test_manager.backend);
	return err < 0 ? bc_fail(error, err, "%s", test_manager.last_error.message) : 0;
}

void bc_manager_schedule_scan(struct bc_backend_manager *manager, enum bc_scan_depth depth,
			      int64_t delay)
{
	manager->scan_deadline =
		bc_min_deadline(manager->scan_deadline, bc_get_monotonic_time() + delay);
	manager->depth = BC_MAX(manager->depth, depth);
	manager->retry_delay = MIN_RETRY_DELAY;
}

void bc_manager_close_backend(struct bc_backend_manager *manager)
{
	replace_backend(manager, nullptr);
	manager->context->previous_busy_error = nullptr;
	manager->scan_deadline = 0;
}
