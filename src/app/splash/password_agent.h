/* systemd's password agent protocol: an asker creates an ask.* file that names a datagram socket,
 * and removes the file when it has an answer or gives up. */
#ifndef APP_SPLASH_PASSWORD_AGENT_H
#define APP_SPLASH_PASSWORD_AGENT_H

#include "app/splash/prompt.h"

#include <limits.h>
#include <sys/un.h>

struct password_request {
	char name[NAME_MAX + 1]; /* of the ask file */
	char message[PROMPT_MESSAGE_SIZE];
	struct sockaddr_un address;
};

/* Returns whether the ask file exists, has not expired and has a running asker, and fills *request.
 */
bool password_request_read(struct password_request *request, const char *directory,
			   const char *name);
/* Finds a valid request in directory, other than the one named answered_name. */
bool password_request_find(struct password_request *request, const char *directory,
			   const char *answered_name);
/* Does not block. Logs a failure. */
void password_request_answer(const struct password_request *request, const char *secret);

#endif
