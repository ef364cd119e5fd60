#include "app/playlist/info.h"

#include "app/config/paths.h"
#include "app/control/json.h"
#include "app/log.h"
#include "app/playlist/directory.h"
#include "app/playlist/entry.h"
#include "base/message.h"

#include <sys/stat.h>

static void write_point(struct json *json, const char *name, struct bc_vec3 point)
{
	json_begin(json, name, '[');
	json_write_fixed(json, nullptr, point.x);
	json_write_fixed(json, nullptr, point.y);
	json_write_fixed(json, nullptr, point.z);
	json_end(json, ']');
}

static void write_bounds(struct json *json, const struct bc_model *model)
{
	const struct bc_bounds bounds = bc_model_get_file_bounds(model);
	const struct bc_vec3 min = bounds.min, max = bounds.max;
	json_write_string(json, "unit", bc_model_get_info(model).unit);
	write_point(json, "size", (struct bc_vec3){ max.x - min.x, max.y - min.y, max.z - min.z });
	write_point(json, "min", min);
	write_point(json, "max", max);
	write_point(
		json, "center",
		(struct bc_vec3){ (min.x + max.x) / 2, (min.y + max.y) / 2, (min.z + max.z) / 2 });
	json_write_fixed(json, "radius", bounds.radius);
}

static void write_nodes(struct json *json, const struct bc_model *model)
{
	struct bc_node_info node;
	json_begin(json, "nodes", '[');
	for (int i = 0; (node = bc_model_get_node(model, i)).name; i++) {
		json_begin(json, nullptr, '{');
		json_write_string(json, "name", node.name);
		if (node.parent < 0)
			json_write_string(json, "parent", nullptr);
		else
			json_write_integer(json, "parent", node.parent);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_clips(struct json *json, const struct bc_model *model)
{
	struct bc_clip_info clip;
	json_begin(json, "clips", '[');
	for (int i = 0; (clip = bc_model_get_clip(model, i)).name; i++) {
		json_begin(json, nullptr, '{');
		json_write_string(json, "name", clip.name);
		json_write_millionths(json, "duration", (clip.duration_ns + 500) / 1000);
		json_write_bool(json, "playing", clip.selected);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void write_names(struct json *json, const char *key, const struct bc_model *model,
			const char *(*get_name)(const struct bc_model *model, int index))
{
	json_begin(json, key, '[');
	for (int i = 0; get_name(model, i); i++)
		json_write_string(json, nullptr, get_name(model, i));
	json_end(json, ']');
}

static int print_file(const char *path, const struct settings *settings, struct bc_error *error)
{
	struct bc_load_options load_options = get_model_options(settings);
	struct bc_model *model;
	load_options.log = library_log;
	load_options.textures = BC_TEXTURES_NONE;
	int result = bc_model_load(path, &load_options, &model, error);
	if (result < 0)
		return result;
	const struct bc_model_info info = bc_model_get_info(model);
	struct json json = { .stream = stdout };
	json_begin(&json, nullptr, '{');
	json_write_string(&json, "model", path);
	write_bounds(&json, model);
	json_write_integer(&json, "triangles", (int64_t)info.triangles);
	json_write_integer(&json, "lines", (int64_t)info.lines);
	json_write_integer(&json, "points", (int64_t)info.points);
	json_write_integer(&json, "segments", (int64_t)info.segments);
	json_write_integer(&json, "layers", bc_model_get_print_status(model, BC_ONE).layer_count);
	json_write_integer(&json, "lights", (int64_t)info.light_count);
	write_nodes(&json, model);
	write_names(&json, "materials", model, bc_model_get_material_name);
	write_clips(&json, model);
	write_names(&json, "variants", model, bc_model_get_variant_name);
	json_end(&json, '}');
	putchar('\n');
	bc_model_destroy(model);
	return 0;
}

static int list_files(const struct config *config, struct model_list *files, struct bc_error *error)
{
	const struct bc_array *sources = &config->models->sources;
	int result = 0;
	for (size_t i = 0; i < sources->count && result == 0; i++) {
		const struct model_source *source = (struct model_source *)sources->data + i;
		struct stat status;
		if (!is_builtin_model(source->path) && stat(source->path, &status) == 0 &&
		    S_ISDIR(status.st_mode))
			result = list_directory(files, source->path, source->section_index, error);
		else if (model_list_add(files, source->path, source->section_index) < 0)
			result = bc_fail_memory(error);
	}
	return result;
}

int print_model_info(const struct config *config, struct bc_error *error)
{
	struct model_list files = {};
	int result = list_files(config, &files, error);
	const size_t count = result == 0 ? files.sources.count : 0;
	for (size_t i = 0; i < count; i++) {
		struct bc_error cause;
		int status = print_file(((struct model_source *)files.sources.data)[i].path,
					&config->settings, &cause);
		if (status == 0)
			continue;
		if (result < 0)
			log_message("%s", error->message);
		*error = cause;
		result = status;
	}
	model_list_finish(&files);
	return result;
}
