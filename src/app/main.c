#include "app/app.h"
#include "app/config/arguments.h"
#include "app/config/help.h"
#include "app/config/save_pattern.h"
#include "app/control/client.h"
#include "app/log.h"
#include "app/playlist/info.h"
#include "app/thumbnails.h"
#include "base/common.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void print_line(void *, [[maybe_unused]] enum bc_log_level level, const char *line)
{
	puts(line);
}

/* Runs the action of an option with SCOPE_COMMAND. Returns 1 if none is set. */
static int run_command(const struct config *config, struct bc_error *error)
{
	const struct settings *settings = &config->settings;
	if (settings->help_all)
		print_full_help();
	else if (settings->help)
		print_short_help();
	else if (settings->version)
		printf("barecube %s\n", bc_version());
	else if (settings->describe)
		print_option_table();
	else if (settings->restore)
		return bc_console_restore((int)BC_MAX(settings->vt, 0), error);
	else if (settings->info)
		return print_model_info(config, error);
	else if (settings->list)
		return bc_display_list(&(struct bc_log){ .write = print_line }, error);
	else
		return 1;
	return 0;
}

/* Returns why --save conflicts with the other options, or nullptr. */
static const char *find_save_conflict(const struct settings *settings)
{
	enum save_mode mode = get_save_mode(settings->save);
	if (mode != SAVE_TO_STDOUT && mode != SAVE_EVERY_MODEL)
		return nullptr;
	if (settings->output.kind != BC_OUTPUT_AUTO && settings->output.kind != BC_OUTPUT_MEMORY)
		return "renders to memory, so it cannot be combined with this --output";
	if (settings->stats)
		return "cannot be combined with --stats";
	if (mode == SAVE_TO_STDOUT && isatty(STDOUT_FILENO))
		return "writes binary data; redirect standard output to a file or a pipe";
	return nullptr;
}

/* Takes ownership of config. Returns an exit status. */
static int run_drawing(struct config *config, char **arguments, int64_t start_time)
{
	const char *conflict = find_save_conflict(&config->settings);
	if (!conflict && get_save_mode(config->settings.save) != SAVE_EVERY_MODEL)
		return app_run(config, arguments, start_time);
	if (conflict)
		log_message("--save %s %s", config->settings.save, conflict);
	int status = conflict ? EXIT_USAGE : save_thumbnails(config);
	config_destroy(config);
	return status;
}

static int run_program(char **arguments, int64_t start_time)
{
	struct bc_error error;
	struct option_layer startup = {};
	struct config *config = nullptr;
	int result = parse_arguments(&startup, arguments, READ_BLOCKING, &error);
	if (result == 0)
		result = config_create(nullptr, &(struct config_change){ .startup = &startup },
				       &config, &error);
	option_layer_finish(&startup);
	if (!config) {
		log_message("%s", error.message);
		return result == -ENOMEM ? EXIT_FAILURE : EXIT_USAGE;
	}
	result = run_command(config, &error);
	if (result > 0)
		return run_drawing(config, arguments, start_time);
	config_destroy(config);
	if (result < 0)
		log_message("%s", error.message);
	return result < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}

int main(int argc, char **argv)
{
	int64_t start_time = bc_get_monotonic_time();
	char **arguments = argv + (argc > 0);
	bool is_ctl = arguments[0] && strcmp(arguments[0], "ctl") == 0;
	int status =
		is_ctl ? run_control_client(arguments + 1) : run_program(arguments, start_time);
	if ((fflush(stdout) != 0 || ferror(stdout)) && errno != EPIPE) {
		log_message("standard output: %m");
		status = EXIT_FAILURE;
	}
	log_finish();
	return status;
}
