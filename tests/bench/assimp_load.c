/* Has Assimp do the least that barecube does on loading: triangles, welding and smooth normals. */
#include <assimp/cimport.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <err.h>
#include <stdio.h>
#include <string.h>

int main(int argc, char **argv)
{
	if (argc != 2)
		errx(2, "expected one model");
	unsigned steps = aiProcess_Triangulate | aiProcess_JoinIdenticalVertices |
			 aiProcess_GenSmoothNormals;
	/* An STL's facet normals would keep its corners from being welded. */
	const char *extension = strrchr(argv[1], '.');
	if (extension && strcmp(extension, ".stl") == 0)
		steps |= aiProcess_DropNormals | aiProcess_ForceGenNormals;
	const struct aiScene *scene = aiImportFile(argv[1], steps);
	if (!scene)
		errx(1, "%s: %s", argv[1], aiGetErrorString());
	unsigned triangles = 0;
	for (unsigned i = 0; i < scene->mNumMeshes; i++)
		triangles += scene->mMeshes[i]->mNumFaces;
	printf("{\"triangles\": %u}\n", triangles);
	return 0;
}
