// SPDX-License-Identifier: MIT
/* For drain.c: helper threads format later batches while the reader writes the earliest. */
#include <sched.h>
#include <stdlib.h>

#include "base/thread.h"
#include "reader/reader.h"

/* More threads would format text faster than one thread can write it. */
#define MAX_THREADS 6

struct job {
	struct gpf_batch batch;
	bool done;
};

struct gpf_pool {
	pthread_mutex_t lock;
	pthread_cond_t work;
	pthread_cond_t done;
	/* Counts of batches: taken <= started <= submitted <= taken + depth. */
	uint64_t taken;
	uint64_t started;
	uint64_t submitted;
	unsigned int depth;
	unsigned int max_threads;
	unsigned int nthreads;
	bool stopping;
	pthread_t threads[MAX_THREADS];
	struct job jobs[];
};

/* Called and returns with the lock held. */
static void run_one(struct gpf_pool *pool)
{
	struct job *job = &pool->jobs[pool->started++ % pool->depth];

	pthread_mutex_unlock(&pool->lock);
	gpf_batch_format(&job->batch);
	pthread_mutex_lock(&pool->lock);
	job->done = true;
	pthread_cond_signal(&pool->done);
}

static void *help(void *data)
{
	struct gpf_pool *pool = data;

	pthread_mutex_lock(&pool->lock);
	while (!pool->stopping) {
		if (pool->started < pool->submitted)
			run_one(pool);
		else
			pthread_cond_wait(&pool->work, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

unsigned int gpf_pool_useful_threads(void)
{
	cpu_set_t cpus;

	/* One CPU is the reader's own. Under backlog the program is usually asleep, waiting for it. */
	return sched_getaffinity(0, sizeof(cpus), &cpus) ? MAX_THREADS : CPU_COUNT(&cpus) - 1;
}

struct gpf_pool *gpf_pool_new(unsigned int threads)
{
	unsigned int depth = 2 * (unsigned int)gpf_clamp(threads, 0, MAX_THREADS) + 1;
	struct gpf_pool *pool = calloc(1, sizeof(*pool) + depth * sizeof(struct job));

	if (!pool)
		return NULL;
	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work, NULL);
	pthread_cond_init(&pool->done, NULL);
	pool->depth = depth;
	pool->max_threads = depth / 2;
	return pool;
}

void gpf_pool_free(struct gpf_pool *pool)
{
	if (!pool)
		return;
	pthread_mutex_lock(&pool->lock);
	pool->stopping = true;
	pthread_cond_broadcast(&pool->work);
	pthread_mutex_unlock(&pool->lock);
	for (unsigned int i = 0; i < pool->nthreads; i++)
		pthread_join(pool->threads[i], NULL);
	for (unsigned int i = 0; i < pool->depth; i++)
		gpf_batch_free(&pool->jobs[i].batch);
	free(pool);
}

struct gpf_batch *gpf_pool_next(struct gpf_pool *pool)
{
	struct job *job = &pool->jobs[pool->submitted % pool->depth];

	if (pool->submitted == pool->taken + pool->depth)
		return NULL;
	job->done = false;
	job->batch.count = job->batch.formatted = 0;
	job->batch.starved = false;
	return &job->batch;
}

void gpf_pool_submit(struct gpf_pool *pool)
{
	uint64_t waiting;

	pthread_mutex_lock(&pool->lock);
	waiting = ++pool->submitted - pool->taken;
	pthread_mutex_unlock(&pool->lock);
	/* A lone batch is quicker done than handed over. */
	if (waiting < 2)
		return;
	if (pool->nthreads < pool->max_threads && pool->nthreads < waiting - 1 &&
	    !gpf_thread_start(&pool->threads[pool->nthreads], "text", help, pool))
		pool->nthreads++;
	pthread_cond_signal(&pool->work);
}

struct gpf_batch *gpf_pool_take(struct gpf_pool *pool)
{
	struct job *job = &pool->jobs[pool->taken % pool->depth];

	if (pool->taken == pool->submitted)
		return NULL;
	pthread_mutex_lock(&pool->lock);
	while (!job->done) {
		if (pool->started < pool->submitted)
			run_one(pool);
		else
			pthread_cond_wait(&pool->done, &pool->lock);
	}
	pthread_mutex_unlock(&pool->lock);
	pool->taken++;
	return &job->batch;
}
