#include "app/control/server.h"

#include "app/control/protocol.h"
#include "base/common.h"
#include "base/message.h"

#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_CLIENT_COUNT 64
/* Each may hold a copy of a frame. */
#define MAX_SENDING_COUNT 4
#define SOCKET_MODE 0660

#define FOR_EACH_CLIENT(client, server)                                                            \
	for (struct client * (client) = (server)->clients;                                         \
	     (client) < (server)->clients + MAX_CLIENT_COUNT; (client)++)

enum client_state {
	CLIENT_FREE,
	CLIENT_RECEIVING,
	CLIENT_DEFERRED,
	CLIENT_AWAITING_FRAME,
	CLIENT_SENDING,
};

struct client {
	struct server *server;
	enum client_state state;
	int fd;
	uint64_t sequence_number;
	enum wait_reason reason; /* CLIENT_DEFERRED */
	uint64_t version;        /* CLIENT_AWAITING_FRAME */
	char *buffer;            /* the request, or the unsent part of the reply */
	size_t length, offset;
};

struct server {
	int listen_fd, epoll_fd;
	struct sockaddr_un address;
	struct stat node; /* identifies this server's socket file, so that no other is unlinked */
	uint64_t accept_count;
	struct client clients[MAX_CLIENT_COUNT];
};

static int create_socket(void)
{
	return socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
}

static int remove_stale_socket(const struct sockaddr_un *address, struct bc_error *error)
{
	const char *path = address->sun_path;
	struct stat node;
	if (lstat(path, &node) < 0)
		return 0;
	if (!S_ISSOCK(node.st_mode))
		return bc_fail(error, -EEXIST, "%s: exists and is not a socket", path);
	int probe = create_socket();
	if (probe < 0)
		return bc_fail(error, -EIO, "%s: socket() failed: %m", path);
	bool is_stale = connect(probe, (const struct sockaddr *)address, sizeof *address) < 0 &&
			errno == ECONNREFUSED;
	close(probe);
	if (!is_stale)
		return bc_fail(error, -EADDRINUSE, "%s: in use by another running program", path);
	unlink(path);
	return 0;
}

static int start_listening(struct server *server, struct bc_error *error)
{
	const char *path = server->address.sun_path;
	struct epoll_event event = { .events = EPOLLIN };
	server->listen_fd = create_socket();
	server->epoll_fd = epoll_create1(EPOLL_CLOEXEC);
	if (server->listen_fd < 0 || server->epoll_fd < 0)
		return bc_fail(error, -EIO, "%s: %m", path);
	/* No other thread runs yet, so changing the umask is safe. */
	mode_t old_mask = umask(0777 & ~SOCKET_MODE);
	int result = bind(server->listen_fd, (const struct sockaddr *)&server->address,
			  sizeof server->address);
	umask(old_mask);
	if (result < 0 || lstat(path, &server->node) < 0)
		return bc_fail(error, -EIO, "%s: bind() failed: %m", path);
	if (listen(server->listen_fd, SOMAXCONN) < 0 ||
	    epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, server->listen_fd, &event) < 0)
		return bc_fail(error, -EIO, "%s: listen() failed: %m", path);
	return 0;
}

int server_open(const char *path, struct server **server, struct bc_error *error)
{
	struct server *created = calloc(1, sizeof *created);
	if (!created)
		return bc_fail_memory(error);
	created->listen_fd = created->epoll_fd = -1;
	int result = make_socket_address(path, &created->address, error);
	if (result == 0)
		result = remove_stale_socket(&created->address, error);
	if (result == 0)
		result = start_listening(created, error);
	if (result < 0) {
		server_close(created);
		return result;
	}
	*server = created;
	return 0;
}

static void drop_client(struct client *client)
{
	/* A forked child may still hold the descriptor, so close() alone would not remove it. */
	epoll_ctl(client->server->epoll_fd, EPOLL_CTL_DEL, client->fd, nullptr);
	close(client->fd);
	free(client->buffer);
	*client = (struct client){};
}

/* EPOLLHUP is always reported. */
static void set_state(struct client *client, enum client_state state)
{
	struct epoll_event event = { .events = state == CLIENT_SENDING ? EPOLLOUT : 0,
				     .data.ptr = client };
	epoll_ctl(client->server->epoll_fd, EPOLL_CTL_MOD, client->fd, &event);
	client->state = state;
}

/* Returns the client that has been in state the longest, if at least min_count are in it. */
static struct client *find_oldest(struct server *server, enum client_state state, int min_count)
{
	struct client *oldest = nullptr;
	FOR_EACH_CLIENT (client, server) {
		if (client->state != state)
			continue;
		min_count--;
		if (!oldest || client->sequence_number < oldest->sequence_number)
			oldest = client;
	}
	return min_count <= 0 ? oldest : nullptr;
}

static void send_buffer(struct client *client)
{
	ssize_t count = send(client->fd, client->buffer + client->offset,
			     client->length - client->offset, MSG_NOSIGNAL);
	client->offset += (size_t)BC_MAX(count, 0);
	if (client->offset == client->length || (count < 0 && errno != EAGAIN))
		drop_client(client);
}

/* Text fits in an empty socket's buffer, so it is sent whole whether or not the client reads. */
static void send_reply(struct client *client, const char *status, const char *text)
{
	struct iovec parts[] = { { (char *)status, strlen(status) },
				 { (char *)text, strlen(text) } };
	struct msghdr message = { .msg_iov = parts, .msg_iovlen = BC_COUNT(parts) };
	sendmsg(client->fd, &message, MSG_NOSIGNAL);
	drop_client(client);
}

void client_reply(struct client *client, const char *output)
{
	send_reply(client, REPLY_OK, output);
}

void client_reject(struct client *client, const char *reason)
{
	send_reply(client, REPLY_ERROR, reason);
}

void client_reply_frame(struct client *client, const struct bc_frame *frame)
{
	struct client *stalled = find_oldest(client->server, CLIENT_SENDING, MAX_SENDING_COUNT);
	if (stalled)
		drop_client(stalled);
	char header[FRAME_HEADER_SIZE];
	format_frame_header(frame, header);
	size_t header_size = strlen(REPLY_OK) + strlen(header);
	client->length = header_size + get_frame_size(frame);
	client->buffer = malloc(client->length);
	if (!client->buffer) {
		client_reject(client, "out of memory");
		return;
	}
	snprintf(client->buffer, client->length, "%s%s", REPLY_OK, header);
	memcpy(client->buffer + header_size, frame->pixels, get_frame_size(frame));
	set_state(client, CLIENT_SENDING);
}

void client_reply_at_version(struct client *client, uint64_t version)
{
	client->version = version;
	set_state(client, CLIENT_AWAITING_FRAME);
}

void client_defer(struct client *client, enum wait_reason reason)
{
	client->reason = reason;
	set_state(client, CLIENT_DEFERRED);
}

static struct client *find_deferred_client(struct server *server, enum wait_reason reason)
{
	for (size_t i = 0; server && i < MAX_CLIENT_COUNT; i++)
		if (server->clients[i].state == CLIENT_DEFERRED &&
		    server->clients[i].reason == reason)
			return &server->clients[i];
	return nullptr;
}

bool server_has_deferred_client(struct server *server, enum wait_reason reason)
{
	return find_deferred_client(server, reason);
}

void server_reply(struct server *server, enum wait_reason reason, const char *output)
{
	for (struct client *client; (client = find_deferred_client(server, reason));)
		client_reply(client, output);
}

void server_reply_at_version(struct server *server, enum wait_reason reason, uint64_t version)
{
	for (struct client *client; (client = find_deferred_client(server, reason));)
		client_reply_at_version(client, version);
}

size_t server_reject(struct server *server, enum wait_reason reason, const char *message)
{
	size_t count = 0;
	for (struct client *client; (client = find_deferred_client(server, reason)); count++)
		client_reject(client, message);
	return count;
}

void server_set_presented_version(struct server *server, uint64_t version)
{
	if (!server)
		return;
	FOR_EACH_CLIENT (client, server)
		if (client->state == CLIENT_AWAITING_FRAME && client->version <= version)
			client_reply(client, "");
}

void server_close(struct server *server)
{
	if (!server)
		return;
	struct stat node;
	if (lstat(server->address.sun_path, &node) == 0 && node.st_ino == server->node.st_ino &&
	    node.st_dev == server->node.st_dev)
		unlink(server->address.sun_path);
	server_set_presented_version(server, UINT64_MAX);
	FOR_EACH_CLIENT (client, server) {
		if (client->state == CLIENT_SENDING)
			drop_client(client);
		else if (client->state != CLIENT_FREE)
			client_reject(client, "barecube is quitting");
	}
	if (server->listen_fd >= 0)
		close(server->listen_fd);
	if (server->epoll_fd >= 0)
		close(server->epoll_fd);
	free(server);
}

int server_get_fd(const struct server *server)
{
	return server->epoll_fd;
}

/* When every slot is in use, evicts the client whose request has been incomplete the longest. */
static struct client *allocate_client(struct server *server)
{
	struct client *client = find_oldest(server, CLIENT_FREE, 1);
	if (client)
		return client;
	client = find_oldest(server, CLIENT_RECEIVING, 1);
	if (client)
		client_reject(client, "timed out waiting for the end of the request");
	return client;
}

static struct client *accept_client(struct server *server)
{
	struct client accepted = {
		.server = server,
		.state = CLIENT_RECEIVING,
		.fd = accept4(server->listen_fd, nullptr, nullptr, SOCK_NONBLOCK | SOCK_CLOEXEC),
		.sequence_number = server->accept_count++,
	};
	if (accepted.fd < 0)
		return nullptr;
	struct client *client = allocate_client(server);
	struct epoll_event event = { .events = EPOLLIN, .data.ptr = client };
	accepted.buffer = malloc(MAX_REQUEST_SIZE + 1);
	if (!client || !accepted.buffer ||
	    epoll_ctl(server->epoll_fd, EPOLL_CTL_ADD, accepted.fd, &event) < 0) {
		client_reject(&accepted, "too many concurrent requests");
		return nullptr;
	}
	*client = accepted;
	return client;
}

static void call_handler(struct client *client, request_handler *handler, void *user)
{
	char *request = client->buffer, *end = request + client->length;
	if (end == request || end[-1] != '\0') {
		client_reject(client, "a request is a list of words, each ended by a NUL byte");
		return;
	}
	size_t count = 0;
	for (char *word = request; word < end; word += strlen(word) + 1)
		count++;
	char **words = calloc(count + 1, sizeof *words);
	if (!words) {
		client_reject(client, "out of memory");
		return;
	}
	words[0] = request;
	for (size_t i = 1; i < count; i++)
		words[i] = words[i - 1] + strlen(words[i - 1]) + 1;
	client->buffer = nullptr;
	handler(user, client, words);
	free(words);
	free(request);
}

static void receive_request(struct client *client, request_handler *handler, void *user)
{
	ssize_t count = 1;
	while (count > 0 && client->length <= MAX_REQUEST_SIZE) {
		count = read(client->fd, client->buffer + client->length,
			     MAX_REQUEST_SIZE + 1 - client->length);
		client->length += (size_t)BC_MAX(count, 0);
	}
	if (count == 0)
		call_handler(client, handler, user);
	else if (count > 0 || errno != EAGAIN)
		client_reject(client, "the request is too long");
}

/* The epoll event may be for an earlier client in the same slot, so this checks again. */
static bool has_disconnected(const struct client *client)
{
	return poll(&(struct pollfd){ .fd = client->fd }, 1, 0) > 0;
}

void server_dispatch(struct server *server, request_handler *handler, void *user)
{
	/* Bounds the work between two frames. */
	struct epoll_event events[8];
	int count = epoll_wait(server->epoll_fd, events, BC_COUNT(events), 0);
	for (int i = 0; i < count; i++) {
		struct client *client =
			events[i].data.ptr ? events[i].data.ptr : accept_client(server);
		if (!client || client->state == CLIENT_FREE)
			continue;
		if (client->state == CLIENT_RECEIVING)
			receive_request(client, handler, user);
		else if (client->state == CLIENT_SENDING)
			send_buffer(client);
		else if (has_disconnected(client))
			drop_client(client);
	}
}
