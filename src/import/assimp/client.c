/* The helper writes its reply to a memfd. Its standard error is a pipe whose end-of-file signals
 * its exit, so nothing here depends on how the host program handles SIGCHLD. */
#include "import/assimp/client.h"

#if defined BC_HAVE_ASSIMP || defined BC_HAVE_DRACO
#include "import/text/scanner.h"
#include "install_paths.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

/* Each limit is a base plus an amount for each MiB of input. */
#define CPU_SECONDS 10
#define CPU_SECONDS_PER_MIB 2
#define MEMORY_MIB 2048
#define MEMORY_MIB_PER_MIB 64
/* The wall-clock timeout, for a blocked helper, as a multiple of its CPU time limit. */
#define TIMEOUT_FACTOR 6
#define POLL_INTERVAL_MS 20

struct process {
	const struct bc_helper_job *job;
	pid_t pid;  /* 0 once it has been reaped */
	int status; /* 0 if the host program reaped it */
	int stderr_fd;
	struct bc_file reply;
	unsigned long long cpu_seconds, memory_mib;
	bool is_limited_by_budget; /* memory_mib is what the load's budget had left */
	char last_output[256];
};

/* Looks beside the running program, so that a build runs in place, and then in BC_LIBEXECDIR. */
static void find_helper(char path[PATH_MAX])
{
	ssize_t length = readlink("/proc/self/exe", path, PATH_MAX - sizeof BC_HELPER_NAME);
	char *slash = length > 0 ? memrchr(path, '/', (size_t)length) : nullptr;
	struct stat program, helper;
	if (slash) {
		memcpy(slash + 1, BC_HELPER_NAME, sizeof BC_HELPER_NAME);
		/* In a directory such as /tmp, any user could have created the file. */
		if (stat("/proc/self/exe", &program) == 0 && stat(path, &helper) == 0 &&
		    helper.st_uid == program.st_uid)
			return;
	}
	snprintf(path, PATH_MAX, "%s", BC_LIBEXECDIR "/" BC_HELPER_NAME);
}

/* Returns an errno value, as posix_spawn() does. */
static int spawn_process(struct process *process, char **arguments, int stderr_fd)
{
	posix_spawn_file_actions_t actions;
	posix_spawnattr_t attributes;
	sigset_t none, all;
	sigemptyset(&none);
	sigfillset(&all);
	posix_spawn_file_actions_init(&actions);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &none);
	posix_spawnattr_setsigdefault(&attributes, &all);
	/* In its own process group, Ctrl-C is not mistaken for a crash. */
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF |
						      POSIX_SPAWN_SETPGROUP);
	const int fds[] = { [STDIN_FILENO] = process->job->request_fd,
			    [STDOUT_FILENO] = process->reply.fd,
			    [STDERR_FILENO] = stderr_fd };
	int cause = 0;
	for (int i = 0; i < (int)BC_COUNT(fds) && cause == 0; i++)
		if (fds[i] >= 0)
			cause = posix_spawn_file_actions_adddup2(&actions, fds[i], i);
	if (cause == 0)
		cause = posix_spawn(&process->pid, arguments[0], &actions, &attributes, arguments,
				    environ);
	posix_spawn_file_actions_destroy(&actions);
	posix_spawnattr_destroy(&attributes);
	return cause;
}

static int start_process(struct bc_import *import, struct process *process)
{
	char helper[PATH_MAX], cpu_seconds[24], memory_mib[24];
	char *arguments[BC_HELPER_ARGUMENT_COUNT + 1] = {
		helper,
		[BC_HELPER_ARGUMENT_PROTOCOL] = BC_HELPER_PROTOCOL,
		[BC_HELPER_ARGUMENT_PATH] = (char *)import->path,
		[BC_HELPER_ARGUMENT_FORMAT] = (char *)process->job->format,
		[BC_HELPER_ARGUMENT_CPU_SECONDS] = cpu_seconds,
		[BC_HELPER_ARGUMENT_MEMORY_MIB] = memory_mib,
	};
	int pipe_fds[2], cause;
	find_helper(helper);
	snprintf(cpu_seconds, sizeof cpu_seconds, "%llu", process->cpu_seconds);
	snprintf(memory_mib, sizeof memory_mib, "%llu", process->memory_mib);
	process->reply.fd = memfd_create(BC_HELPER_NAME, MFD_CLOEXEC);
	if (process->reply.fd < 0 || pipe2(pipe_fds, O_CLOEXEC)) {
		cause = errno;
	} else {
		process->stderr_fd = pipe_fds[0];
		cause = spawn_process(process, arguments, pipe_fds[1]);
		close(pipe_fds[1]);
	}
	if (cause == 0)
		return 0;
	process->pid = 0;
	errno = cause;
	return bc_fail(import->error, -cause, "it needs %s, whose helper cannot start: %s: %m",
		       process->job->library_name, helper);
}

static void reap_process(struct process *process, int options)
{
	pid_t result;
	do
		result = waitpid(process->pid, &process->status, options);
	while (result < 0 && errno == EINTR);
	if (result)
		process->pid = 0;
}

/* Counts polls instead of reading a clock, so that time spent suspended does not count. */
static int wait_for_exit(struct bc_import *import, struct process *process)
{
	unsigned long long timeout_seconds = process->cpu_seconds * TIMEOUT_FACTOR;
	for (uint64_t polls_left = timeout_seconds * 1000 / POLL_INTERVAL_MS; process->pid;) {
		struct pollfd pipe = { .fd = process->stderr_fd, .events = POLLIN };
		char *output = process->last_output;
		BC_TRY(bc_import_check_canceled(import));
		if (poll(&pipe, 1, POLL_INTERVAL_MS) <= 0) {
			if (polls_left-- == 0)
				return bc_fail(
					import->error, -ETIMEDOUT,
					"%s hung, and was killed at the limit of %llu seconds",
					process->job->library_name, timeout_seconds);
			/* A fork on another thread may be holding the pipe open. */
			reap_process(process, WNOHANG);
			continue;
		}
		ssize_t length = read(process->stderr_fd, output, sizeof process->last_output - 1);
		if (length > 0)
			output[length - (output[length - 1] == '\n')] = 0;
		else if (length == 0)
			reap_process(process, 0);
	}
	return 0;
}

static int fail_out_of_memory(struct bc_import *import, const struct process *process)
{
	if (process->is_limited_by_budget)
		return bc_memory_budget_fail(&import->mesh.budget,
					     (process->memory_mib + 1) * BC_MIB, import->error);
	return bc_import_fail_limit(
		import, "%s ran out of memory at the limit of %llu MiB; the file may be damaged",
		process->job->library_name, process->memory_mib);
}

static int read_result(struct bc_import *import, struct process *process)
{
	const char *name = process->job->library_name;
	int signal = WIFSIGNALED(process->status) ? WTERMSIG(process->status) : 0;
	/* NOLINTNEXTLINE(clang-analyzer-unix.StdCLibraryFunctions): start_process() opened it */
	off_t size = lseek(process->reply.fd, 0, SEEK_END);
	if (signal == SIGXCPU)
		return bc_fail(
			import->error, -ETIMEDOUT,
			"%s was killed at the limit of %llu seconds; the file may be damaged", name,
			process->cpu_seconds);
	if (signal)
		return bc_import_fail_invalid(import,
					      "%s crashed (signal %d): the file is damaged, or "
					      "needs more than the limit of %llu MiB",
					      name, signal, process->memory_mib);
	if (size <= 0)
		return bc_import_fail_invalid(import, "%s exited without a reply%s%s", name,
					      *process->last_output ? ": " : "",
					      process->last_output);
	process->reply.size = (uint64_t)size;
	struct bc_reply reply = { .import = import, .file = &process->reply };
	int err = process->job->read_reply(&reply, process->job->context);
	return reply.ran_out_of_memory ? fail_out_of_memory(import, process) : err;
}

int bc_run_helper(struct bc_import *import, const struct bc_helper_job *job)
{
	uint64_t input_mib = job->input_size / BC_MIB;
	uint64_t memory_mib = MEMORY_MIB + MEMORY_MIB_PER_MIB * input_mib;
	uint64_t available_mib = bc_memory_budget_get_available(&import->mesh.budget) / BC_MIB;
	if (available_mib < BC_HELPER_MIN_MEMORY_MIB)
		return bc_memory_budget_fail(&import->mesh.budget,
					     BC_HELPER_MIN_MEMORY_MIB * BC_MIB, import->error);
	struct process process = { .job = job,
				   .stderr_fd = -1,
				   .reply = BC_NO_FILE,
				   .cpu_seconds = CPU_SECONDS + CPU_SECONDS_PER_MIB * input_mib,
				   .memory_mib = BC_MIN(memory_mib, available_mib),
				   .is_limited_by_budget = available_mib < memory_mib };
	int err = start_process(import, &process);
	if (err == 0)
		err = wait_for_exit(import, &process);
	if (process.pid)
		reap_process(&process, WNOHANG); /* confirms that the pid is still the helper's */
	if (process.pid) {
		kill(process.pid, SIGKILL);
		reap_process(&process, 0);
	}
	if (err == 0)
		err = read_result(import, &process);
	if (process.stderr_fd >= 0)
		close(process.stderr_fd);
	bc_file_close(&process.reply);
	return err;
}
#endif

#ifdef BC_HAVE_ASSIMP
int bc_read_with_assimp(struct bc_import *import)
{
	struct bc_helper_job job = { "Assimp", import->extension, import->file.fd,
				     import->file.size, .read_reply = bc_read_scene_reply };
	int err = bc_run_helper(import, &job);
	/* Some of Assimp's readers accept UTF-16, and the others fail without naming the cause. */
	char bytes[128];
	struct bc_string_view head = { bytes, (size_t)BC_MIN(import->file.size, sizeof bytes) };
	if (err == -EINVAL && bc_file_read(&import->file, 0, bytes, head.length, nullptr) == 0)
		BC_TRY(bc_reject_wide_text(head, import->error));
	return err;
}
#else
int bc_read_with_assimp(struct bc_import *import)
{
	return bc_fail(import->error, -ENOTSUP,
		       "not STL, OBJ, PLY, 3MF or glTF 2, and " BC_FEATURE_DISABLED(
			       "Assimp", "libassimp-dev"));
}
#endif
