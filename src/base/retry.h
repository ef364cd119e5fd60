/* glibc's TEMP_FAILURE_RETRY, which repeats a call that a signal interrupted, for musl too. */
#ifndef BC_BASE_RETRY_H
#define BC_BASE_RETRY_H

#include <errno.h>
#include <unistd.h>

#ifndef TEMP_FAILURE_RETRY
#define TEMP_FAILURE_RETRY(call)                                                                   \
	({                                                                                         \
		long result_;                                                                      \
		while ((result_ = (call)) == -1 && errno == EINTR)                                 \
			continue;                                                                  \
		result_;                                                                           \
	})
#endif

#endif
