/* Reports of the state, for --stats, ctl status and systemd. */
#ifndef APP_STATUS_H
#define APP_STATUS_H

#include "app/state.h"

enum status_detail {
	STATUS_STATISTICS, /* --stats */
	STATUS_FULL,       /* ctl status */
};

/* Returns a new string with one JSON object, or nullptr when out of memory. */
char *format_status_json(const struct app *app, enum status_detail detail);
void format_status_line(const struct app *app, struct bc_error *line);

#endif
