#include "import/gltf/gltf.h"

#include <stdio.h>

#define INVALID_SIZE ((uint64_t)1 << 48)

static void record_type_error(struct bc_gltf *gltf, const json_t *json, const char *key,
			      const char *expected_type)
{
	if (gltf->mistyped_parent)
		return;
	gltf->mistyped_parent = json;
	snprintf(gltf->type_error, sizeof gltf->type_error, "%s must be %s", key, expected_type);
}

int bc_gltf_check_types(struct bc_gltf *gltf)
{
	char path[256];
	if (!gltf->mistyped_parent)
		return 0;
	bc_json_find_path(gltf->document.root, gltf->mistyped_parent, path, sizeof path);
	return bc_import_fail_invalid(gltf->import, "%s%s%s", path, *path ? "." : "",
				      gltf->type_error);
}

json_t *bc_gltf_get_member(const json_t *json, const char *key)
{
	json_t *member = json_object_get(json, key);
	return json_is_null(member) ? nullptr : member;
}

/* Some serializers cannot tell an empty object from an empty array, so neither is an error. */
static json_t *get_typed_member(struct bc_gltf *gltf, const json_t *json, const char *key,
				json_type type, const char *type_name)
{
	json_t *member = bc_gltf_get_member(json, key);
	if (!member || (json_is_true(member) ? JSON_FALSE : json_typeof(member)) == type)
		return member;
	bool is_empty = (json_is_array(member) || json_is_object(member)) &&
			json_array_size(member) + json_object_size(member) == 0;
	if (!is_empty || (type != JSON_OBJECT && type != JSON_ARRAY))
		record_type_error(gltf, json, key, type_name);
	return nullptr;
}

json_t *bc_gltf_get_object(struct bc_gltf *gltf, const json_t *json, const char *key)
{
	return get_typed_member(gltf, json, key, JSON_OBJECT, "an object");
}

json_t *bc_gltf_get_array(struct bc_gltf *gltf, const json_t *json, const char *key)
{
	return get_typed_member(gltf, json, key, JSON_ARRAY, "an array");
}

json_t *bc_gltf_get_objects(struct bc_gltf *gltf, const json_t *json, const char *key)
{
	json_t *array = bc_gltf_get_array(gltf, json, key);
	for (size_t i = 0; i < json_array_size(array); i++)
		if (!json_is_object(json_array_get(array, i)))
			record_type_error(gltf, json, key, "an array of objects");
	return array;
}

json_t *bc_gltf_get_extension(struct bc_gltf *gltf, const json_t *json, const char *name)
{
	return bc_gltf_get_object(gltf, bc_gltf_get_object(gltf, json, "extensions"), name);
}

const char *bc_gltf_get_string(struct bc_gltf *gltf, const json_t *json, const char *key)
{
	const json_t *member = get_typed_member(gltf, json, key, JSON_STRING, "a string");
	return member ? json_string_value(member) : "";
}

bool bc_gltf_get_bool(struct bc_gltf *gltf, const json_t *json, const char *key, bool default_value)
{
	const json_t *member = get_typed_member(gltf, json, key, JSON_FALSE, "true or false");
	return member ? json_is_true(member) : default_value;
}

double bc_gltf_get_number(struct bc_gltf *gltf, const json_t *json, const char *key,
			  double default_value)
{
	const json_t *member = get_typed_member(gltf, json, key, JSON_REAL, "a number");
	return member ? json_real_value(member) : default_value;
}

bool bc_gltf_get_numbers(struct bc_gltf *gltf, const json_t *json, const char *key, double *values,
			 size_t count)
{
	const json_t *array = bc_gltf_get_array(gltf, json, key);
	if (json_array_size(array) == 0)
		return false;
	for (size_t i = 0; i < count; i++) {
		if (json_is_real(json_array_get(array, i)))
			continue;
		char type_name[48];
		snprintf(type_name, sizeof type_name, "an array of %zu numbers", count);
		record_type_error(gltf, json, key, type_name);
		return false;
	}
	for (size_t i = 0; i < count; i++)
		values[i] = json_real_value(json_array_get(array, i));
	return true;
}

uint64_t bc_gltf_to_size(const json_t *number)
{
	double value = json_is_real(number) ? json_real_value(number) : -1;
	bool is_valid =
		value >= 0 && value < (double)INVALID_SIZE && value == (double)(uint64_t)value;
	return is_valid ? (uint64_t)value : INVALID_SIZE;
}

uint64_t bc_gltf_get_size(struct bc_gltf *gltf, const json_t *json, const char *key,
			  uint64_t default_value)
{
	const json_t *member = get_typed_member(gltf, json, key, JSON_REAL, "a number");
	return member ? bc_gltf_to_size(member) : default_value;
}
