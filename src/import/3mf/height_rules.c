/* Filament assignments by height: an object's height ranges, and the tool and color changes of the
 * layer slider. */
#ifdef BC_HAVE_3MF
#include "import/3mf/3mf.h"
#include "import/text/scanner.h"

#include <math.h>
#include <string.h>

#define MAX_RULES 128
/* A change is recorded at the top of its first layer, whose top face must get the new filament.
 * Likewise, the top face of a range belongs to it. In millimeters. */
#define LAYER_TOLERANCE 0.02

/* The values of a change's type attribute. */
enum {
	CHANGE_COLOR = 0,
	CHANGE_TOOL = 2,
};

struct parser {
	struct bc_3mf *file;
	struct bc_3mf_height_rule rule; /* inherited from the enclosing elements */
	uint32_t color_change_count;
};

static int add_rule(struct parser *parser, struct bc_3mf_height_rule rule)
{
	struct bc_3mf *file = parser->file;
	if (file->height_rules.count == MAX_RULES)
		return bc_import_fail_invalid(file->import,
					      "the filament change count exceeds the limit of %d",
					      MAX_RULES);
	file->is_multicolor = true;
	return BC_ARRAY_PUSH(&file->height_rules, struct bc_3mf_height_rule, rule)
		       ? 0
		       : bc_fail_memory(file->import->error);
}

static int parse_height(struct parser *parser, const char **attributes, const char *name, double *z)
{
	return bc_3mf_parse_numbers(parser->file, name, bc_xml_get_attribute(attributes, name), z,
				    1);
}

static int parse_change(struct parser *parser, const char **attributes, const char *z_name)
{
	struct bc_3mf *file = parser->file;
	struct bc_3mf_height_rule rule = { .scope = parser->rule.scope, .max_z = INFINITY };
	const char *color_text = bc_xml_get_attribute(attributes, "color");
	uint32_t type, extruder, color;
	BC_TRY(bc_3mf_parse_index(file, "type", bc_xml_get_attribute(attributes, "type"), &type));
	if (type != CHANGE_COLOR && type != CHANGE_TOOL)
		return 0;
	BC_TRY(bc_3mf_parse_index(file, "extruder", bc_xml_get_attribute(attributes, "extruder"),
				  &extruder));
	BC_TRY(parse_height(parser, attributes, z_name, &rule.min_z));
	rule.min_z -= LAYER_TOLERANCE;
	rule.filament = (uint8_t)BC_CLAMP(extruder, 1, BC_3MF_MAX_FILAMENTS - 1);
	rule.type = type == CHANGE_TOOL ? BC_3MF_TOOL_CHANGE : BC_3MF_COLOR_CHANGE;
	if (type == CHANGE_COLOR) {
		if (!color_text || *color_text != '#' || !bc_parse_hex(color_text + 1, 6, &color))
			return 0;
		/* The new spool takes a filament index from the unused end of the table. */
		rule.replaced_filament = rule.filament;
		rule.filament = (uint8_t)(BC_3MF_MAX_FILAMENTS - ++parser->color_change_count);
		file->filaments[rule.filament].color = color | 0xff000000U;
	}
	return add_rule(parser, rule);
}

static int on_begin(void *context, int depth, const char *name, const char **attributes)
{
	struct parser *parser = context;
	if (depth == 0)
		parser->rule = (struct bc_3mf_height_rule){ .type = BC_3MF_HEIGHT_RANGE };
	if (strcmp(name, "object") == 0 || strcmp(name, "plate_info") == 0)
		return bc_3mf_parse_index(parser->file, "id",
					  bc_xml_get_attribute(attributes, "id"),
					  &parser->rule.scope);
	if (strcmp(name, "code") == 0 || strcmp(name, "layer") == 0)
		return parse_change(parser, attributes, *name == 'c' ? "print_z" : "top_z");
	if (strcmp(name, "range") == 0) {
		BC_TRY(parse_height(parser, attributes, "min_z", &parser->rule.min_z));
		BC_TRY(parse_height(parser, attributes, "max_z", &parser->rule.max_z));
		parser->rule.min_z += parser->rule.min_z > 0 ? LAYER_TOLERANCE : -LAYER_TOLERANCE;
		parser->rule.max_z += LAYER_TOLERANCE;
	}
	const char *key = bc_xml_get_attribute(attributes, "opt_key");
	return key && strcmp(key, "extruder") == 0 ? BC_XML_READ_TEXT : 0;
}

/* Only a range's extruder option has text. Extruder 0 inherits the object's. */
static int on_end(void *context, [[maybe_unused]] int depth, const char *text)
{
	struct parser *parser = context;
	uint32_t extruder = 0;
	if (*text)
		BC_TRY(bc_3mf_parse_index(parser->file, "extruder", text, &extruder));
	parser->rule.filament = (uint8_t)extruder;
	return extruder && extruder < BC_3MF_MAX_FILAMENTS ? add_rule(parser, parser->rule) : 0;
}

int bc_3mf_read_height_rules(struct bc_3mf *file)
{
	static const char *const documents[] = {
		"Metadata/Prusa_Slicer_layer_config_ranges.xml",
		"Metadata/layer_config_ranges.xml",
		"Metadata/Prusa_Slicer_custom_gcode_per_print_z.xml",
		"Metadata/custom_gcode_per_layer.xml",
	};
	static const struct bc_xml_handler handler = { .begin = on_begin, .end = on_end };
	struct parser parser = { .file = file };
	for (size_t i = 0; i < BC_COUNT(documents); i++) {
		uint32_t entry;
		if (bc_zip_find_entry(&file->zip, documents[i], &entry))
			continue;
		const int err = bc_xml_parse(&file->zip, entry, &handler, &parser);
		if (bc_is_fatal_error(err))
			return err;
		if (err)
			bc_import_warn(file->import,
				       "%s; filament changes by height may be missing",
				       file->import->error->message);
	}
	return 0;
}

static bool is_in_scope(const struct bc_3mf_height_rule *rule,
			const struct bc_3mf_instance *instance)
{
	if (rule->type == BC_3MF_HEIGHT_RANGE)
		return rule->scope == instance->slicer_index;
	return rule->scope == 0 || rule->scope == BC_MAX(instance->plate, 1);
}

uint32_t bc_3mf_get_filament_at_height(const struct bc_3mf *file,
				       const struct bc_3mf_instance *instance, uint32_t filament,
				       bool is_painted, double z, double *end_z)
{
	const struct bc_3mf_height_rule *rules = file->height_rules.data;
	*end_z = INFINITY;
	/* Slicers write changes in ascending order, so the last match applies. */
	for (size_t i = 0; i < file->height_rules.count; i++) {
		const struct bc_3mf_height_rule *rule = &rules[i];
		if (!is_in_scope(rule, instance))
			continue;
		const double boundary = rule->min_z > z ? rule->min_z : rule->max_z;
		*end_z = boundary > z && boundary < *end_z ? boundary : *end_z;
		if (rule->type != BC_3MF_COLOR_CHANGE && !is_painted && z >= rule->min_z &&
		    z < rule->max_z)
			filament = rule->filament;
	}
	for (size_t i = file->height_rules.count; i-- > 0;)
		if (rules[i].replaced_filament == filament && z >= rules[i].min_z &&
		    is_in_scope(&rules[i], instance))
			return rules[i].filament;
	return filament;
}
#endif
