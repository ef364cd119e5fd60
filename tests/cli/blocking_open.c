/* LD_PRELOAD library: open() blocks while another process holds an exclusive flock() on the file,
 * as it would on a dead network mount. */
#undef _FILE_OFFSET_BITS
#undef _FORTIFY_SOURCE

#include <fcntl.h>
#include <stdarg.h>
#include <sys/file.h>

/* The C library's parameter names are reserved. */
/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open64(const char *path, int flags, ...)
{
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	int fd = openat64(AT_FDCWD, path, flags, mode);
	if (fd >= 0 && flock(fd, LOCK_SH) == 0)
		flock(fd, LOCK_UN);
	return fd;
}
