/* Restricts Assimp to regular files, and resolves their paths as the other readers do. */
#include "import/assimp/helper/scene/scene.h"

#include "import/text/scanner.h"

#include <assimp/cfileio.h>
#include <assimp/cimport.h>
#include <assimp/config.h>
#include <assimp/postprocess.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

struct files {
	struct aiFileIO io; /* first, so that callbacks can downcast */
	const char *path;
	char alias[PATH_MAX]; /* Assimp selects its importer by this name */
};

struct file {
	struct aiFile callbacks; /* likewise */
	FILE *stream;
	uint64_t size;
	size_t start; /* past a byte-order mark, which some importers reject */
};

static FILE *get_stream(struct aiFile *file)
{
	return ((struct file *)file)->stream;
}

static size_t read_file(struct aiFile *file, char *out, size_t size, size_t count)
{
	return fread(out, size, count, get_stream(file));
}

static size_t tell_file(struct aiFile *file)
{
	return (size_t)ftello(get_stream(file)) - ((struct file *)file)->start;
}

static size_t get_file_size(struct aiFile *file)
{
	return (size_t)((struct file *)file)->size;
}

static enum aiReturn seek_file(struct aiFile *file, size_t offset, enum aiOrigin origin)
{
	int whence = origin == aiOrigin_SET   ? SEEK_SET
		     : origin == aiOrigin_CUR ? SEEK_CUR
					      : SEEK_END;
	if (whence == SEEK_SET)
		offset += ((struct file *)file)->start;
	return fseeko(get_stream(file), (ssize_t)offset, whence) ? aiReturn_FAILURE
								 : aiReturn_SUCCESS;
}

static bool resolve_and_open(const struct files *files, const char *name, struct bc_file *file)
{
	char decoded[PATH_MAX], resolved[PATH_MAX];
	if (strcmp(name, files->alias) == 0)
		name = files->path;
	/* The model itself is on standard input, since one that came from memory has no path. */
	if (strcmp(name, files->path) == 0 && bc_file_open(file, "/proc/self/fd/0", nullptr) == 0)
		return true;
	if (bc_file_open(file, name, nullptr) == 0)
		return true;
	return bc_path_decode_uri(name, decoded) &&
	       bc_path_resolve(nullptr, files->path, bc_make_string_view(decoded), resolved) &&
	       bc_file_open(file, resolved, nullptr) == 0;
}

static FILE *open_stream(const struct files *files, const char *name, uint64_t *size)
{
	struct bc_file opened;
	if (!resolve_and_open(files, name, &opened))
		return nullptr;
	*size = opened.size;
	return fdopen(opened.fd, "rb");
}

static struct aiFile *open_file(struct aiFileIO *io, const char *name, const char *mode)
{
	uint64_t size = 0;
	struct file *file = malloc(sizeof *file);
	FILE *stream =
		file && *mode == 'r' ? open_stream((struct files *)io, name, &size) : nullptr;
	if (!stream) {
		free(file);
		return nullptr;
	}
	char head[3];
	size_t start = bc_get_bom_length(
		(struct bc_string_view){ head, fread(head, 1, sizeof head, stream) });
	fseeko(stream, (off_t)start, SEEK_SET);
	*file = (struct file){
		.callbacks = { .ReadProc = read_file,
			       .TellProc = tell_file,
			       .FileSizeProc = get_file_size,
			       .SeekProc = seek_file },
		.stream = stream,
		.size = size - start,
		.start = start,
	};
	return &file->callbacks;
}

static void close_file(struct aiFileIO *, struct aiFile *file)
{
	if (file)
		fclose(get_stream(file));
	free(file);
}

const struct aiScene *import_scene(const char *path, const char *extension)
{
	struct files files = { .io = { .OpenProc = open_file, .CloseProc = close_file },
			       .path = path };
	bool is_misnamed = strcasecmp(bc_path_get_extension(path), extension);
	snprintf(files.alias, sizeof files.alias, "%s%s%s", path, is_misnamed ? "." : "",
		 is_misnamed ? extension : "");
	struct aiPropertyStore *settings = aiCreatePropertyStore();
	/* Otherwise a file that holds only animation would show synthetic bone meshes. */
	aiSetImportPropertyInteger(settings, AI_CONFIG_IMPORT_NO_SKELETON_MESHES, 1);
	return aiImportFileExWithProperties(files.alias, aiProcess_GenUVCoords, &files.io,
					    settings);
}
