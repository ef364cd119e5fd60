/* Saves a frame, replacing the file atomically. */
#include <barecube/frame.h>

#include "base/message.h"
#include "framebuffer/encode.h"
#include "framebuffer/validate.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

static int get_directory_length(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? (int)(slash + 1 - path) : 0;
}

/* Unlike mkstemp(), this leaves the new file's mode to the umask. */
static int create_temporary_file(const char *path, char temporary[static PATH_MAX])
{
	int directory_length = get_directory_length(path);
	for (unsigned attempt = 0;; attempt++) {
		if (snprintf(temporary, PATH_MAX, "%.*s.barecube-%d-%u", directory_length, path,
			     getpid(), attempt) >= PATH_MAX)
			return -ENAMETOOLONG;
		int fd = open(temporary, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
		if (fd >= 0 || errno != EEXIST)
			return fd >= 0 ? fd : -errno;
	}
}

/* Writes a temporary file, then renames it. old is the status of the existing file, or nullptr. */
static int replace_file(const char *path, const struct stat *old, const struct bc_frame *frame,
			bc_encoder *encode)
{
	char temporary[PATH_MAX];
	int fd = create_temporary_file(path, temporary);
	if (fd < 0)
		return fd;
	if (old)
		(void)fchmod(fd, old->st_mode & 0777);
	int err = encode(frame, fd);
	if (err == 0 && rename(temporary, path) < 0)
		err = -errno;
	if (err < 0)
		unlink(temporary);
	return err;
}

/* Unlike realpath(), this also resolves a dangling symbolic link. */
static int resolve_links(const char *path, char target[static PATH_MAX])
{
	char link[PATH_MAX];
	int capacity = PATH_MAX, length = snprintf(target, PATH_MAX, "%s", path);
	for (int link_count = 0; length < capacity; link_count++) {
		length = (int)readlink(target, link, sizeof link);
		if (length <= 0)
			return 0;
		if (link_count == MAXSYMLINKS)
			return -ELOOP;
		int directory_length = *link == '/' ? 0 : get_directory_length(target);
		capacity = PATH_MAX - directory_length;
		(void)snprintf(target + directory_length, (size_t)capacity, "%.*s", length, link);
	}
	return -ENAMETOOLONG;
}

static int write_file(const char *path, const struct bc_frame *frame, bc_encoder *encode)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY);
	bool exists = fd >= 0;
	if (!exists && errno != ENOENT)
		return -errno;
	struct stat old;
	if (exists && (fstat(fd, &old) < 0 || !S_ISREG(old.st_mode)))
		return encode(frame, fd);
	if (exists)
		close(fd);
	char target[PATH_MAX];
	int err = resolve_links(path, target);
	return err < 0 ? err : replace_file(target, exists ? &old : nullptr, frame, encode);
}

int bc_frame_save(const struct bc_frame *frame, const char *path, struct bc_error *error)
{
	if (!path)
		return bc_fail(error, -EINVAL, "path is NULL");
	if (bc_frame_validate(frame, error))
		return -EINVAL;
	const char *extension = strrchr(path, '.');
	bc_encoder *encode = bc_encode_ppm;
	if (extension && strcasecmp(extension, ".png") == 0) {
#ifdef BC_HAVE_PNG
		encode = bc_encode_png;
#else
		return bc_fail(error, -ENOTSUP,
			       "%s: this build cannot write PNG; save as .ppm, or install "
			       "libpng-dev and build again",
			       path);
#endif
	} else if (!extension || strcasecmp(extension, ".ppm") != 0) {
		return bc_fail(error, -EINVAL, "%s: the name must end in .png or .ppm", path);
	}
	int err = write_file(path, frame, encode);
	return err < 0 ? bc_fail(error, err, "%s: cannot save: %s", path, strerror(-err)) : 0;
}

int bc_frame_write_ppm(const struct bc_frame *frame, int fd, struct bc_error *error)
{
	if (bc_frame_validate(frame, error))
		return -EINVAL;
	int duplicate = fcntl(fd, F_DUPFD_CLOEXEC, 0);
	int err = duplicate < 0 ? -errno : bc_encode_ppm(frame, duplicate);
	if (err < 0)
		return bc_fail(error, err, "cannot write to file descriptor %d: %s", fd,
			       strerror(-err));
	return 0;
}
