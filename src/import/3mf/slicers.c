/* Slicers store modifiers, negative volumes and support blockers as ordinary triangles. A separate
 * document marks them as unprinted, and assigns filaments to the rest. */
#ifdef BC_HAVE_3MF
#include "import/3mf/3mf.h"

#include <string.h>

/* <config><object><part><metadata>, or the same with <volume> for <part> */
enum {
	OBJECT = 1,
	VOLUME,
	SETTING
};

struct settings {
	struct bc_3mf *file;
	struct bc_3mf_resource *object; /* the current object, or nullptr */
	struct bc_3mf_component *part;  /* the current part, or nullptr */
	size_t part_count;              /* parsed so far in the current object */
	uint32_t first, last;           /* the volume's triangles; BC_NONE outside a volume */
	uint32_t plate;                 /* the current one */
	bool has_negative;
};

static bool has_attribute_value(const char **attributes, const char *name, const char *value)
{
	const char *text = bc_xml_get_attribute(attributes, name);
	return text && strcmp(text, value) == 0;
}

static int parse_index_attribute(struct settings *settings, const char **attributes,
				 const char *name, uint32_t *index)
{
	return bc_3mf_parse_index(settings->file, name, bc_xml_get_attribute(attributes, name),
				  index);
}

static int begin_object(struct settings *settings, const char **attributes)
{
	struct bc_3mf *file = settings->file;
	uint32_t id, index;
	BC_TRY(parse_index_attribute(settings, attributes, "id", &id));
	BC_TRY(bc_3mf_intern_resource(file, file->root, BC_3MF_OBJECT, id, &index));
	if (bc_3mf_get_resource(file, index)->is_defined)
		settings->object = bc_3mf_get_resource(file, index);
	settings->part_count = 0;
	return 0;
}

/* Bambu Studio and OrcaSlicer list an object's components in order. Several may share a mesh. */
static int parse_part(struct settings *settings, const char **attributes)
{
	static const char *const is_unprinted[] = { "negative_part", "modifier_part",
						    "support_blocker", "support_enforcer" };
	uint32_t id;
	if (settings->part_count == settings->object->count)
		return 0;
	struct bc_3mf_component *part = settings->file->components.data;
	part += settings->object->first + settings->part_count++;
	BC_TRY(parse_index_attribute(settings, attributes, "id", &id));
	if (bc_3mf_get_resource(settings->file, part->object)->id != id)
		return 0;
	settings->part = part;
	part->is_printed = has_attribute_value(attributes, "subtype", "normal_part");
	for (size_t i = 0; i < BC_COUNT(is_unprinted); i++)
		part->is_unprinted |= has_attribute_value(attributes, "subtype", is_unprinted[i]);
	settings->has_negative |= has_attribute_value(attributes, "subtype", is_unprinted[0]);
	return 0;
}

/* PrusaSlicer concatenates an object's volumes into one mesh. Making triangles degenerate hides
 * them and preserves the indices of the others. */
static void collapse_volume(struct settings *settings)
{
	struct bc_3mf_resource *object = settings->object;
	struct bc_array *indices = &object->builder.submesh->streams[BC_POSITION_INDICES];
	size_t end = BC_MIN((size_t)settings->last + 1, indices->count / 3);
	for (size_t i = BC_MAX(settings->first, object->collapsed_end); i < end; i++) {
		uint32_t *vertices = (uint32_t *)indices->data + 3 * i;
		vertices[1] = vertices[2] = vertices[0];
		object->collapsed_end = i + 1;
	}
}

static int set_volume_filament(struct settings *settings, uint8_t filament)
{
	struct bc_array *array = &settings->object->face_filaments;
	size_t end = BC_MIN(
		(size_t)settings->last + 1,
		bc_submesh_builder_get_count(&settings->object->builder, BC_POSITION_INDICES) / 3);
	while (array->count < end)
		if (!BC_ARRAY_PUSH(array, uint8_t, array->count < settings->first ? 0 : filament))
			return bc_fail_memory(settings->file->import->error);
	return 0;
}

static int parse_filament(struct settings *settings, int depth, const char **attributes)
{
	uint32_t index;
	BC_TRY(parse_index_attribute(settings, attributes, "value", &index));
	uint8_t filament = index < BC_3MF_MAX_FILAMENTS ? (uint8_t)index : 0;
	settings->file->is_multicolor |= filament > 1;
	if (depth == VOLUME)
		settings->object->filament = filament;
	else if (depth == SETTING && settings->part)
		settings->part->filament = filament;
	else if (depth == SETTING && settings->first != BC_NONE)
		return set_volume_filament(settings, filament);
	return 0;
}

static void parse_volume_setting(struct settings *settings, const char **attributes)
{
	bool is_unprinted = has_attribute_value(attributes, "key", "volume_type")
				    ? !has_attribute_value(attributes, "value", "ModelPart")
				    : has_attribute_value(attributes, "key", "modifier") &&
					      has_attribute_value(attributes, "value", "1");
	if (!is_unprinted)
		return;
	collapse_volume(settings);
	settings->has_negative |= has_attribute_value(attributes, "value", "NegativeVolume");
}

/* <plate><metadata key="plater_id"/><model_instance><metadata key="object_id"/> */
static int parse_plate_setting(struct settings *settings, const char **attributes)
{
	struct bc_3mf *file = settings->file;
	uint32_t id, index;
	if (has_attribute_value(attributes, "key", "plater_id"))
		return parse_index_attribute(settings, attributes, "value", &settings->plate);
	if (!has_attribute_value(attributes, "key", "object_id"))
		return 0;
	BC_TRY(parse_index_attribute(settings, attributes, "value", &id));
	BC_TRY(bc_3mf_intern_resource(file, file->root, BC_3MF_OBJECT, id, &index));
	bc_3mf_get_resource(file, index)->plate = settings->plate;
	return 0;
}

static int on_begin(void *context, int depth, const char *name, const char **attributes)
{
	struct settings *settings = context;
	if (depth <= VOLUME) {
		settings->first = BC_NONE;
		settings->part = nullptr;
	}
	if (depth <= OBJECT)
		settings->object = nullptr;
	if (depth == OBJECT && strcmp(name, "object") == 0)
		return begin_object(settings, attributes);
	if (!settings->object)
		return parse_plate_setting(settings, attributes);
	if (depth == VOLUME && strcmp(name, "part") == 0)
		return parse_part(settings, attributes);
	if (depth == VOLUME && strcmp(name, "volume") == 0 && settings->object->builder.submesh) {
		BC_TRY(parse_index_attribute(settings, attributes, "firstid", &settings->first));
		return parse_index_attribute(settings, attributes, "lastid", &settings->last);
	}
	if (has_attribute_value(attributes, "key", "extruder"))
		return parse_filament(settings, depth, attributes);
	if (depth == SETTING && settings->first != BC_NONE)
		parse_volume_setting(settings, attributes);
	return 0;
}

int bc_3mf_read_slicer_settings(struct bc_3mf *file)
{
	static const char *const documents[] = { "Metadata/Slic3r_PE_model.config",
						 "Metadata/model_settings.config" };
	static const struct bc_xml_handler handler = { .begin = on_begin };
	struct settings settings = { .file = file };
	for (size_t i = 0; i < BC_COUNT(documents); i++) {
		uint32_t entry;
		if (bc_zip_find_entry(&file->zip, documents[i], &entry))
			continue;
		int err = bc_xml_parse(&file->zip, entry, &handler, &settings);
		if (bc_is_fatal_error(err))
			return err;
		if (err)
			bc_import_warn(file->import, "%s; modifiers may be drawn as parts",
				       file->import->error->message);
	}
	if (settings.has_negative)
		bc_import_warn(file->import, "negative volumes are not cut out of their parts");
	return 0;
}
#endif
