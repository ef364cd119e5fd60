/* Detects a file's format by its content, or by its extension where the content is ambiguous. */
#include "import/import.h"
#include "import/text/scanner.h"

#include <string.h>

#define HEAD_BYTES 4096
#define TEXT_SAMPLE_BYTES 512

static const struct {
	const char *extension;
	bc_reader *reader;
} native_formats[] = {
	{ "stl", bc_read_stl },  { "obj", bc_read_obj },   { "ply", bc_read_ply },
	{ "3mf", bc_read_3mf },  { "gltf", bc_read_gltf }, { "glb", bc_read_gltf },
	{ "vrm", bc_read_gltf }, { "off", bc_read_ply },   { "amf", bc_read_amf },
};

/* The extensions of Assimp's that are rarely used for anything but models. */
static const char *const assimp_extensions[] = {
	"3ds",  "ac",  "ase", "b3d", "blend", "cob", "dae",     "dxf",  "fbx",
	"ifc",  "iqm", "lwo", "lxo", "md2",   "md3", "md5mesh", "ms3d", "nff",
	"ogex", "pmx", "sib", "smd", "x",     "x3d", "xgl",     "zae",
};

static const struct {
	const char *signature, *description;
} non_model_signatures[] = {
	{ "version https://git-lfs", "a Git LFS pointer (fetch the model with git lfs pull)" },
	{ "<!doctype html", "a web page (HTML)" },
	{ "<html", "a web page (HTML)" },
	{ "\x1f\x8b\x08", "a gzip archive (unpack it first)" },
	{ "7z\xbc\xaf", "a 7-Zip archive (unpack it first)" },
	{ "Rar!\x1a", "a RAR archive (unpack it first)" },
	{ "%PDF-", "a PDF document" },
	{ "newmtl ", "a material library (name the .obj file)" },
};

static bc_reader *find_reader(const char *extension)
{
	for (size_t i = 0; i < BC_COUNT(native_formats); i++)
		if (bc_equals_ignore_case(bc_make_string_view(extension),
					  native_formats[i].extension))
			return native_formats[i].reader;
	for (size_t i = 0; i < BC_COUNT(assimp_extensions); i++)
		if (bc_equals_ignore_case(bc_make_string_view(extension), assimp_extensions[i]))
			return bc_read_with_assimp;
	return nullptr;
}

bool bc_model_has_known_extension(const char *path)
{
	return find_reader(bc_path_get_extension(path));
}

bool bc_is_text(struct bc_string_view head)
{
	/* The last byte is exempt: some exporters terminate their text with a NUL. */
	for (size_t i = 0; i + 1 < BC_MIN(head.length, TEXT_SAMPLE_BYTES); i++)
		if ((unsigned char)head.start[i] < '\t')
			return false;
	return true;
}

static bool contains_string(struct bc_string_view text, const char *string)
{
	return memmem(text.start, text.length, string, strlen(string));
}

static struct bc_string_view trim_leading_whitespace(struct bc_string_view text)
{
	size_t skipped = bc_get_bom_length(text);
	while (skipped < text.length && text.start[skipped] &&
	       strchr(" \t\r\n", text.start[skipped]))
		skipped++;
	return (struct bc_string_view){ text.start + skipped, text.length - skipped };
}

static bool has_obj_prologue(struct bc_string_view text)
{
	for (const char *cursor = text.start; cursor < text.start + text.length;
	     cursor = bc_find_next_line(cursor)) {
		double position[3];
		if (!bc_seek_token(&cursor))
			continue;
		if (bc_scan_keyword(&cursor, "v"))
			return bc_scan_numbers(&cursor, position, 3) == 3;
		if (bc_scan_keyword(&cursor, "mtllib"))
			return true;
		if (!bc_scan_keyword(&cursor, "o") && !bc_scan_keyword(&cursor, "g"))
			return false;
	}
	return false;
}

static const char *detect_text_format(struct bc_string_view text)
{
	const char *cursor = text.start;
	if (bc_starts_with_ignore_case(text, "solid") && contains_string(text, "facet"))
		return "stl";
	if (bc_starts_with_ignore_case(text, "{") &&
	    (contains_string(text, "\"asset\"") || contains_string(text, "\"accessors\"")))
		return "gltf";
	if (bc_starts_with_ignore_case(text, "<") && contains_string(text, "<COLLADA"))
		return "dae";
	if (bc_starts_with_ignore_case(text, "<") && contains_string(text, "<amf"))
		return "amf";
	if (bc_starts_with_ignore_case(text, "; FBX"))
		return "fbx";
	if (bc_scan_keyword(&cursor, "off"))
		return "off";
	return has_obj_prologue(text) ? "obj" : nullptr;
}

static bool is_assimp_archive(const char *extension)
{
	struct bc_string_view name = bc_make_string_view(extension);
	return bc_equals_ignore_case(name, "blend") || bc_equals_ignore_case(name, "zae") ||
	       bc_equals_ignore_case(name, "pk3");
}

/* Returns the canonical extension of the format that head identifies, or nullptr. */
static const char *detect_by_content(struct bc_string_view head, uint64_t size,
				     const char *file_extension)
{
	struct bc_string_view text = trim_leading_whitespace(head);
	const char *cursor = text.start;
	if (bc_stl_size_matches(head, size))
		return "stl";
	if (head.length >= 8 && memcmp(head.start, "glTF", 4) == 0 && head.start[7] == 0)
		return "glb";
	if (bc_scan_keyword(&cursor, "ply") && !bc_seek_token(&cursor))
		return "ply";
	if (bc_starts_with_ignore_case(head, "Kaydara FBX Binary"))
		return "fbx";
	if (bc_starts_with_ignore_case(head, "PK\3\4") && !is_assimp_archive(file_extension))
		return bc_equals_ignore_case(bc_make_string_view(file_extension), "amf") ? "amf"
											 : "3mf";
	return bc_is_text(text) ? detect_text_format(text) : nullptr;
}

/* An image is a model only when it is named: in a directory, images are usually textures. */
static bool is_image(struct bc_string_view head)
{
	return bc_starts_with_ignore_case(head, "\x89PNG\r\n") ||
	       bc_starts_with_ignore_case(head, "\xff\xd8\xff") ||
	       (bc_starts_with_ignore_case(head, "RIFF") && head.length >= 12 &&
		memcmp(head.start + 8, "WEBP", 4) == 0);
}

static int reject_non_model(struct bc_import *import, struct bc_string_view head)
{
	struct bc_string_view text = trim_leading_whitespace(head);
	if (text.length == 0 && head.length == import->file.size)
		return bc_import_fail_invalid(import, "the file is empty");
	if (bc_starts_with_ignore_case(text, "<") && contains_string(text, "<svg") &&
	    !contains_string(text, "<html"))
		return bc_import_fail_invalid(
			import, "SVG is not supported; convert it with `rsvg-convert "
				"--width 1024 logo.svg >logo.png`, from librsvg2-bin");
	for (size_t i = 0;
	     i < BC_COUNT(non_model_signatures) && !is_assimp_archive(import->extension); i++)
		if (bc_starts_with_ignore_case(text, non_model_signatures[i].signature))
			return bc_import_fail_invalid(import, "not a model but %s",
						      non_model_signatures[i].description);
	return 0;
}

int bc_detect_format(struct bc_import *import, bc_reader **reader)
{
	char bytes[HEAD_BYTES + 2];
	struct bc_string_view head = { bytes, (size_t)BC_MIN(import->file.size, HEAD_BYTES) };
	BC_TRY(bc_file_read(&import->file, 0, bytes, head.length, import->error));
	memset(bytes + head.length, '\n', 2);

	const char *file_extension = bc_path_get_extension(import->path);
	const char *detected = detect_by_content(head, import->file.size, file_extension);
	import->extension = detected ? detected : file_extension;
	*reader = is_image(head) ? bc_read_image : find_reader(import->extension);
	if (detected || *reader == bc_read_image)
		return 0;
	BC_TRY(reject_non_model(import, head));
	if (!*reader)
		*reader = bc_read_with_assimp;
	return *reader == bc_read_with_assimp ? 0 : bc_reject_wide_text(head, import->error);
}

#ifndef BC_HAVE_GLTF
int bc_read_gltf(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP, BC_FEATURE_DISABLED("glTF", "libjansson-dev"));
}
#endif
