#include "import/file.h"

#include "base/message.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int fail_with_errno(struct bc_error *error)
{
	int saved_errno = errno;
	return bc_fail(error, saved_errno > 0 ? -saved_errno : -EIO, "%m");
}

static int fail_changed(struct bc_error *error)
{
	return bc_fail(error, -EIO, "the file changed while it was being read");
}

static int check_regular(const struct stat *status, struct bc_error *error)
{
	if (S_ISDIR(status->st_mode))
		return bc_fail(error, -EISDIR, "a directory, not a regular file");
	return S_ISREG(status->st_mode) ? 0 : bc_fail(error, -EINVAL, "not a regular file");
}

int bc_file_open(struct bc_file *file, const char *path, struct bc_error *error)
{
	/* Opening a device can have side effects, such as arming a watchdog, so stat() comes first.
	 * fstat() catches a replacement in between. */
	struct stat status;
	*file = BC_NO_FILE;
	int err = stat(path, &status) ? fail_with_errno(error) : check_regular(&status, error);
	if (err)
		return err;
	file->fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
	if (file->fd < 0)
		return fail_with_errno(error);
	err = fstat(file->fd, &status) ? fail_with_errno(error) : check_regular(&status, error);
	if (err)
		bc_file_close(file);
	file->size = (uint64_t)status.st_size;
	file->modified = status.st_mtim;
	return err;
}

int bc_file_create_anonymous(struct bc_file *file, struct bc_error *error)
{
	*file = (struct bc_file){ .fd = memfd_create("model", MFD_CLOEXEC) };
	return file->fd < 0 ? fail_with_errno(error) : bc_file_append(file, "", 0, error);
}

int bc_file_append(struct bc_file *file, const void *data, size_t size, struct bc_error *error)
{
	for (size_t total = 0; total < size;) {
		const ssize_t bytes_written =
			write(file->fd, (const char *)data + total, size - total);
		if (bytes_written < 0 && errno != EINTR)
			return fail_with_errno(error);
		total += (size_t)(bytes_written < 0 ? 0 : bytes_written);
	}
	struct stat status;
	if (fstat(file->fd, &status))
		return fail_with_errno(error);
	file->size = (uint64_t)status.st_size;
	file->modified = status.st_mtim;
	return 0;
}

void bc_file_close(struct bc_file *file)
{
	if (file->fd >= 0)
		close(file->fd);
	file->fd = -1;
}

int bc_file_read(const struct bc_file *file, uint64_t offset, void *out, size_t size,
		 struct bc_error *error)
{
	if (offset > file->size || size > file->size - offset)
		return bc_fail(error, -EINVAL, "truncated: the file ends at byte %llu",
			       (unsigned long long)file->size);
	for (size_t total = 0; total < size;) {
		ssize_t bytes_read =
			pread(file->fd, (char *)out + total, size - total, (off_t)(offset + total));
		if (bytes_read > 0)
			total += (size_t)bytes_read;
		else if (bytes_read == 0)
			return fail_changed(error);
		else if (errno != EINTR)
			return fail_with_errno(error);
	}
	return 0;
}

int bc_file_check_unchanged(const struct bc_file *file, struct bc_error *error)
{
	struct stat status;
	if (fstat(file->fd, &status))
		return fail_with_errno(error);
	bool is_unchanged = (uint64_t)status.st_size == file->size &&
			    status.st_mtim.tv_sec == file->modified.tv_sec &&
			    status.st_mtim.tv_nsec == file->modified.tv_nsec;
	return is_unchanged ? 0 : fail_changed(error);
}
