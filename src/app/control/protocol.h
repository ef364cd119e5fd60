/* The control socket's protocol. A request is a list of NUL-terminated words, after which the
 * client shuts down its sending side. The reply is "ok\n" and any output, or "error\n" and the
 * reason. */
#ifndef APP_CONTROL_PROTOCOL_H
#define APP_CONTROL_PROTOCOL_H

#include <barecube/frame.h>

#include <sys/types.h>
#include <sys/un.h>

#define DEFAULT_CONTROL_PATH "/run/barecube/control"
#define MAX_REQUEST_SIZE 65536
#define KEEP_UNTIL_LOGIN "--keep-until-login"
#define REPLY_OK "ok\n"
#define REPLY_ERROR "error\n"

enum verb {
	VERB_SET,
	VERB_STATUS,
	VERB_RELOAD,
	VERB_NEXT,
	VERB_PREVIOUS,
	VERB_PAUSE,
	VERB_RESUME,
	VERB_SCREENSHOT,
	VERB_ASK_PASSWORD,
	VERB_SCREEN,
	VERB_QUIT,
};

/* Checks the form of a request; the server validates the values. words ends with nullptr. */
int parse_verb(char *const *words, enum verb *verb, struct bc_error *error);
void print_verbs(void);

#define ASSIGNMENT_NAME_SIZE 81
/* Splits words[index] of a set request, where index >= 1, into name and the returned value. The
 * forms are "set NAME VALUE..." and "set NAME=VALUE...". Returns nullptr for a bare NAME. */
const char *get_assignment(char *const *words, size_t index, char name[ASSIGNMENT_NAME_SIZE]);

/* The output of a screenshot is a header line and then the pixels. */
#define FRAME_HEADER_SIZE 128
void format_frame_header(const struct bc_frame *frame, char header[FRAME_HEADER_SIZE]);
size_t get_frame_size(const struct bc_frame *frame);
/* frame borrows its pixels from output, which has size bytes and then a NUL. */
int parse_frame(char *output, size_t size, struct bc_frame *frame, struct bc_error *error);

int make_socket_address(const char *path, struct sockaddr_un *address, struct bc_error *error);
/* Returns the process that listens at path, or 0. Does not block. */
pid_t get_server_pid(const char *path);

#endif
