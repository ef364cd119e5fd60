/* Constants that the parts of the command share. Times are in nanoseconds. */
#ifndef APP_UNITS_H
#define APP_UNITS_H

#include "base/clock.h"

#include <barecube/transform.h>

#define BILLION INT64_C(1000000000)
/* A deadline that does not expire. */
#define NEVER INT64_MAX
/* The value of a numeric option that is "auto" or "none". */
#define UNSET (-1)

/* The exit status for an invalid option or configuration file. */
#define EXIT_USAGE 2

static inline bc_fixed fixed_from_billionths(int64_t billionths)
{
	int64_t half = billionths < 0 ? -BILLION / 2 : BILLION / 2;
	return billionths / BILLION * BC_ONE + (billionths % BILLION * BC_ONE + half) / BILLION;
}

#endif
