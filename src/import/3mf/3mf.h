/* Internal interface of the 3MF reader. */
#ifndef BC_IMPORT_3MF_3MF_H
#define BC_IMPORT_3MF_3MF_H

#include "import/3mf/xml.h"
#include "import/submesh_builder.h"

#define BC_3MF_MAX_FILAMENTS 256

/* Some exporters number each kind separately, so each has its own id namespace. */
enum bc_3mf_resource_kind {
	BC_3MF_OBJECT,
	BC_3MF_TEXTURE,
	BC_3MF_GROUP,
};

/* An element with an id. It is undefined while it has only been referenced. */
struct bc_3mf_resource {
	enum bc_3mf_resource_kind kind;
	bool is_defined;
	uint32_t entry, id;
	size_t first, count; /* an object's components, or a group's properties */

	struct bc_submesh_builder builder; /* an object's mesh, if its submesh is not nullptr */
	size_t collapsed_end;              /* the end of its last range of unprinted triangles */
	bool is_hidden, is_visiting;
	bool is_modifier;       /* as Cura marks it; never drawn */
	bool is_low_resolution; /* the slice extension's stand-in for the real shape */
	int tree_height;        /* of the component tree; 0 until visited */
	uint64_t triangle_count, instance_count;

	/* A slicer's settings for an object. The arrays may be shorter than the face count. */
	uint8_t filament, colored_filament;
	uint32_t slicer_index, plate;   /* both 1-based; 0 if unknown */
	struct bc_array face_filaments; /* uint8_t */
	struct bc_array paint;          /* painted_face_count NUL-terminated strings */
	size_t painted_face_count;
	struct bc_submesh_builder colored; /* the cached copy of the mesh in colored_filament */

	uint32_t image_entry; /* a texture's, or BC_NONE */
	struct bc_sampler sampler;
};

struct bc_3mf_component {
	uint32_t object;
	bool is_printed, is_unprinted; /* the slicer's override of the object's type */
	uint8_t filament;
	struct bc_matrix matrix;
};

struct bc_3mf_filament {
	uint32_t color, material; /* color is 0 if unknown; material is set on first use */
	bool is_used;
};

/* A slicer's filament assignment by the height above the bed. */
struct bc_3mf_height_rule {
	enum {
		BC_3MF_HEIGHT_RANGE, /* the object with slicer_index scope prints in filament */
		BC_3MF_TOOL_CHANGE,  /* all that is unpainted on plate scope prints in filament */
		BC_3MF_COLOR_CHANGE, /* on plate scope, filament replaces replaced_filament */
	} type;
	uint32_t scope;
	uint8_t filament, replaced_filament;
	double min_z, max_z;
};

/* What an instance inherits from its build item and enclosing components. */
struct bc_3mf_instance {
	struct bc_matrix matrix;
	uint32_t filament, slicer_index, plate;
};

struct bc_3mf {
	struct bc_import *import;
	struct bc_zip zip;
	uint32_t root;              /* the entry of the main document */
	uint32_t entry;             /* being parsed */
	struct bc_name_table ids;   /* keyed by ZIP entry, kind and id */
	struct bc_array resources;  /* indexed as ids is */
	struct bc_array components; /* of all objects */
	struct bc_array properties; /* of all groups */
	uint32_t current;           /* the resource being parsed, or BC_NONE */
	/* The inputs of the group being parsed: a source resource, and either a composite's
	 * property indices or the resource ids of layers. */
	uint32_t source;
	struct bc_array group_inputs;
	uint32_t multiply_mask; /* a bit for each layer whose blend method is multiply */
	/* The group that the previous triangle referenced. */
	uint32_t cached_group_id, cached_group;
	bool is_multicolor; /* a face is painted, or uses a filament other than the first */
	struct bc_3mf_filament filaments[BC_3MF_MAX_FILAMENTS];
	struct bc_array height_rules; /* struct bc_3mf_height_rule */
	struct bc_name_table texture_stack_keys;
	struct bc_array texture_stacks; /* indexed as texture_stack_keys is */
};

static inline struct bc_3mf_resource *bc_3mf_get_resource(const struct bc_3mf *file, uint32_t index)
{
	return (struct bc_3mf_resource *)file->resources.data + index;
}

/* resources.c */

/* Finds or adds the resource with this id in this entry. Adding invalidates resource pointers. */
int bc_3mf_intern_resource(struct bc_3mf *file, uint32_t entry, enum bc_3mf_resource_kind kind,
			   uint32_t id, uint32_t *index);
/* Defines the element's resource and makes it file->current. */
int bc_3mf_define_resource(struct bc_3mf *file, const char **attributes,
			   enum bc_3mf_resource_kind kind);
/* These parse the value of attribute name. text is nullptr if it is missing. */
int bc_3mf_parse_index(struct bc_3mf *file, const char *name, const char *text, uint32_t *index);
int bc_3mf_parse_numbers(struct bc_3mf *file, const char *name, const char *text, double *values,
			 size_t count);

/* These handle the children and grandchildren of <resources>, ignoring unknown elements. */
int bc_3mf_begin_group(struct bc_3mf *file, const char *name, const char **attributes);
int bc_3mf_add_property(struct bc_3mf *file, const char *name, const char **attributes);
/* Assigns a property of a group to each vertex of the current object's last triangle. */
int bc_3mf_apply_properties(struct bc_3mf *file, uint32_t group_id,
			    const uint32_t property_indices[3]);

/* textures.c */

/* A texture with the color layers of a multiproperties group below and above it. */
struct bc_3mf_texture_stack {
	uint32_t texture;      /* a resource index */
	uint32_t below, above; /* 0xAARRGGBB, mixed by alpha; 0 for none */
	uint32_t factor;
};

int bc_3mf_begin_texture(struct bc_3mf *file, const char **attributes);
/* Sets *material to BC_NONE if the texture is undefined or has no image. */
int bc_3mf_get_texture_material(struct bc_3mf *file, const struct bc_3mf_texture_stack *stack,
				uint32_t *material);
/* Loads the images that triangles use. No document may be open. */
int bc_3mf_load_textures(struct bc_3mf *file);

/* sliced.c */

/* Returns the entry with the first plate's G-code, or BC_NONE. */
uint32_t bc_3mf_find_gcode(const struct bc_zip *zip);
int bc_3mf_read_gcode(struct bc_zip *zip, uint32_t entry);

/* height_rules.c */

int bc_3mf_read_height_rules(struct bc_3mf *file);
/* Returns the filament at height z for a face in filament, and sets *end_z to the next height at
 * which that may change. */
uint32_t bc_3mf_get_filament_at_height(const struct bc_3mf *file,
				       const struct bc_3mf_instance *instance, uint32_t filament,
				       bool is_painted, double z, double *end_z);

/* slicers.c: call after all model documents are parsed. */
int bc_3mf_read_slicer_settings(struct bc_3mf *file);

/* filaments.c */

/* Stores the paint data of the current object's last triangle. */
int bc_3mf_store_paint(struct bc_3mf *file, const char *digits);
/* Reads the filament colors. Call after bc_3mf_read_slicer_settings(). */
int bc_3mf_read_filaments(struct bc_3mf *file);
/* Instantiates an object's mesh, in its own colors or else in those of its filaments. */
int bc_3mf_add_instance(struct bc_3mf *file, struct bc_3mf_resource *object,
			const struct bc_3mf_instance *instance);
/* A single filament's color is only that of the loaded spool, often black, so it is ignored. */
void bc_3mf_reset_single_filament(struct bc_3mf *file);

#endif
