/* The calling thread claims jobs like any worker, and waits for jobs rather than for threads, so a
 * worker that wakes late does not delay a short frame. An idle worker polls for a moment, if
 * that has lately found work, and then blocks on a semaphore. */
#include "base/workers.h"

#include "base/cgroup.h"
#include "base/common.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>

/* About 100 microseconds: a few times the cost of blocking and being woken. */
#define SPIN_ITERATIONS 100000
/* After this many failed polls in a row, a worker polls in only one wait of 2^n. */
#define MAX_BACKOFF_BITS 6
#define STACK_BYTES ((size_t)1 << 20)

struct worker {
	struct bc_workers *pool;
	pthread_t thread;
	unsigned backoff_bits, skipped_polls;
};

struct bc_workers {
	int thread_count, started_count;
	bool start_failed; /* pthread_create() failed, so it is not tried again */
	bc_job *job;
	void *context;
	int job_count;
	atomic_int unclaimed_count, unfinished_count, idle_count;
	atomic_bool stopping;
	sem_t wake, done;
	struct worker workers[];
};

/* Returns whether this thread finished the last job. */
static bool run_jobs(struct bc_workers *pool, int worker)
{
	int finished = 0, remaining = atomic_load(&pool->unclaimed_count);
	while (remaining > 0) {
		if (!atomic_compare_exchange_weak(&pool->unclaimed_count, &remaining,
						  remaining - 1))
			continue;
		pool->job(pool->context, (size_t)(pool->job_count - remaining), worker);
		finished++;
		remaining = atomic_load(&pool->unclaimed_count);
	}
	return finished && atomic_fetch_sub(&pool->unfinished_count, finished) == finished;
}

/* Returns whether *counter became zero, or nonzero, as expected. */
static bool spin_until(const atomic_int *counter, bool is_zero)
{
	for (int i = 0; i < SPIN_ITERATIONS; i++)
		if ((atomic_load_explicit(counter, memory_order_relaxed) == 0) == is_zero)
			return true;
	return false;
}

static void help(struct worker *self)
{
	if (run_jobs(self->pool, (int)(self - self->pool->workers)))
		sem_post(&self->pool->done);
}

/* Unpaced frames and the stages of one frame follow each other at once. Paced frames do not, and
 * polling between them would only waste power. */
static bool poll_for_jobs(struct worker *self)
{
	if (self->skipped_polls++ < (1U << self->backoff_bits) - 1)
		return false;
	const bool found = spin_until(&self->pool->unclaimed_count, false);
	self->skipped_polls = 0;
	self->backoff_bits = found ? 0 : BC_MIN(self->backoff_bits + 1, MAX_BACKOFF_BITS);
	return found;
}

static void *run_worker(void *argument)
{
	struct worker *self = argument;
	struct bc_workers *pool = self->pool;
	for (;;) {
		if (sem_wait(&pool->wake))
			continue;
		if (atomic_load(&pool->stopping))
			return nullptr;
		do
			help(self);
		while (poll_for_jobs(self));
		atomic_fetch_add(&pool->idle_count, 1);
		/* A run that has just begun counted this worker as busy and posted no wake-up. */
		help(self);
	}
}

static void start_threads(struct bc_workers *pool, int thread_count)
{
	sigset_t blocked_signals, saved_signals;
	pthread_attr_t attributes;
	sigfillset(&blocked_signals);
	sigdelset(&blocked_signals,
		  SIGBUS); /* raised on any thread that writes to a removed device */
	pthread_sigmask(SIG_SETMASK, &blocked_signals, &saved_signals);
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_BYTES);
	for (; pool->started_count < thread_count; pool->started_count++) {
		struct worker *worker = &pool->workers[pool->started_count];
		worker->pool = pool;
		pool->start_failed =
			pthread_create(&worker->thread, &attributes, run_worker, worker);
		if (pool->start_failed)
			break;
		atomic_fetch_add(&pool->idle_count, 1);
	}
	pthread_attr_destroy(&attributes);
	pthread_sigmask(SIG_SETMASK, &saved_signals, nullptr);
}

struct bc_workers *bc_workers_create(int thread_count)
{
	if (thread_count <= 0)
		thread_count = bc_get_cpu_count();
	struct bc_workers *pool =
		calloc(1, sizeof *pool + (size_t)thread_count * sizeof(struct worker));
	if (!pool)
		return nullptr;
	pool->thread_count = thread_count;
	pool->started_count = 1;
	sem_init(&pool->wake, 0, 0);
	sem_init(&pool->done, 0, 0);
	return pool;
}

void bc_workers_destroy(struct bc_workers *workers)
{
	if (!workers)
		return;
	atomic_store(&workers->stopping, true);
	for (int i = 1; i < workers->started_count; i++)
		sem_post(&workers->wake);
	for (int i = 1; i < workers->started_count; i++)
		pthread_join(workers->workers[i].thread, nullptr);
	sem_destroy(&workers->wake);
	sem_destroy(&workers->done);
	free(workers);
}

int bc_workers_get_count(const struct bc_workers *workers)
{
	return workers ? workers->thread_count : 1;
}

void bc_workers_run(struct bc_workers *workers, bc_job *job, void *context, size_t job_count)
{
	int thread_count = (int)BC_MIN((size_t)bc_workers_get_count(workers), job_count);
	if (thread_count <= 1) {
		for (size_t i = 0; i < job_count; i++)
			job(context, i, 0);
		return;
	}
	if (workers->started_count < thread_count && !workers->start_failed)
		start_threads(workers, thread_count);
	workers->job = job;
	workers->context = context;
	workers->job_count = (int)job_count;
	atomic_store(&workers->unfinished_count, (int)job_count);
	atomic_store(&workers->unclaimed_count, (int)job_count);
	for (int i = 1; i < thread_count && atomic_load(&workers->idle_count) > 0; i++) {
		atomic_fetch_sub(&workers->idle_count, 1);
		sem_post(&workers->wake);
	}
	if (run_jobs(workers, 0))
		return;
	spin_until(&workers->unfinished_count, true);
	while (sem_wait(&workers->done))
		continue;
}
