/* The server side of the control socket. It never blocks on a client. */
#ifndef APP_CONTROL_SERVER_H
#define APP_CONTROL_SERVER_H

#include <barecube/frame.h>

struct server;
/* Valid during the request handler only, which must call exactly one client_*() function. */
struct client;

/* What a deferred client waits for. Clients that disconnect meanwhile are dropped. */
enum wait_reason {
	WAIT_FOR_CHANGE, /* the pending configuration change */
	WAIT_FOR_STEP,   /* the playlist's next or previous model */
	WAIT_FOR_PASSWORD,
	WAIT_FOR_SPARE_VT, /* see login_wait.h */
};

/* words ends with nullptr, and is valid during the call only. */
typedef void request_handler(void *user, struct client *client, char *const *words);

/* The socket admits its owner and group. */
int server_open(const char *path, struct server **server, struct bc_error *error);
/* Replies ok to clients that wait for a frame, and with an error to all others. */
void server_close(struct server *server);

/* Readable when server_dispatch() has work. */
int server_get_fd(const struct server *server);
void server_dispatch(struct server *server, request_handler *handler, void *user);

void client_reply(struct client *client, const char *output);
void client_reply_frame(struct client *client, const struct bc_frame *frame);
void client_reject(struct client *client, const char *reason);
/* Replies ok once server_set_presented_version() reaches version. */
void client_reply_at_version(struct client *client, uint64_t version);
void client_defer(struct client *client, enum wait_reason reason);

/* These accept a nullptr server. Those with a reason act on every client deferred for it. */
bool server_has_deferred_client(struct server *server, enum wait_reason reason);
void server_reply(struct server *server, enum wait_reason reason, const char *output);
void server_reply_at_version(struct server *server, enum wait_reason reason, uint64_t version);
/* Returns the number of clients. */
size_t server_reject(struct server *server, enum wait_reason reason, const char *message);
void server_set_presented_version(struct server *server, uint64_t version);

#endif
