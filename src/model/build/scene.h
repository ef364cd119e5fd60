/* Building a whole model. bc_mesh_build() resolves the node hierarchy, groups the instances into
 * geometries, builds each, and fits the result into model space.
 *
 * A node is dynamic if a clip targets it or the caller keeps it. Everything else is attached to its
 * nearest dynamic ancestor, its anchor, through one matrix. "Scene space" is the file's, turned
 * upright; it is the space of whatever has no anchor. */
#ifndef BC_MODEL_BUILD_SCENE_H
#define BC_MODEL_BUILD_SCENE_H

#include "model/build/build.h"
#include "model/hierarchy.h"

/* A struct bc_attachment before rounding. */
struct bc_exact_attachment {
	uint32_t anchor;
	struct bc_matrix matrix;
};

struct bc_resolved_node {
	struct bc_matrix world;                /* to scene space, in the default pose */
	struct bc_exact_attachment attachment; /* the identity, if the node is dynamic itself */
	uint32_t first_weight;                 /* in the mesh's weights */
	uint32_t geometry;                     /* of its deformable instances + 1, or 0 */
	bool dynamic, has_animated_weights, has_animated_visibility;
	bool removed; /* hidden in every pose */
};

/* The instances that become one geometry. */
struct bc_geometry_plan {
	enum {
		BC_MERGED,    /* rigid instances with one anchor */
		BC_INSTANCED, /* one submesh, with a drawable for each instance */
		BC_DEFORMED,  /* one node's skinned or morphed instances */
	} kind;
	uint32_t anchor, node, skin;
	uint32_t first_instance, instance_count;
	uint64_t primitive_count;
};

/* A drawable before the model's fit is known. */
struct bc_drawable_plan {
	uint32_t geometry, node;
	struct bc_exact_attachment attachment;
	uint32_t first_joint, joint_count, first_target, target_count;
	bool is_outlier;
};

struct bc_scene_build {
	struct bc_build build;
	struct bc_matrix upright; /* from the file's space to scene space */
	struct bc_resolved_node *nodes;
	bool *dynamic_skins;
	struct bc_array dynamic_nodes; /* struct bc_exact_attachment: that of each one's parent */
	struct bc_array values;        /* bc_fixed */
	struct bc_array plans;         /* struct bc_geometry_plan */
	struct bc_array geometries;    /* struct bc_geometry */
	struct bc_array drawables;     /* struct bc_drawable_plan */
	struct bc_array joints;        /* struct bc_exact_attachment */
	struct bc_array targets;       /* struct bc_morph_target */
	uint64_t deformation_cost;     /* influences and displacements that have been read */
};

/* The stages, in order. Each reports a failure through scene->build. */
void bc_scene_select_clips(struct bc_scene_build *scene);
void bc_scene_resolve_nodes(struct bc_scene_build *scene);
void bc_scene_bind_channels(struct bc_scene_build *scene);
void bc_scene_plan_geometries(struct bc_scene_build *scene);
void bc_scene_fit(struct bc_scene_build *scene);

/* Like a node's attachment, but also accepts BC_NONE. */
struct bc_exact_attachment bc_scene_get_attachment(const struct bc_scene_build *scene,
						   uint32_t node);
/* Gives the map to scene space in the default pose. */
struct bc_matrix bc_scene_get_default_matrix(const struct bc_scene_build *scene,
					     const struct bc_exact_attachment *attachment);

/* Validates an instance's influences and morph targets, and counts them toward their limit. */
bool bc_scene_check_deformation(struct bc_scene_build *scene,
				const struct bc_mesh_instance *instance);
/* Replaces an instance's submesh with a copy in the default pose. */
void bc_scene_bake_instance(struct bc_scene_build *scene, struct bc_mesh_instance *instance);
/* Adds the deformation data to the geometry that was just built, and its joints and targets to
 * drawable. */
void bc_scene_build_deformation(struct bc_scene_build *scene, const struct bc_geometry_plan *plan,
				struct bc_drawable_plan *drawable);
/* Likewise for dynamic arrays. */
void bc_build_neighbors(struct bc_build *build);

/* Joints are in scene space already, but the node still decides the winding. So under a mirroring
 * node, a deformed geometry is built in this mirror, which is its own inverse. */
static inline struct bc_matrix bc_scene_get_mirror(const struct bc_scene_build *scene,
						   uint32_t node)
{
	struct bc_matrix mirror = BC_IDENTITY;
	mirror.m[0][0] = bc_matrix_is_mirroring(&scene->nodes[node].world) ? -1 : 1;
	return mirror;
}

#endif
