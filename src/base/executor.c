#include "base/executor.h"

#include "base/log.h"
#include "base/thread.h"

#include <stdatomic.h>
#include <stdlib.h>

struct wn_executor {
    wn_queue_t tasks;
    pthread_cond_t has_news;
    bool is_running; /* some thread takes its tasks */
    bool is_released;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t is_drained = PTHREAD_COND_INITIALIZER;
static atomic_size_t pending;
static _Thread_local bool is_current;

wn_executor_t *wn_executor_create(void)
{
    wn_executor_t *executor = calloc(1, sizeof *executor);

    if (executor != NULL) {
        pthread_cond_init(&executor->has_news, NULL);
    }
    return executor;
}

/* Call this and the next two with the lock held. */
static void executor_free_if_due(wn_executor_t *executor)
{
    if (executor->is_released && !executor->is_running) {
        pthread_cond_destroy(&executor->has_news);
        free(executor);
    }
}

static wn_task_t *executor_next(wn_executor_t *executor)
{
    struct timespec deadline;

    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec++;
    while (is_current && executor->tasks.head == NULL && !executor->is_released &&
           pthread_cond_clockwait(&executor->has_news, &lock, CLOCK_MONOTONIC, &deadline) == 0) {
    }
    return (wn_task_t *)wn_queue_pop(&executor->tasks);
}

static void executor_run(wn_executor_t *executor)
{
    for (wn_task_t *task; (task = executor_next(executor)) != NULL;) {
        pthread_mutex_unlock(&lock);
        task->run(task);
        pthread_mutex_lock(&lock);
        if (--pending == 0) {
            pthread_cond_broadcast(&is_drained);
        }
    }
    executor->is_running = false;
    executor_free_if_due(executor);
}

static void *executor_main(void *executor)
{
    is_current = true;
    pthread_setname_np(pthread_self(), "winnow-progress");
    pthread_mutex_lock(&lock);
    executor_run(executor);
    pthread_mutex_unlock(&lock);
    return NULL;
}

void wn_executor_submit(wn_executor_t *executor, wn_task_t *task)
{
    pthread_t thread;

    pthread_mutex_lock(&lock);
    pending++;
    wn_queue_push(&executor->tasks, &task->node);
    pthread_cond_signal(&executor->has_news);
    if (!executor->is_running) {
        executor->is_running = true;

        int error = wn_thread_start(&thread, executor_main, executor);
        if (error == 0) {
            pthread_detach(thread);
        } else {
            wn_warn("cannot start a progress thread, so a call must block: %s", strerror(error));
            executor_run(executor);
        }
    }
    pthread_mutex_unlock(&lock);
}

void wn_executor_release(wn_executor_t *executor)
{
    pthread_mutex_lock(&lock);
    executor->is_released = true;
    pthread_cond_signal(&executor->has_news);
    executor_free_if_due(executor);
    pthread_mutex_unlock(&lock);
}

bool wn_executors_are_busy(void)
{
    return atomic_load_explicit(&pending, memory_order_relaxed) > 0;
}

void wn_executors_drain(void)
{
    pthread_mutex_lock(&lock);
    while (pending > 0) {
        pthread_cond_wait(&is_drained, &lock);
    }
    pthread_mutex_unlock(&lock);
}

bool wn_executor_is_current(void)
{
    return is_current;
}
