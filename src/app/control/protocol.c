#include "app/control/protocol.h"

#include "app/config/paths.h"
#include "base/common.h"
#include "base/message.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static const struct {
	const char *name, *usage, *help;
} verbs[] = {
	[VERB_SET] = { "set", "set NAME VALUE",
		       "changes an option; set model takes several paths" },
	[VERB_STATUS] = { "status", "status", "prints the state as JSON" },
	[VERB_RELOAD] = { "reload", "reload", "rereads the configuration and the model" },
	[VERB_NEXT] = { "next", "next", "shows the playlist's next model" },
	[VERB_PREVIOUS] = { "previous", "previous", "shows the previous one" },
	[VERB_PAUSE] = { "pause", "pause", "stops the motion and the playlist" },
	[VERB_RESUME] = { "resume", "resume", "continues them" },
	[VERB_SCREENSHOT] = { "screenshot", "screenshot FILE",
			      "writes the frame on screen as .png or .ppm" },
	[VERB_ASK_PASSWORD] = { "ask-password", "ask-password PROMPT",
				"prints a passphrase that the splash asks for" },
	[VERB_SCREEN] = { "screen", "screen on|off", "powers the screen on or off" },
	[VERB_QUIT] = { "quit", "quit [--keep]",
			"exits; --keep leaves the last frame for the next program, and "
			"--keep-until-login for a getty's prompt" },
};

static bool are_assignments(char *const *words)
{
	for (; *words; words++)
		if (!strchr(*words, '='))
			return false;
	return true;
}

static bool has_valid_arguments(enum verb verb, char *const *arguments)
{
	const char *first = arguments[0];
	bool has_one = first && !arguments[1];
	switch (verb) {
	case VERB_SET:
		return first && (strchr(first, '=') ? are_assignments(arguments) : !has_one);
	case VERB_SCREENSHOT:
	case VERB_ASK_PASSWORD:
		return has_one;
	case VERB_SCREEN:
		return has_one && (strings_equal(first, "on") || strings_equal(first, "off"));
	case VERB_QUIT:
		return !first || (has_one && (strings_equal(first, "--keep") ||
					      strings_equal(first, KEEP_UNTIL_LOGIN)));
	default:
		return !first;
	}
}

int parse_verb(char *const *words, enum verb *verb, struct bc_error *error)
{
	for (*verb = 0; *verb < BC_COUNT(verbs); ++*verb)
		if (strings_equal(words[0], verbs[*verb].name) &&
		    has_valid_arguments(*verb, words + 1))
			return 0;
	bc_error_format(error, "invalid request 'ctl");
	for (size_t i = 0; i < 4 && words[i]; i++)
		bc_error_format(error, "%s %.40s", error->message, words[i]);
	bc_error_format(error, "%s'; the verbs are: set NAME=VALUE...", error->message);
	for (size_t i = 0; i < BC_COUNT(verbs); i++)
		bc_error_format(error, "%s, %s", error->message, verbs[i].usage);
	return -EINVAL;
}

void print_verbs(void)
{
	printf("  %-20s %s\n", "set NAME=VALUE...",
	       "changes several options in one frame, or none");
	for (size_t i = 0; i < BC_COUNT(verbs); i++)
		printf("  %-20s %s\n", verbs[i].usage, verbs[i].help);
}

const char *get_assignment(char *const *words, size_t index, char name[ASSIGNMENT_NAME_SIZE])
{
	bool has_equals = strchr(words[1], '=');
	const char *source = has_equals ? words[index] : words[1];
	size_t length = strcspn(source, "=");
	snprintf(name, ASSIGNMENT_NAME_SIZE, "%.*s", (int)length, source);
	if (has_equals)
		return source + length + 1;
	return index > 1 ? words[index] : nullptr;
}

void format_frame_header(const struct bc_frame *frame, char header[FRAME_HEADER_SIZE])
{
	const struct bc_format *format = &frame->format;
	snprintf(header, FRAME_HEADER_SIZE, "%d %d %zu %d %d %d %d %d %d %d\n", frame->width,
		 frame->height, frame->stride, format->bytes, format->red.shift, format->red.bits,
		 format->green.shift, format->green.bits, format->blue.shift, format->blue.bits);
}

size_t get_frame_size(const struct bc_frame *frame)
{
	return frame->stride * (size_t)(frame->height - 1) +
	       (size_t)frame->width * frame->format.bytes;
}

static size_t read_field(char **cursor, size_t max)
{
	size_t value = strtoul(*cursor, cursor, 10);
	return BC_MIN(value, max);
}

int parse_frame(char *output, size_t size, struct bc_frame *frame, struct bc_error *error)
{
	char *cursor = output;
	*frame = (struct bc_frame){};
	frame->width = (int)read_field(&cursor, BC_MAX_FRAME_SIZE);
	frame->height = (int)read_field(&cursor, BC_MAX_FRAME_SIZE);
	frame->stride = read_field(&cursor, 16 * BC_MAX_FRAME_SIZE);
	frame->format.bytes = (uint8_t)read_field(&cursor, UINT8_MAX);
	struct bc_channel *channels[] = { &frame->format.red, &frame->format.green,
					  &frame->format.blue };
	for (size_t i = 0; i < BC_COUNT(channels); i++) {
		channels[i]->shift = (uint8_t)read_field(&cursor, UINT8_MAX);
		channels[i]->bits = (uint8_t)read_field(&cursor, UINT8_MAX);
	}
	frame->pixels = cursor + 1;
	if (*cursor != '\n' || !frame->height ||
	    size - (size_t)(cursor + 1 - output) != get_frame_size(frame))
		return bc_fail(error, -EIO, "the screenshot in the reply is truncated");
	return 0;
}

int make_socket_address(const char *path, struct sockaddr_un *address, struct bc_error *error)
{
	*address = (struct sockaddr_un){ .sun_family = AF_UNIX };
	if (strlen(path) >= sizeof address->sun_path)
		return bc_fail(error, -ENAMETOOLONG,
			       "%s: a socket's path may have %zu bytes at most", path,
			       sizeof address->sun_path - 1);
	memcpy(address->sun_path, path, strlen(path));
	return 0;
}

pid_t get_server_pid(const char *path)
{
	struct sockaddr_un address;
	struct ucred peer = {};
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return 0;
	if (make_socket_address(path, &address, nullptr) == 0 &&
	    connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
		getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &peer, &(socklen_t){ sizeof peer });
	close(fd);
	return peer.pid;
}
