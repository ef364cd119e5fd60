#include "import/assimp/helper/helper.h"

#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined __SANITIZE_ADDRESS__ || defined __SANITIZE_THREAD__
#define SANITIZED 1
#elif defined __has_feature
#define SANITIZED (__has_feature(address_sanitizer) || __has_feature(thread_sanitizer))
#else
#define SANITIZED 0
#endif

static FILE *reply;

void write_bytes(const void *bytes, size_t size)
{
	if (size)
		fwrite_unlocked(bytes, 1, size, reply);
}

void begin_record(enum bc_record_type type, uint64_t size)
{
	if (size > UINT32_MAX)
		exit_with_failure("an array of %llu bytes exceeds the limit of 4 GiB",
				  (unsigned long long)size);
	write_bytes(&(struct bc_record_header){ type, (uint32_t)size },
		    sizeof(struct bc_record_header));
}

void write_record(enum bc_record_type type, const void *bytes, size_t size)
{
	begin_record(type, size);
	write_bytes(bytes, size);
}

[[gnu::noreturn]] static void exit_with_record(enum bc_record_type type, const char *text)
{
	struct bc_record_header header = { type, (uint32_t)strcspn(text, "\n") };
	write_bytes(&header, sizeof header);
	write_bytes(text, header.size);
	fflush(reply);
	_exit(EXIT_FAILURE);
}

void exit_with_failure(const char *format, ...)
{
	char cause[512];
	va_list arguments;
	va_start(arguments, format);
	vsnprintf(cause, sizeof cause, format, arguments);
	va_end(arguments);
	exit_with_record(BC_RECORD_FAILURE, cause);
}

void exit_out_of_memory(void)
{
	exit_with_record(BC_RECORD_OUT_OF_MEMORY, "");
}

void *allocate_zeroed(size_t count, size_t size)
{
	void *block = calloc(BC_MAX(count, 1), size);
	if (!block)
		exit_out_of_memory();
	return block;
}

/* Never raises an inherited limit. */
static void lower_limit(unsigned resource, uint64_t value)
{
	struct rlimit limit;
	if (getrlimit(resource, &limit) == 0 && limit.rlim_cur <= value)
		return;
	limit.rlim_cur = value;
	if (setrlimit(resource, &limit))
		exit_with_failure("setrlimit() failed in " BC_HELPER_NAME ": %m");
}

int main(int argc, char **argv)
{
	if (argc != BC_HELPER_ARGUMENT_COUNT ||
	    strcmp(argv[BC_HELPER_ARGUMENT_PROTOCOL], BC_HELPER_PROTOCOL)) {
		fputs(BC_HELPER_NAME " is internal to libbarecube " BC_VERSION "\n", stderr);
		return 2;
	}
	/* Whatever the libraries print must stay out of the reply. */
	int reply_fd = dup(STDOUT_FILENO);
	if (reply_fd < 0 || dup2(STDERR_FILENO, STDOUT_FILENO) < 0)
		return EXIT_FAILURE;
	reply = fdopen(reply_fd, "wb");
	if (!reply)
		return EXIT_FAILURE;
	prctl(PR_SET_PDEATHSIG, SIGKILL);
	prctl(PR_SET_DUMPABLE, 0); /* core dumps would fill a kiosk's disk */
	uint64_t memory_mib = strtoull(argv[BC_HELPER_ARGUMENT_MEMORY_MIB], nullptr, 10);
	lower_limit(RLIMIT_CPU, strtoull(argv[BC_HELPER_ARGUMENT_CPU_SECONDS], nullptr, 10));
	if (!SANITIZED) /* sanitizers reserve terabytes */
		lower_limit(RLIMIT_DATA, (memory_mib - BC_HELPER_CODE_MIB) * BC_MIB);

	[[maybe_unused]] bool is_draco =
		strcmp(argv[BC_HELPER_ARGUMENT_FORMAT], BC_HELPER_DRACO) == 0;
#ifdef BC_HAVE_DRACO
	if (is_draco)
		serve_draco_request();
#endif
#ifdef BC_HAVE_ASSIMP
	if (!is_draco)
		serve_scene(argv[BC_HELPER_ARGUMENT_PATH], argv[BC_HELPER_ARGUMENT_FORMAT]);
#endif
	_exit(fflush(reply) ? EXIT_FAILURE : EXIT_SUCCESS);
}
