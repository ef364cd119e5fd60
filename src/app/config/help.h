/* Prints the option table on standard output. */
#ifndef APP_CONFIG_HELP_H
#define APP_CONFIG_HELP_H

/* Fits an 80x24 terminal. */
void print_short_help(void);
void print_full_help(void);
/* Tab-separated, for the completion and the manual. */
void print_option_table(void);

#endif
