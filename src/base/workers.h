/* A thread pool with a parallel for loop. */
#ifndef BC_BASE_WORKERS_H
#define BC_BASE_WORKERS_H

#include <stddef.h>

struct bc_workers;

/* worker is an index below bc_workers_get_count(); 0 is the calling thread. */
typedef void bc_job(void *context, size_t index, int worker);

/* thread_count includes the caller; 0 means bc_get_cpu_count(). Threads start on first use, and the
 * jobs run even if none can start. Returns nullptr when out of memory. */
struct bc_workers *bc_workers_create(int thread_count);
void bc_workers_destroy(struct bc_workers *workers);
int bc_workers_get_count(const struct bc_workers *workers);

/* Starts jobs 0 to job_count - 1 in that order, and returns when all have finished. If workers is
 * nullptr, the calling thread runs them all. */
void bc_workers_run(struct bc_workers *workers, bc_job *job, void *context, size_t job_count);

#endif
