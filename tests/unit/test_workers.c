/* The thread pool. */
#include "base/workers.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#define WORKER_COUNT 4

struct counters {
	int run_counts[40];
	atomic_int busy[WORKER_COUNT], overlap_count;
};

static void count_job(void *context, size_t index, int worker)
{
	struct counters *counters = context;
	counters->overlap_count += atomic_fetch_add(&counters->busy[worker], 1);
	counters->run_counts[index]++;
	counters->busy[worker]--;
}

/* Short consecutive runs, so that a worker can wake up during the next one. */
static void every_job_runs_once(void **)
{
	struct bc_workers *workers = bc_workers_create(WORKER_COUNT);
	struct counters counters = {};
	for (size_t iteration = 0; iteration < 4000; iteration++) {
		memset(counters.run_counts, 0, sizeof counters.run_counts);
		bc_workers_run(iteration % 50 ? workers : nullptr, count_job, &counters,
			       iteration % 40);
		for (size_t i = 0; i < 40; i++)
			assert_int_equal(counters.run_counts[i], i < iteration % 40);
	}
	assert_int_equal(counters.overlap_count, 0);
	bc_workers_destroy(workers);
}

static void wait_at_barrier(void *context, [[maybe_unused]] size_t index,
			    [[maybe_unused]] int worker)
{
	atomic_int *arrived_count = context;
	for (++*arrived_count; *arrived_count < WORKER_COUNT;)
		usleep(100);
}

/* The jobs form a barrier, so a lost wake-up would deadlock the run. */
static void every_worker_runs_a_job(void **)
{
	struct bc_workers *workers = bc_workers_create(WORKER_COUNT);
	alarm(120);
	for (int iteration = 0; iteration < 100; iteration++) {
		atomic_int arrived_count = 0;
		bc_workers_run(workers, wait_at_barrier, &arrived_count, WORKER_COUNT);
		assert_int_equal(arrived_count, WORKER_COUNT);
	}
	alarm(0);
	bc_workers_destroy(workers);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_job_runs_once),
		cmocka_unit_test(every_worker_runs_a_job),
	};
	return cmocka_run_group_tests(tests, nullptr, nullptr);
}
