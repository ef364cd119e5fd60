/* Executes the verbs of the control socket. */
#ifndef APP_REQUESTS_H
#define APP_REQUESTS_H

#include "app/control/server.h"

/* user is the struct app. */
request_handler handle_request;

#endif
