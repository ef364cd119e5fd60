/* Path strings. */
#ifndef APP_CONFIG_PATHS_H
#define APP_CONFIG_PATHS_H

bool is_builtin_model(const char *name);
/* Returns a new string: path, resolved against directory unless that is nullptr or path is
 * absolute. Returns nullptr when out of memory. */
char *join_path(const char *directory, const char *path);
/* Like strcmp() == 0, but either argument may be nullptr. */
bool strings_equal(const char *a, const char *b);

#endif
