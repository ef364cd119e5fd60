#include "import/assimp/helper/scene/scene.h"

#include <assimp/cimport.h>
#include <assimp/commonMetaData.h>
#include <string.h>

[[gnu::noreturn]] static void exit_with_import_error(const char *format)
{
	const char *cause = aiGetErrorString();
	if (strstr(cause, "No suitable reader"))
		exit_with_failure(
			strcmp(format, "glb")
				? "not a model in any known format"
				: "this Assimp cannot read a GLB of glTF 1.0; save it as glTF 2.0");
	if (strstr(cause, "bad_alloc"))
		exit_out_of_memory();
	if (strstr(cause, "BlenderDNA"))
		exit_with_failure("Assimp cannot read this version of Blender's files; export the "
				  "model as glTF");
	exit_with_failure("Assimp cannot read it: %s", *cause ? cause : "damaged or truncated");
}

void serve_scene(const char *path, const char *format)
{
	const struct aiScene *scene = import_scene(path, format);
	if (!scene)
		exit_with_import_error(format);
	if (!scene->mRootNode || scene->mNumMeshes == 0)
		exit_with_failure("Assimp finds no mesh in it");
	const struct aiString *generator =
		find_metadata(scene, AI_METADATA_SOURCE_GENERATOR, AI_AISTRING);
	bool is_blend = strcasecmp(format, "blend") == 0;
	static struct scene_writer writer;
	writer = (struct scene_writer){
		.scene = scene,
		.uses_normals = !is_blend, /* that importer smooths even flat faces */
		.is_from_blender = generator && strstr(generator->data, "Blender") &&
				   strcasecmp(format, "fbx") == 0,
		.bindings =
			allocate_zeroed((size_t)scene->mNumMaterials + 1, sizeof *writer.bindings),
		.embedded_images =
			allocate_zeroed(scene->mNumTextures, sizeof *writer.embedded_images),
	};
	index_nodes(&writer);
	collapse_animated_pivots(&writer);
	/* Assimp does not report these two formats' convention. */
	uint8_t z_up = write_nodes(&writer) || is_blend || strcasecmp(format, "smd") == 0;
	write_instances(&writer);
	write_clips(&writer);
	write_record(BC_RECORD_END, &z_up, sizeof z_up);
}
