#include "app/control/client.h"

#include "app/config/options.h"
#include "app/config/paths.h"
#include "app/control/protocol.h"
#include "app/log.h"
#include "base/array.h"
#include "base/common.h"
#include "base/message.h"

#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <termios.h>
#include <unistd.h>

#define DEFAULT_TIMEOUT "10"
#define READ_SIZE 65536

struct endpoint {
	const char *path, *timeout_text;
	int timeout_ms;
};

static void print_help(void)
{
	puts("Usage: barecube ctl [--control PATH] [--timeout SECONDS] VERB\n"
	     "Controls a running barecube, and returns once the change is on screen.\n");
	print_verbs();
	puts("\n  --control PATH       the socket [" DEFAULT_CONTROL_PATH "]\n"
	     "  --timeout SECONDS    fails if barecube is unresponsive this long [" DEFAULT_TIMEOUT
	     "]\n\n"
	     "Example: barecube ctl set model=part.stl text='Printing part' progress=0\n"
	     "barecube --help-all lists the options.");
}

/* Consumes "NAME VALUE" or "NAME=VALUE" at *cursor. */
static bool accept_option(char ***cursor, const char *name, const char **value)
{
	const char *word = **cursor;
	size_t length = strlen(name);
	if (strncmp(word, name, length) != 0)
		return false;
	if (word[length] == '=')
		*value = word + length + 1;
	else if (!word[length] && (*cursor)[1])
		*value = *++*cursor;
	else
		return false;
	return true;
}

/* Removes the client's own options from words, except where one is the value of set NAME VALUE. */
static int extract_options(char **words, struct endpoint *endpoint, struct bc_error *error)
{
	*endpoint =
		(struct endpoint){ .path = DEFAULT_CONTROL_PATH, .timeout_text = DEFAULT_TIMEOUT };
	size_t count = 0;
	for (char **cursor = words; *cursor; cursor++) {
		bool is_value =
			count == 2 && strcmp(words[0], "set") == 0 && !strchr(words[1], '=');
		if (is_value || !(accept_option(&cursor, "--control", &endpoint->path) ||
				  accept_option(&cursor, "--timeout", &endpoint->timeout_text)))
			words[count++] = *cursor;
	}
	words[count] = nullptr;
	/* It has the syntax and the range of --load-timeout. */
	struct settings settings;
	if (option_parse(&options[OPTION_LOAD_TIMEOUT], endpoint->timeout_text, &settings, error) <
	    0)
		return bc_fail(error, -EINVAL, "--timeout: %s", error->message);
	endpoint->timeout_ms = (int)(settings.load_timeout / BC_MILLISECOND);
	return 0;
}

static int fail_timeout(const struct endpoint *endpoint, struct bc_error *error)
{
	return bc_fail(error, -ETIMEDOUT, "%s: timed out: no response from barecube for %s seconds",
		       endpoint->path, endpoint->timeout_text);
}

static int connect_to_server(const struct endpoint *endpoint, struct bc_error *error)
{
	struct sockaddr_un address;
	int result = make_socket_address(endpoint->path, &address, error);
	if (result < 0)
		return result;
	int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
	if (fd < 0)
		return bc_fail(error, -EIO, "socket() failed: %m");
	/* Applies to connect() with a full backlog, and to send(). */
	struct timeval timeout = { endpoint->timeout_ms / 1000,
				   endpoint->timeout_ms % 1000 * 1000 };
	setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &timeout, sizeof timeout);
	if (connect(fd, (const struct sockaddr *)&address, sizeof address) == 0)
		return fd;
	if (errno == EAGAIN)
		result = fail_timeout(endpoint, error);
	else
		result = bc_fail(error, -EIO, "%s: %m; %s", endpoint->path,
				 errno == EACCES ? "only the socket's owner and group may use it"
						 : "is barecube running with this --control?");
	close(fd);
	return result;
}

/* Returns the offset of a relative path in words[index], or -1 if there is none. */
static ptrdiff_t find_relative_path(char *const *words, size_t index)
{
	char name[ASSIGNMENT_NAME_SIZE];
	if (index == 0 || strcmp(words[0], "set") != 0)
		return -1;
	const char *value = get_assignment(words, index, name);
	const struct option *option = option_find(name);
	if (!value || !option || !option_value_is_path(option, value) || *value == '/')
		return -1;
	return value - words[index];
}

/* Paths are made absolute, since the server has its own working directory. send() errors are
 * ignored: the reply explains them. */
static int send_request(int fd, char *const *words, struct bc_error *error)
{
	for (size_t i = 0; words[i]; i++) {
		const char *word = words[i];
		ptrdiff_t offset = find_relative_path(words, i);
		if (offset < 0) {
			send(fd, word, strlen(word) + 1, MSG_NOSIGNAL);
			continue;
		}
		char *directory = getcwd(nullptr, 0);
		char *path = directory ? join_path(directory, word + offset) : nullptr;
		free(directory);
		if (!path)
			return bc_fail(error, -EIO, "%s: getcwd() failed: %m", word);
		send(fd, word, (size_t)offset, MSG_NOSIGNAL);
		send(fd, path, strlen(path) + 1, MSG_NOSIGNAL);
		free(path);
	}
	shutdown(fd, SHUT_WR);
	return 0;
}

/* A load may take any time, so the timeout applies to a status request that probes the server. */
static int wait_until_readable(int fd, const struct endpoint *endpoint, struct bc_error *error)
{
	int probe_delay_ms = endpoint->timeout_ms / 4;
	struct pollfd fds[] = { { fd, POLLIN, 0 }, { -1, POLLIN, 0 } };
	while (poll(fds, 1, probe_delay_ms) == 0) {
		fds[1].fd = connect_to_server(endpoint, error);
		if (fds[1].fd == -ETIMEDOUT)
			return -ETIMEDOUT;
		if (fds[1].fd >= 0)
			send_request(fds[1].fd, (char *[]){ "status", nullptr }, error);
		int ready_count = poll(fds, BC_COUNT(fds), endpoint->timeout_ms - probe_delay_ms);
		if (fds[1].fd >= 0)
			close(fds[1].fd);
		if (ready_count == 0)
			return fail_timeout(endpoint, error);
	}
	return 0;
}

/* Leaves a NUL after the reply's bytes. */
static int receive_reply(int fd, const struct endpoint *endpoint, struct bc_array *reply,
			 struct bc_error *error)
{
	for (ssize_t count = 1; count > 0;) {
		int result = wait_until_readable(fd, endpoint, error);
		if (result < 0)
			return result;
		if (!bc_array_reserve(reply, reply->count + READ_SIZE + 1, 1))
			return bc_fail_memory(error);
		count = read(fd, (char *)reply->data + reply->count, READ_SIZE);
		reply->count += (size_t)BC_MAX(count, 0);
		/* read() returns at most READ_SIZE, which was reserved. */
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound) */
		((char *)reply->data)[reply->count] = '\0';
	}
	return 0;
}

/* Bypasses stdio, whose buffer could not be wiped. */
static int write_secret(char *secret, struct bc_error *error)
{
	size_t length = strlen(secret);
	bool is_written = write(STDOUT_FILENO, secret, length) == (ssize_t)length;
	explicit_bzero(secret, length);
	return is_written ? 0 : bc_fail(error, -EIO, "standard output: %m");
}

static int ask_on_terminal(const char *message, struct bc_error *error)
{
	char prompt[sizeof error->message + 1];
	bc_escape(prompt, sizeof prompt - 1, message);
	memcpy(prompt + strlen(prompt), " ", 2);
	/* A splash that was killed may not have had its setting undone yet, and getpass() would
	 * save it and restore it afterward. */
	struct termios settings;
	if (tcgetattr(STDIN_FILENO, &settings) == 0 && settings.c_lflag & EXTPROC) {
		settings.c_lflag &= ~(tcflag_t)EXTPROC;
		tcsetattr(STDIN_FILENO, TCSAFLUSH, &settings);
	}
	char *secret = getpass(prompt);
	if (!secret)
		return bc_fail(error, -EIO, "failed to read a passphrase from the terminal: %m");
	return write_secret(secret, error);
}

static int handle_reply(const struct bc_array *reply, enum verb verb, char *const *words,
			struct bc_error *error)
{
	char *text = reply->data;
	if (strncmp(text, REPLY_ERROR, strlen(REPLY_ERROR)) == 0)
		return bc_fail(error, -EINVAL, "%s", text + strlen(REPLY_ERROR));
	if (strncmp(text, REPLY_OK, strlen(REPLY_OK)) != 0)
		return bc_fail(error, -EPIPE, "barecube exited without a reply");
	char *output = text + strlen(REPLY_OK);
	if (verb == VERB_ASK_PASSWORD)
		return write_secret(output, error);
	if (verb != VERB_SCREENSHOT) {
		fputs(output, stdout);
		return 0;
	}
	struct bc_frame frame;
	int result = parse_frame(output, reply->count - strlen(REPLY_OK), &frame, error);
	return result < 0 ? result : bc_frame_save(&frame, words[1], error);
}

static int perform_request(const struct endpoint *endpoint, enum verb verb, char *const *words,
			   struct bc_error *error)
{
	int fd = connect_to_server(endpoint, error);
	if (fd < 0)
		return fd;
	struct bc_array reply = {};
	int result = send_request(fd, words, error);
	if (result == 0)
		result = receive_reply(fd, endpoint, &reply, error);
	if (result == 0)
		result = handle_reply(&reply, verb, words, error);
	bc_array_finish(&reply);
	close(fd);
	return result;
}

int run_control_client(char **arguments)
{
	struct bc_error error;
	struct endpoint endpoint;
	enum verb verb;
	int result = extract_options(arguments, &endpoint, &error);
	if (strings_equal(arguments[0], "--help") || strings_equal(arguments[0], "-h")) {
		print_help();
		return EXIT_SUCCESS;
	}
	if (result < 0 || parse_verb(arguments, &verb, &error) < 0) {
		log_message("%s", error.message);
		return EXIT_USAGE;
	}
	if (verb == VERB_ASK_PASSWORD)
		prctl(PR_SET_DUMPABLE, 0);
	result = perform_request(&endpoint, verb, arguments, &error);
	/* The boot must go on without the splash. */
	if (result < 0 && verb == VERB_ASK_PASSWORD) {
		log_message("%s", error.message);
		/* An unresponsive splash would hide the prompt. */
		pid_t pid = result == -ETIMEDOUT ? get_server_pid(endpoint.path) : 0;
		if (pid > 0)
			kill(pid, SIGKILL);
		result = ask_on_terminal(arguments[1], &error);
	}
	if (result < 0) {
		log_message("%s", error.message);
		return EXIT_FAILURE;
	}
	return EXIT_SUCCESS;
}
