#include "unit_tests/agg/sim/campaign.h"

#include "unit_tests/agg/sim/scenario.h"

#include <errno.h>
#include <inttypes.h>
#include <libgen.h>
#include <malloc.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

enum { WORKERS_MAX = 256, SCENARIO_CPU_SECONDS = 60, PROGRESS_STEPS = 20 };

typedef struct {
    pid_t pid;
    uint64_t seed;
    coverage_t coverage;
} worker_t;

/* Shared with the workers. */
typedef struct {
    campaign_t campaign;
    atomic_uint_least64_t next_seed;
    atomic_uint_least64_t collectives;
    atomic_bool has_failed;
    worker_t workers[WORKERS_MAX];
} board_t;

static void board_count(board_t *board, uint64_t collectives)
{
    uint64_t step = wn_div_up(board->campaign.collectives, PROGRESS_STEPS);
    uint64_t before = atomic_fetch_add(&board->collectives, collectives);

    if (board->campaign.shows_progress && (before + collectives) / step > before / step) {
        printf("%" PRIu64 " of %" PRIu64 " collectives\n", before + collectives,
               board->campaign.collectives);
        fflush(stdout);
    }
}

static void worker_work(worker_t *worker, board_t *board)
{
    const struct itimerval limit = {.it_value.tv_sec = SCENARIO_CPU_SECONDS};

    /* Memory that is handed back to the kernel takes longer to get again than to sum. */
    mallopt(M_MMAP_THRESHOLD, 32 * WN_MIB);
    mallopt(M_TRIM_THRESHOLD, 512 * WN_MIB);
    while (!board->has_failed && board->collectives < board->campaign.collectives) {
        uint64_t before = worker->coverage.collectives;

        worker->seed = atomic_fetch_add(&board->next_seed, 1);
        setitimer(ITIMER_VIRTUAL, &limit, NULL);
        scenario_play(worker->seed, &worker->coverage, false);
        board_count(board, worker->coverage.collectives - before);
    }
}

static void worker_start(worker_t *worker, board_t *board)
{
    fflush(stdout);

    pid_t pid = fork();
    if (pid == 0) {
        worker_work(worker, board);
        exit(EXIT_SUCCESS);
    }
    if (pid < 0) {
        perror("cannot start a worker");
        board->has_failed = true;
    }
    worker->pid = pid;
}

static void worker_report(const worker_t *worker, int status)
{
    char *program = sim_need(realpath("/proc/self/exe", NULL)); /* it, or the test beside it */
    const char *cause = "see above";

    if (WIFSIGNALED(status)) {
        cause = WTERMSIG(status) == SIGVTALRM ? "it does not end" : strsignal(WTERMSIG(status));
    }
    fprintf(stderr,
            "seed %" PRIu64 " fails (%s). To replay it:\n    %s/scenarios --replay %" PRIu64 "\n",
            worker->seed, cause, dirname(program), worker->seed);
    free(program);
}

/* False once there are no workers left. */
static bool board_wait(board_t *board)
{
    int status;
    pid_t pid = wait(&status);

    for (unsigned i = 0; pid > 0 && status != 0 && i < board->campaign.workers; i++) {
        if (board->workers[i].pid == pid) {
            board->has_failed = true;
            worker_report(&board->workers[i], status);
        }
    }
    return pid > 0 || errno == EINTR;
}

bool campaign_run(campaign_t campaign, coverage_t *coverage)
{
    board_t *board =
        mmap(NULL, sizeof *board, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);

    sim_must(board != MAP_FAILED ? WN_OK : WN_ERR_NO_MEMORY);
    campaign.workers = WN_MIN(campaign.workers, WORKERS_MAX);
    board->campaign = campaign;
    board->next_seed = campaign.first_seed;
    for (unsigned i = 0; i < campaign.workers; i++) {
        worker_start(&board->workers[i], board);
    }
    while (board_wait(board)) {
    }

    bool has_passed = !board->has_failed;
    *coverage = (coverage_t){0};
    for (unsigned i = 0; i < campaign.workers; i++) {
        coverage_add(coverage, &board->workers[i].coverage);
    }
    if (has_passed) {
        printf("Seeds %" PRIu64 " to %" PRIu64 " keep every invariant.\n", campaign.first_seed,
               board->next_seed - 1);
        fflush(stdout);
    }
    munmap(board, sizeof *board);
    return has_passed;
}
