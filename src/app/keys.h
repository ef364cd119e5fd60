#ifndef APP_KEYS_H
#define APP_KEYS_H

#include "app/state.h"

/* key is a code point or an enum bc_key. */
void handle_key(struct app *app, uint32_t key);

#endif
