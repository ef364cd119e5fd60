/* Linked only into the initramfs program, where it replaces open(). With BARECUBE_TRACE_FILES set,
 * it prints the path of each file that is opened for reading, terminated by NUL. So the hooks learn
 * which includes, models, materials, textures and fonts to copy from the code that reads them. */
#include <fcntl.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int open_traced(const char *path, int flags, ...)
{
	va_list arguments;
	va_start(arguments, flags);
	mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
	va_end(arguments);
	int fd = openat(AT_FDCWD, path, flags, mode);
	if (fd >= 0 && (flags & O_ACCMODE) == O_RDONLY && getenv("BARECUBE_TRACE_FILES"))
		(void)!write(STDOUT_FILENO, path, strlen(path) + 1);
	return fd;
}
