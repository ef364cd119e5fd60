/* Keeps a service that started in an initramfs running through switch_root. */
#ifndef APP_SERVICE_ROOT_H
#define APP_SERVICE_ROOT_H

enum root_state {
	ROOT_PERMANENT, /* the process did not start as the superuser in an initramfs */
	ROOT_INITRAMFS,
	ROOT_SWITCHED,
};

enum root_state root_get_initial_state(void);
/* Exempts the process from the signals that systemd sends to all others before it switches root. */
void root_request_survival(void);
/* Also true if the unit has done so, by starting argv[0] with @. */
bool root_has_requested_survival(void);
/* switch_root leaves the process in the emptied initramfs, where it could not open any device. This
 * changes to the new root once there is one, and updates *state. */
void root_follow_switch(enum root_state *state);

#endif
