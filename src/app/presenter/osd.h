/* The on-screen display: text in the top left corner. */
#ifndef APP_PRESENTER_OSD_H
#define APP_PRESENTER_OSD_H

#include <stdint.h>

struct osd {
	bool shows_keys, shows_rate;
	int load_percent;    /* UNSET unless a slow load is on screen */
	int printed_percent; /* the same for standard error */
	char text[2048];
};

struct osd_inputs {
	int64_t rate_tenths; /* UNSET while it is being measured */
	bool can_quit, can_step;
	const char *error; /* why there is no model, or "" */
};

void osd_init(struct osd *osd);
/* Shows the progress of a load on standard error, if that is a terminal. UNSET erases it. */
void osd_print_progress(struct osd *osd, int percent);
/* Returns whether osd->text has changed. */
bool osd_update_text(struct osd *osd, const struct osd_inputs *inputs);

#endif
