#include "app/config/help.h"

#include "app/config/options.h"
#include "base/common.h"

#include <stdio.h>
#include <string.h>

#define LINE_WIDTH 80
#define DESCRIPTION_COLUMN 26

void print_short_help(void)
{
	puts("Examples:\n"
	     "  barecube chair.glb                           show a model\n"
	     "  barecube /srv/models --interval 20           show each model of a directory\n"
	     "  barecube part.stl --size 512 --save a.png    write an image\n"
	     "  barecube ctl set text 'Back at two'          change a running instance\n"
	     "\n"
	     "Usage: barecube [OPTION]... [MODEL]...\n"
	     "Draws moving 3D on a bare Linux console, in a terminal or into a file.\n"
	     "\n"
	     "  --background COLOR   such as white or '#102030'\n"
	     "  --text STRING        a caption under the model\n"
	     "  --angles X,Y,Z       the initial orientation, in degrees\n"
	     "  --spin X,Y,Z         degrees per second; 0,0,0 stands still\n"
	     "  --up AXIS            the model's up axis, such as y, z or -z\n"
	     "  --shading NAME       such as pbr, smooth, flat, wire or ascii\n"
	     "  --output NAME        drm, fbdev, terminal or memory\n"
	     "  --size WxH           the display mode, or the size of the image\n"
	     "  --save FILE          writes the last frame as .png or .ppm\n"
	     "  --config FILE        reads options from lines of the form name = value\n"
	     "\n"
	     "While it runs, ? lists the keys and q quits.\n"
	     "More: barecube --help-all, barecube ctl --help, man barecube");
}

static void print_wrapped(int column, const char *text)
{
	while (*text) {
		int length = (int)strcspn(text, " ");
		if (column + 1 + length >= LINE_WIDTH) {
			putchar('\n');
			column = 0;
		}
		column +=
			printf("%*s%.*s", BC_MAX(DESCRIPTION_COLUMN - column, 1), "", length, text);
		text += length;
		text += strspn(text, " ");
	}
	putchar('\n');
}

static void print_option(const struct option *option)
{
	char buffer[OPTION_ARGUMENT_SIZE], text[512];
	const char *default_value = option->default_value;
	bool is_flag = option->type == TYPE_BOOL;
	bool is_on = is_flag && strcmp(default_value, "yes") == 0;
	int column = printf("  --%s%s%s%s", is_on ? "[no-]" : "", option->name, is_flag ? "" : " ",
			    option_format_argument(option, buffer));
	if (is_on || (!is_flag && *default_value && strcmp(default_value, "none") != 0))
		snprintf(text, sizeof text, "%s [%s]", option->help, default_value);
	else
		snprintf(text, sizeof text, "%s", option->help);
	print_wrapped(column < DESCRIPTION_COLUMN - 1 ? column : LINE_WIDTH, text);
}

void print_full_help(void)
{
	puts("Usage: barecube [OPTION]... [MODEL]...\n"
	     "Draws moving 3D on a bare Linux console. Defaults are in brackets.");
	for (size_t i = 0; i < OPTION_COUNT; i++) {
		if (options[i].group)
			printf("\n%s:\n", options[i].group);
		print_option(&options[i]);
	}
	puts("\nMore: barecube ctl --help, man barecube");
}

/* Prints the completions of a value: words separated by bars, FILE for a path, or - for none. */
static void print_completions(const struct option *option)
{
	if (option->keywords) {
		for (size_t i = 0; option->keywords[i].name; i++)
			printf("%s%s", i ? "|" : "", option->keywords[i].name);
	} else if (option->type == TYPE_FORMAT) {
		fputs("auto", stdout);
		for (int i = 0; bc_format_name_at(i); i++)
			printf("|%s", bc_format_name_at(i));
	} else if (option->type == TYPE_BOOL) {
		fputs("yes|no", stdout);
	} else {
		fputs(option_takes_path(option) ? "FILE" : "-", stdout);
	}
}

void print_option_table(void)
{
	static const char *const scope_names[] = { [SCOPE_MODEL] = "live",
						   [SCOPE_LIVE] = "live",
						   [SCOPE_START] = "start",
						   [SCOPE_COMMAND] = "command" };
	const char *group = "";
	puts("name\targument\tvalues\tscope\tdefault\tgroup\thelp\tper_model");
	for (const struct option *option = options; option < options + OPTION_COUNT; option++) {
		char buffer[OPTION_ARGUMENT_SIZE];
		const char *argument = option_format_argument(option, buffer);
		if (option->group)
			group = option->group;
		printf("%s\t%s\t", option->name, *argument ? argument : "-");
		print_completions(option);
		printf("\t%s\t%s\t%s\t%s\t%s\n", scope_names[option->scope],
		       *option->default_value ? option->default_value : "-", group, option->help,
		       option->scope == SCOPE_MODEL ? "yes" : "no");
	}
}
