#include "app/presenter/osd.h"

#include "app/log.h"
#include "app/units.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

void osd_init(struct osd *osd)
{
	*osd = (struct osd){ .load_percent = UNSET, .printed_percent = UNSET };
}

void osd_print_progress(struct osd *osd, int percent)
{
	if (percent == osd->printed_percent || !isatty(STDERR_FILENO))
		return;
	osd->printed_percent = percent;
	char text[32] = "\033[K";
	if (percent != UNSET)
		snprintf(text, sizeof text, "Loading %d%%\033[K\r", percent);
	log_write_transient(text);
}

/* Lists only the keys that have an effect. */
static void format_keys(char *text, size_t size, const struct osd_inputs *inputs)
{
	snprintf(text, size,
		 "arrows: rotate\n"
		 "+ -: zoom\n"
		 "space: pause\n"
		 "x y z: spin about an axis\n"
		 "s: next shading\n"
		 "p: next preset\n"
		 "%s"
		 "r: reset the view\n"
		 "f: frame rate\n"
		 "?: these keys\n"
		 "%s",
		 inputs->can_step ? "n b: next, previous model\n" : "",
		 inputs->can_quit ? "q, Esc: quit\n" : "");
}

bool osd_update_text(struct osd *osd, const struct osd_inputs *inputs)
{
	char progress[32] = "", rate[48] = "", keys[512] = "", text[sizeof osd->text];
	if (osd->load_percent != UNSET)
		snprintf(progress, sizeof progress, "Loading %d%%\n", osd->load_percent);
	if (osd->shows_rate && inputs->rate_tenths == UNSET)
		snprintf(rate, sizeof rate, "... fps\n");
	else if (osd->shows_rate)
		snprintf(rate, sizeof rate, "%" PRId64 ".%" PRId64 " fps\n",
			 inputs->rate_tenths / 10, inputs->rate_tenths % 10);
	if (osd->shows_keys)
		format_keys(keys, sizeof keys, inputs);
	int length = snprintf(text, sizeof text, "%s%s%s%s", progress, rate, keys, inputs->error);
	if (length > 0 && !*inputs->error)
		text[length - 1] = '\0';
	if (strcmp(text, osd->text) == 0)
		return false;
	memcpy(osd->text, text, strlen(text) + 1);
	return true;
}
