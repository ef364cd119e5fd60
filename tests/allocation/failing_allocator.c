/* An LD_PRELOAD library that counts a program's allocations and thread creations, from 1. It runs
 * the program once for each index from FIRST_INDEX to LAST_INDEX, and fails the request with that
 * index. Each run's working directory is named after its index, and receives these files:
 *   caller    the object that made the failed request
 *   messages  standard error
 *   report    the request count and the leaks at exit
 *   status    the wait status */
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#define MAX_CHECKED_FD 256

/* The definition that this library interposes. */
#define NEXT(name)                                                                                 \
	({                                                                                         \
		static void *_Atomic next;                                                         \
		if (!next)                                                                         \
			next = dlsym(RTLD_NEXT, #name);                                            \
		(typeof(&(name)))next;                                                             \
	})

void __libc_freeres(void);

static atomic_long request_count, live_blocks, live_pages;
static long fail_index;
static bool started;

static void write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (write(fd, text, strlen(text)) < 0)
		abort();
	close(fd);
}

/* Inlined, so that the return address is in the allocator's caller. */
[[gnu::always_inline]]
static inline bool should_fail(void)
{
	if (!started || ++request_count != fail_index)
		return false;
	Dl_info caller;
	if (dladdr(__builtin_return_address(0), &caller))
		write_file("caller", caller.dli_fname);
	errno = ENOMEM;
	return true;
}

static void *count_block(void *block)
{
	live_blocks += started && block;
	return block;
}

static long count_pages(size_t bytes)
{
	return started ? (long)((bytes + getpagesize() - 1) / getpagesize()) : 0;
}

void *malloc(size_t size)
{
	return should_fail() ? nullptr : count_block(NEXT(malloc)(size));
}

void *calloc(size_t nmemb, size_t size)
{
	return should_fail() ? nullptr : count_block(NEXT(calloc)(nmemb, size));
}

void *aligned_alloc(size_t alignment, size_t size)
{
	return should_fail() ? nullptr : count_block(NEXT(aligned_alloc)(alignment, size));
}

int posix_memalign(void **memptr, size_t alignment, size_t size)
{
	int err = should_fail() ? ENOMEM : NEXT(posix_memalign)(memptr, alignment, size);
	if (!err)
		count_block(*memptr);
	return err;
}

void free(void *ptr)
{
	live_blocks -= started && ptr;
	NEXT(free)(ptr);
}

void *realloc(void *ptr, size_t size)
{
	if (ptr && !size) {
		free(ptr);
		return nullptr;
	}
	void *block = should_fail() ? nullptr : NEXT(realloc)(ptr, size);
	return ptr ? block : count_block(block);
}

/* Built with 64-bit file offsets like the product, this defines mmap64. */
void *mmap(void *addr, size_t len, int prot, int flags, int fd, off_t offset)
{
	void *block = should_fail() ? MAP_FAILED : NEXT(mmap64)(addr, len, prot, flags, fd, offset);
	if (block != MAP_FAILED && !(flags & MAP_FIXED))
		live_pages += count_pages(len);
	return block;
}

void *mremap(void *addr, size_t old_len, size_t new_len, int flags, ...)
{
	va_list arguments;
	va_start(arguments, flags);
	void *target = flags & MREMAP_FIXED ? va_arg(arguments, void *) : nullptr;
	va_end(arguments);
	void *block =
		should_fail() ? MAP_FAILED : NEXT(mremap)(addr, old_len, new_len, flags, target);
	if (block != MAP_FAILED)
		live_pages += (target ? 0 : count_pages(new_len)) - count_pages(old_len);
	return block;
}

int munmap(void *addr, size_t len)
{
	live_pages -= count_pages(len);
	return NEXT(munmap)(addr, len);
}

int pthread_create(pthread_t *newthread, const pthread_attr_t *attr, void *(*start_routine)(void *),
		   void *arg)
{
	return should_fail() ? EAGAIN : NEXT(pthread_create)(newthread, attr, start_routine, arg);
}

static long read_index(const char *variable)
{
	const char *text = getenv(variable);
	return text ? strtol(text, nullptr, 10) : 0;
}

static void start_run(void)
{
	int fd = open("messages", O_WRONLY | O_CREAT | O_TRUNC, 0600);
	if (fd < 0 || dup2(fd, STDERR_FILENO) < 0)
		abort();
	close(fd);
	started = true;
}

/* Runs after the constructors of the program's libraries, whose allocations are not counted, and
 * returns only in the children. Forking here saves the dynamic linking, which is half of a run. */
[[gnu::constructor]]
static void fork_runs(void)
{
	unsetenv("LD_PRELOAD");
	const long last_index = read_index("LAST_INDEX");
	for (fail_index = read_index("FIRST_INDEX"); fail_index <= last_index; fail_index++) {
		char text[32];
		snprintf(text, sizeof text, "%ld", fail_index);
		pid_t child = chdir(text) < 0 ? -1 : fork();
		if (child == 0) {
			start_run();
			return;
		}
		int status = 0;
		if (child < 0 || waitpid(child, &status, 0) != child)
			abort();
		snprintf(text, sizeof text, "%d", status);
		write_file("status", text);
		if (chdir("..") < 0)
			abort();
	}
	_exit(0);
}

[[gnu::destructor]]
static void write_report(void)
{
	long total = request_count;
	fail_index = 0;
	__libc_freeres();
	int descriptors = 0;
	for (int fd = STDERR_FILENO + 1; fd < MAX_CHECKED_FD; fd++)
		descriptors += fcntl(fd, F_GETFD) >= 0;
	char line[128];
	snprintf(line, sizeof line, "%ld %ld %ld %d", total, (long)live_blocks, (long)live_pages,
		 descriptors);
	write_file("report", line);
}
