#include "tools/common/process.h"

#include "base/log.h"
#include "tools/common/exit_status.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static const int stop_signals[] = {SIGHUP, SIGINT, SIGPIPE, SIGTERM};

static volatile sig_atomic_t child;
static volatile sig_atomic_t stopped_by;

void wn_process_exec(char *const *argv, const wn_strvec_t *environment)
{
    for (size_t i = 0; environment != NULL && i < environment->count; i++) {
        putenv(environment->items[i]);
    }
    execvp(argv[0], argv);

    int error = errno;
    wn_error("cannot run %s: %s", argv[0], strerror(error));
    _exit(error == ENOENT ? WN_EXIT_NOT_FOUND : WN_EXIT_CANNOT_RUN);
}

/* Passes a stop signal on to the child, unless it came from the terminal: then the child has had it
 * too, and mpirun skips its clean-up on a second signal. The child always gets SIGTERM, because
 * srun takes a single SIGINT as a request for its status. */
static void on_stop(int number, siginfo_t *origin, WN_UNUSED void *context)
{
    stopped_by = number;
    if (origin->si_code != SI_KERNEL && child > 0) {
        kill(child, SIGTERM);
    }
}

void wn_process_defer_stop(void)
{
    struct sigaction action = {.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART};
    struct sigaction inherited;

    for (size_t i = 0; i < WN_COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &inherited);
        if (inherited.sa_handler != SIG_IGN) {
            sigaction(stop_signals[i], &action, NULL);
        }
    }
}

int wn_process_stop_status(void)
{
    return stopped_by != 0 ? WN_EXIT_SIGNAL_BASE + stopped_by : 0;
}

/* Runs in the child. A stop signal that came before the fork could not be passed on, so it is
 * checked here. */
static _Noreturn void exec_unless_stopped(char *const *argv, const wn_strvec_t *environment)
{
    if (stopped_by != 0) {
        _exit(wn_process_stop_status());
    }
    wn_process_exec(argv, environment);
}

static void read_lines(int file, wn_strvec_t *lines)
{
    FILE *stream = wn_check_alloc(fdopen(file, "r"));
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stream) >= 0) {
        wn_strvec_add(lines, "%.*s", (int)strcspn(line, "\r\n"), line);
    }
    free(line);
    fclose(stream);
}

/* Forks with all signals blocked, until the parent has recorded the child's id and the child has
 * reset our handlers. */
static pid_t fork_child(const char *name)
{
    sigset_t all;
    sigset_t saved;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, &saved);
    child = fork();
    if (child < 0) {
        wn_error("cannot start %s: %s", name, strerror(errno));
    }
    for (size_t i = 0; child == 0 && i < WN_COUNT_OF(stop_signals); i++) {
        if (signal(stop_signals[i], SIG_DFL) == SIG_IGN) {
            signal(stop_signals[i], SIG_IGN);
        }
    }
    sigprocmask(SIG_SETMASK, &saved, NULL);
    return child;
}

/* Forks with the child's standard output on a pipe, whose read end goes to @output. */
static pid_t fork_piped(const char *name, int *output)
{
    int ends[2];

    if (pipe2(ends, O_CLOEXEC) != 0) {
        wn_error("cannot make a pipe: %s", strerror(errno));
        return -1;
    }

    pid_t forked = fork_child(name);
    if (forked == 0) {
        dup2(ends[1], STDOUT_FILENO);
        return forked;
    }
    close(ends[1]);
    if (forked < 0) {
        close(ends[0]);
    }
    *output = ends[0];
    return forked;
}

static int await_child(void)
{
    int status;
    pid_t ended = waitpid(child, &status, 0);

    child = 0;
    if (ended < 0) {
        wn_error("cannot wait for the command: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    return WIFSIGNALED(status) ? WN_EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int wn_process_capture(char *const *argv, const wn_strvec_t *environment, wn_strvec_t *lines)
{
    int output = -1;
    pid_t forked = fork_piped(argv[0], &output);

    if (forked == 0) {
        exec_unless_stopped(argv, environment);
    }
    if (forked < 0) {
        return WN_EXIT_CANNOT_RUN;
    }
    read_lines(output, lines);
    int status = await_child();
    return stopped_by != 0 ? wn_process_stop_status() : status;
}

int wn_process_run(char *const *argv, const wn_strvec_t *environment, int log)
{
    pid_t forked = fork_child(argv[0]);

    if (forked == 0) {
        if (log >= 0) {
            dup2(log, STDOUT_FILENO);
            dup2(log, STDERR_FILENO);
        }
        exec_unless_stopped(argv, environment);
    }
    return forked > 0 ? await_child() : WN_EXIT_CANNOT_RUN;
}

int wn_process_run_cleanup(char *const *argv)
{
    pid_t forked = fork_child(argv[0]);

    if (forked == 0) {
        wn_process_exec(argv, NULL);
    }
    return forked > 0 ? await_child() : WN_EXIT_CANNOT_RUN;
}

pid_t wn_process_start_service(char *const *argv, int *output)
{
    pid_t forked = fork_piped(argv[0], output);

    if (forked == 0) {
        int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);

        if (nothing >= 0) {
            dup2(nothing, STDIN_FILENO);
        }
        setsid();
        prctl(PR_SET_PDEATHSIG, SIGTERM);
        wn_process_exec(argv, NULL);
    }
    child = 0;
    return forked;
}
