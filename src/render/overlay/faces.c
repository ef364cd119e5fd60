/* Opens font files with FreeType. */
#include <barecube/render.h>

#include "base/common.h"
#include "base/message.h"

#ifdef BC_HAVE_FREETYPE

#include "base/clock.h"
#include "render/overlay/faces.h"
#include "render/overlay/font_search.h"

#include FT_MODULE_H

#include <fcntl.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define MAX_FILE_MIB 256

struct allocation {
	void *next, *previous; /* for insque() and remque() */
	max_align_t data[];
};

static void *allocate_tracked(FT_Memory memory, long size)
{
	struct bc_font *font = memory->user;
	struct allocation *allocation = malloc(sizeof *allocation + (size_t)size);
	if (!allocation) {
		font->out_of_memory = true;
		return nullptr;
	}
	insque(allocation, &font->allocations);
	return allocation->data;
}

static void free_tracked(FT_Memory, void *data)
{
	struct allocation *allocation = (struct allocation *)data - 1;
	remque(allocation);
	free(allocation);
}

static void *reallocate_tracked(FT_Memory memory, long old_size, long size, void *old_data)
{
	void *data = allocate_tracked(memory, size);
	if (data) {
		memcpy(data, old_data, (size_t)BC_MIN(old_size, size));
		free_tracked(memory, old_data);
	}
	return data;
}

static int parse_face(struct bc_font *font, const void *bytes, long size, int face_index,
		      struct bc_error *error)
{
	FT_Face face = nullptr;
	int err = 0;
	if (FT_New_Memory_Face(font->library, bytes, size, face_index, &face) ||
	    font->out_of_memory)
		err = font->out_of_memory ? bc_fail_memory(error)
					  : bc_fail(error, -EINVAL,
						    "not a TrueType or OpenType font, or corrupt");
	else if (!FT_IS_SCALABLE(face) || face->units_per_EM == 0)
		err = bc_fail(error, -EINVAL,
			      "a bitmap font cannot be scaled; use TrueType or OpenType");
	if (err < 0)
		FT_Done_Face(face);
	else
		/* face_count is never negative. */
		/* NOLINTNEXTLINE(clang-analyzer-security.ArrayBound) */
		font->faces[font->face_count++] = face;
	return err;
}

/* Copies the file: a mapping would raise SIGBUS if the file were later truncated. */
static int read_face(struct bc_font *font, int fd, int face_index, struct bc_error *error)
{
	struct stat status;
	if (fstat(fd, &status) < 0 || !S_ISREG(status.st_mode))
		return bc_fail(error, -EINVAL, "not a regular file");
	if (status.st_size > MAX_FILE_MIB << 20)
		return bc_fail(error, -EFBIG, "%lld bytes exceeds the limit of %d MiB for a font",
			       (long long)status.st_size, MAX_FILE_MIB);
	if (font->face_count == 0) {
		uint64_t change_time = (uint64_t)status.st_ctim.tv_sec * BC_SECOND +
				       (uint64_t)status.st_ctim.tv_nsec;
		font->id = (status.st_ino << 32 ^ status.st_dev << 48 ^ change_time) | 1;
	}
	long size = (long)status.st_size;
	void *bytes = allocate_tracked(&font->memory, size);
	if (!bytes)
		return bc_fail_memory(error);
	long read_size = read(fd, bytes, (size_t)size);
	int err = read_size == size ? parse_face(font, bytes, size, face_index, error)
				    : bc_fail(error, -EIO, "read() returned %ld of %ld bytes",
					      read_size, size);
	if (err < 0)
		free_tracked(&font->memory, bytes);
	return err;
}

static int add_face(struct bc_font *font, struct bc_font_file file, struct bc_error *error)
{
	int fd = open(file.path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY);
	if (fd < 0)
		return bc_fail(error, -errno, "%m");
	int err = read_face(font, fd, file.face_index, error);
	close(fd);
	return err;
}

/* Returns 0, -ENOMEM, or -ENOENT if the system has none. */
static int add_default_face(struct bc_font *font)
{
	for (size_t i = 0; bc_font_get_default_file(i).path; i++) {
		int err = add_face(font, bc_font_get_default_file(i), nullptr);
		if (err == 0 || err == -ENOMEM)
			return err;
	}
	return -ENOENT;
}

/* Returns whether it added a face, which may still lack character. */
static bool add_fallback_face(struct bc_font *font, uint32_t character)
{
	if (!font->search)
		font->search = bc_font_search_create();
	font->out_of_memory |= !font->search;
	while (!font->out_of_memory && font->face_count < BC_MAX_FACES) {
		struct bc_font_file file = bc_font_search_find_next(font->search, character);
		if (!file.path)
			return false;
		if (add_face(font, file, nullptr) == 0)
			return true;
	}
	return false;
}

int bc_font_find_face(struct bc_font *font, uint32_t character)
{
	for (int i = 0; i < font->face_count || add_fallback_face(font, character); i++)
		if (FT_Get_Char_Index(font->faces[i], character))
			return i;
	return 0;
}

static struct bc_font *create_font(void)
{
	struct bc_font *font = calloc(1, sizeof *font);
	if (!font)
		return nullptr;
	font->memory =
		(struct FT_MemoryRec_){ font, allocate_tracked, free_tracked, reallocate_tracked };
	if (FT_New_Library(&font->memory, &font->library) == 0)
		FT_Add_Default_Modules(font->library);
	if (!font->out_of_memory)
		return font;
	bc_font_destroy(font);
	return nullptr;
}

static int open_font(const char *path, struct bc_font **font, struct bc_error *error)
{
	struct bc_font *opened = create_font();
	if (!opened)
		return bc_fail_memory(error);
	struct bc_error cause;
	int err = path ? add_face(opened, (struct bc_font_file){ .path = path }, &cause)
		       : add_default_face(opened);
	if (err == 0) {
		*font = opened;
		return 0;
	}
	bc_font_destroy(opened);
	if (path)
		return bc_fail(error, err, "%s: %s", path, cause.message);
	return err == -ENOMEM ? bc_fail_memory(error) : 0;
}

void bc_font_destroy(struct bc_font *font)
{
	if (!font)
		return;
	FT_Done_Library(font->library);
	for (struct allocation *leaked = font->allocations.next, *next; leaked; leaked = next) {
		next = leaked->next;
		free(leaked);
	}
	bc_font_search_destroy(font->search);
	free(font);
}

#else

static int open_font(const char *path, struct bc_font **, struct bc_error *error)
{
	if (!path)
		return 0;
	return bc_fail(error, -ENOTSUP,
		       "%s: this build cannot read fonts; install libfreetype-dev and build again",
		       path);
}

void bc_font_destroy(struct bc_font *)
{
}

#endif

int bc_font_open(const char *path, struct bc_font **font, struct bc_error *error)
{
	if (!font)
		return bc_fail(error, -EINVAL, "font is NULL");
	*font = nullptr;
	return open_font(path, font, error);
}
