/* The option table, and the ids and the settings struct that options.def generates. */
#ifndef APP_CONFIG_OPTIONS_H
#define APP_CONFIG_OPTIONS_H

#include "app/units.h"

#include <barecube/barecube.h>

enum option_id {
#define OPTION(id, ...) OPTION_##id,
#include "app/config/options.def"
#undef OPTION
	OPTION_COUNT
};

struct output_spec {
	enum bc_output kind;
	const char *device;
};

struct background_spec {
	uint32_t color, bottom_color;
	bool is_gradient, is_transparent; /* an image is ASSET_BACKGROUND */
};

struct mode_spec {
	int width, height, refresh;
};

/* X(TYPE, the type of the field in struct settings). If an option's default is "auto" or "none",
 * that word gives UNSET in an int64_t, and all zeros in any other field. */
#define FOR_EACH_OPTION_TYPE(X)                                                                    \
	X(BOOL, bool)                                                                              \
	X(ENUM, int)             /* the value of one of .keywords */                               \
	X(KEYWORD, const char *) /* the name of one of .keywords */                                \
	X(INTEGER, int64_t)                                                                        \
	X(DECIMAL, int64_t) /* in billionths, so seconds give nanoseconds */                       \
	X(SIZE, uint64_t)   /* in bytes */                                                         \
	X(FIXED, bc_fixed)                                                                         \
	X(VECTOR, struct bc_vec3)                                                                  \
	X(SPHERE, bc_fixed[4]) /* center and radius */                                             \
	X(MATRIX, bc_fixed[6]) /* 2x3, by rows */                                                  \
	X(COLOR, int64_t)      /* 0xRRGGBB */                                                      \
	X(BACKGROUND, struct background_spec)                                                      \
	X(MODE, struct mode_spec)                                                                  \
	X(OUTPUT, struct output_spec)                                                              \
	X(FORMAT, struct bc_format)                                                                \
	X(STRING, const char *) /* nullptr if empty */                                             \
	X(PATH, const char *)                                                                      \
	X(IMAGE_PATH, const char *) /* a file to write */                                          \
	X(MODEL, const char *)      /* accumulates in a struct model_list */

#define DECLARE_ENUMERATOR(name, type) TYPE_##name,
#define DECLARE_FIELD_TYPE(name, type) typedef typeof(type) option_field_##name;
enum option_type {
	FOR_EACH_OPTION_TYPE(DECLARE_ENUMERATOR)
};
FOR_EACH_OPTION_TYPE(DECLARE_FIELD_TYPE)

/* Every option's parsed value. Strings are borrowed from the option layers. */
/* NOLINTNEXTLINE(clang-analyzer-optin.performance.Padding): the order is that of the manual. */
struct settings {
#define OPTION(id, field, type, ...) option_field_##type field;
#include "app/config/options.def"
#undef OPTION
	const char *strings[OPTION_COUNT]; /* each value before parsing */
};

enum option_scope {
	SCOPE_MODEL,   /* like SCOPE_LIVE, and a section or a sidecar file can set it per model */
	SCOPE_LIVE,    /* can change while running */
	SCOPE_START,   /* read once */
	SCOPE_COMMAND, /* selects another action than drawing; command line only */
};

struct keyword {
	const char *name; /* nullptr ends a table */
	int value;
};

struct option {
	enum option_id id;
	enum option_type type;
	enum option_scope scope;
	bool reloads_model;   /* the value goes into struct bc_load_options */
	bool updates_display; /* the value goes into struct bc_display_options */
	bool overlay_only;    /* a change leaves the 3D image as it is */
	size_t offset, size;  /* of the field in struct settings */
	const char *name, *default_value, *help;
	const char *argument;           /* the placeholder in the help; by default, the keywords */
	const char *group;              /* the heading, on the first option of each group */
	const struct keyword *keywords; /* KEYWORDS({ "name", value }, ...) */
	const char *min, *max, *unit;   /* of a number; unit is an optional suffix */
};

enum preset_id {
	PRESET_NONE,
	PRESET_ASCII,
	PRESET_VECTOR,
	PRESET_OUTLINE,
	PRESET_BARYCENTRIC,
	PRESET_FACETS,
};

extern const struct option options[OPTION_COUNT];

/* Ignores letter case and leading dashes, and reads _ as -. Returns nullptr for an unknown name. */
const struct option *option_find(const char *name);
/* Returns the flag that a name of the form no-FLAG negates, or nullptr. */
const struct option *option_find_negated(const char *name);
/* Like option_find(), but fails with a message that suggests a similar name if there is one. */
int option_lookup(const char *name, const struct option **option, struct bc_error *error);

/* Returns the name of the keyword with that value, or nullptr. */
const char *option_get_keyword_name(enum option_id id, int value);
#define OPTION_ARGUMENT_SIZE 128
/* Returns the placeholder for the option's value, which may be in buffer; "" for a flag. */
const char *option_format_argument(const struct option *option, char buffer[OPTION_ARGUMENT_SIZE]);

/* Returns whether the option takes paths, and whether value is one and not "cube" or "auto". */
bool option_takes_path(const struct option *option);
bool option_value_is_path(const struct option *option, const char *value);

/* Parses value into settings, which borrows it. The caller adds the option's name to the error. */
int option_parse(const struct option *option, const char *value, struct settings *settings,
		 struct bc_error *error);

static inline bool option_is_live(const struct option *option)
{
	return option->scope == SCOPE_MODEL || option->scope == SCOPE_LIVE;
}

#endif
