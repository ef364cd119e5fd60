/* barecube ctl: the client of the control socket. */
#ifndef APP_CONTROL_CLIENT_H
#define APP_CONTROL_CLIENT_H

/* arguments follow "ctl" and end with nullptr. Returns an exit status. */
int run_control_client(char **arguments);

#endif
