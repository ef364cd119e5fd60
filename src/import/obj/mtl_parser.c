#include "import/obj/mtl_parser.h"

#include "import/text/scanner.h"

#include <math.h>
#include <stddef.h>

#define FIELD(name) offsetof(struct bc_mtl_definition, name)

static const struct {
	const char *keyword;
	size_t offset;
	bool is_color;
} numeric_statements[] = {
	{ "kd", FIELD(diffuse), true },
	{ "ks", FIELD(specular), true },
	{ "ke", FIELD(emissive), true },
	{ "d", FIELD(dissolve), false },
	{ "tr", FIELD(transparency), false },
	{ "ns", FIELD(specular_exponent), false },
	{ "illum", FIELD(illumination_model), false },
	{ "pr", FIELD(roughness), false },
	{ "pm", FIELD(metallic), false },
};

static const struct {
	const char *keyword;
	enum bc_mtl_map_type type;
	bool is_blender_convention; /* other exporters give the keyword its original meaning */
} map_statements[] = {
	{ "map_kd", BC_MTL_MAP_DIFFUSE, false },        { "map_ke", BC_MTL_MAP_EMISSIVE, false },
	{ "map_emissive", BC_MTL_MAP_EMISSIVE, false }, { "map_d", BC_MTL_MAP_ALPHA, false },
	{ "norm", BC_MTL_MAP_NORMAL, false },           { "map_kn", BC_MTL_MAP_NORMAL, false },
	{ "map_bump", BC_MTL_MAP_BUMP, false },         { "bump", BC_MTL_MAP_BUMP, false },
	{ "map_pr", BC_MTL_MAP_ROUGHNESS, false },      { "map_pm", BC_MTL_MAP_METALLIC, false },
	{ "map_ns", BC_MTL_MAP_ROUGHNESS, true },       { "map_refl", BC_MTL_MAP_METALLIC, true },
};

struct parser {
	struct bc_mtl *mtl;
	uint32_t library;
	bool is_from_blender;
	struct bc_mtl_definition *definition; /* or nullptr before the first newmtl */
};

static const struct bc_mtl_map no_map = {
	.file_name = BC_NONE, .channel = -1, .scale = { 1, 1 }, .bump_multiplier = 1
};

/* An option's third component applies only to 3D textures. */
static bool scan_uv_option(const char **cursor, double uv[2])
{
	double values[3];
	const int count = bc_scan_numbers(cursor, values, 3);
	for (int i = 0; i < BC_MIN(count, 2); i++)
		uv[i] = isfinite(values[i]) ? values[i] : uv[i];
	return count;
}

static int8_t parse_channel(struct bc_string_view token)
{
	static const char *const names[] = { [BC_CHANNEL_BLUE] = "b",
					     [BC_CHANNEL_GREEN] = "g",
					     [BC_CHANNEL_RED] = "r",
					     [BC_CHANNEL_ALPHA] = "m" };
	for (size_t channel = 0; channel < BC_COUNT(names); channel++)
		if (bc_equals_ignore_case(token, names[channel]))
			return (int8_t)channel;
	return -1;
}

/* Consumes one option of a map statement. Returns false at the file name. */
static bool scan_map_option(const char **cursor, struct bc_mtl_map *map)
{
	static const char *const ignored_options[] = { "-blendu",     "-blendv", "-boost", "-cc",
						       "-colorspace", "-texres", "-type" };
	double ignored[2] = {};
	*cursor = bc_skip_whitespace(*cursor);
	if (bc_scan_keyword(cursor, "-s"))
		return scan_uv_option(cursor, map->scale);
	if (bc_scan_keyword(cursor, "-o"))
		return scan_uv_option(cursor, map->offset);
	if (bc_scan_keyword(cursor, "-t"))
		return scan_uv_option(cursor, ignored);
	if (bc_scan_keyword(cursor, "-mm"))
		return bc_scan_numbers(cursor, ignored, 2);
	if (bc_scan_keyword(cursor, "-bm"))
		return bc_scan_numbers(cursor, &map->bump_multiplier, 1);
	if (bc_scan_keyword(cursor, "-imfchan")) {
		map->channel = parse_channel(bc_scan_token(cursor));
		return true;
	}
	if (bc_scan_keyword(cursor, "-clamp")) {
		map->is_clamped = bc_equals_ignore_case(bc_scan_token(cursor), "on");
		return true;
	}
	for (size_t i = 0; i < BC_COUNT(ignored_options); i++)
		if (bc_scan_keyword(cursor, ignored_options[i]))
			return bc_scan_token(cursor).length;
	return false;
}

static int parse_map(struct bc_mtl *mtl, const char **cursor, struct bc_mtl_map *map)
{
	*map = no_map;
	while (scan_map_option(cursor, map))
		continue;
	/* Some exporters write options after the file name. */
	struct bc_string_view name = bc_scan_name(cursor);
	for (const char *next = name.start; next < name.start + name.length;) {
		bc_scan_token(&next);
		const char *option = next;
		if (scan_map_option(&option, map))
			name.length = (size_t)(next - name.start);
	}
	return name.length ? bc_name_table_intern(&mtl->map_names, name, &map->file_name,
						  mtl->import->error)
			   : 0;
}

static bool parse_color(const char **cursor, double color[3])
{
	double rgb[3];
	const int count = bc_scan_numbers(cursor, rgb, 3);
	if (count == 1 && !bc_seek_token(cursor))
		rgb[1] = rgb[2] = rgb[0];
	else if (count != 3)
		return false;
	for (int i = 0; i < 3; i++)
		color[i] = rgb[i] > 0 ? rgb[i] : 0;
	return true;
}

static void warn_invalid_statement(const struct parser *parser, const char *statement)
{
	const struct bc_string_view line = bc_scan_name(&statement);
	bc_import_warn(parser->mtl->import, "material library %.200s: ignoring \"%.*s\"",
		       bc_name_table_get(&parser->mtl->paths, parser->library), BC_QUOTE(line));
}

static int parse_property(struct parser *parser, const char **cursor)
{
	const char *statement = *cursor;
	for (size_t i = 0; i < BC_COUNT(numeric_statements); i++) {
		if (!bc_scan_keyword(cursor, numeric_statements[i].keyword))
			continue;
		double *values =
			(double *)((char *)parser->definition + numeric_statements[i].offset);
		if (!numeric_statements[i].is_color)
			bc_scan_numbers(cursor, values, 1);
		else if (!parse_color(cursor, values))
			warn_invalid_statement(parser, statement);
		return 0;
	}
	for (size_t i = 0; i < BC_COUNT(map_statements); i++)
		if ((parser->is_from_blender || !map_statements[i].is_blender_convention) &&
		    bc_scan_keyword(cursor, map_statements[i].keyword))
			return parse_map(parser->mtl, cursor,
					 &parser->definition->maps[map_statements[i].type]);
	return 0;
}

static int begin_definition(struct parser *parser, struct bc_string_view name)
{
	struct bc_mtl *mtl = parser->mtl;
	struct bc_mtl_definition definition = { .library = parser->library };
	BC_TRY(bc_mtl_intern_name(mtl, name, &definition.name));
	if (mtl->definitions.count == BC_MAX_INSTANCES)
		return bc_import_fail_limit(mtl->import,
					    "the material count exceeds the limit of %d",
					    BC_MAX_INSTANCES);
	for (size_t i = 0; i < BC_COUNT(numeric_statements); i++)
		*(double *)((char *)&definition + numeric_statements[i].offset) = NAN;
	for (size_t i = 0; i < BC_MTL_MAP_COUNT; i++)
		definition.maps[i] = no_map;
	parser->definition = bc_array_append(&mtl->definitions, 1, sizeof definition);
	if (!parser->definition)
		return bc_fail_memory(mtl->import->error);
	*parser->definition = definition;
	return 0;
}

int bc_mtl_parse(struct bc_mtl *mtl, struct bc_string_view text, uint32_t library)
{
	struct parser parser = { .mtl = mtl, .library = library };
	BC_TRY(bc_reject_wide_text(text, mtl->import->error));
	for (const char *cursor = text.start; cursor < text.start + text.length;
	     cursor = bc_find_next_line(cursor)) {
		if (!bc_seek_token(&cursor))
			parser.is_from_blender |= bc_starts_with_ignore_case(
				(struct bc_string_view){ cursor, SIZE_MAX }, "# Blender");
		else if (bc_scan_keyword(&cursor, "newmtl"))
			BC_TRY(begin_definition(&parser, bc_scan_name(&cursor)));
		else if (parser.definition)
			BC_TRY(parse_property(&parser, &cursor));
	}
	return 0;
}
