/* Opening device nodes, with errors that name the remedy. */
#ifndef BC_DISPLAY_DEVICE_NODE_H
#define BC_DISPLAY_DEVICE_NODE_H

#include <barecube/base.h>

#define BC_NODE_PATH_SIZE 256

/* The node called name, or if that is nullptr, prefix followed by 0 to count - 1. */
struct bc_node_set {
	const char *name;
	const char *prefix;
	int count;
};

#define BC_CARD_NODES(name) ((struct bc_node_set){ name, "/dev/dri/card", 64 })
#define BC_FB_NODES(name) ((struct bc_node_set){ name, "/dev/fb", 32 })

/* Writes the path of node index, which may not exist. Returns false past the last node. */
bool bc_node_set_get_path(struct bc_node_set nodes, int index, char path[BC_NODE_PATH_SIZE]);

/* Returns a descriptor or a negative errno: -ENOENT if there is no such node. */
int bc_node_open(const char *path, struct bc_error *error);
/* Reports that the device is in use, naming the processes that have it open. Returns -EBUSY. */
int bc_node_fail_busy(const char *path, struct bc_error *error);

/* Reads a sysfs or procfs file into text, truncated to size - 1 bytes. Returns false on failure. */
bool bc_read_attribute(const char *path, char *text, size_t size);

/* The most relevant of the errors from probing several nodes. */
struct bc_probe_result {
	int code;
	struct bc_error error;
};

void bc_probe_result_merge(struct bc_probe_result *result, int code, const struct bc_error *error);

/* Appends an item to the comma-separated list in list->message. */
[[gnu::format(printf, 2, 3)]]
void bc_message_append_item(struct bc_error *list, const char *format, ...);

#endif
