#include "tools/winnow/process.h"

#include "base/log.h"
#include "tools/winnow/command.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { EXIT_SIGNAL_BASE = 128 };

static const int stop_signals[] = {SIGHUP, SIGINT, SIGTERM};

static volatile sig_atomic_t child;
static volatile sig_atomic_t stopped_by;

void wn_process_exec(char *const *argv, const wn_words_t *environment)
{
    for (size_t i = 0; environment != NULL && i < environment->count; i++) {
        putenv(environment->word[i]);
    }
    execvp(argv[0], argv);

    int error = errno;
    wn_error("cannot run %s: %s", argv[0], strerror(error));
    _exit(error == ENOENT ? WN_EXIT_NOT_FOUND : WN_EXIT_CANNOT_RUN);
}

/* The terminal signals the child by itself, and mpirun takes a second signal as "do not tidy". */
static void on_stop(int number, siginfo_t *origin, WN_UNUSED void *context)
{
    stopped_by = number;
    if (origin->si_code != SI_KERNEL) {
        kill(child, number);
    }
}

static void signals_forward(struct sigaction *saved)
{
    struct sigaction action = {.sa_sigaction = on_stop, .sa_flags = SA_SIGINFO | SA_RESTART};

    for (size_t i = 0; i < WN_COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], NULL, &saved[i]);
        if (saved[i].sa_handler != SIG_IGN) {
            sigaction(stop_signals[i], &action, NULL);
        }
    }
}

static void signals_restore(const struct sigaction *saved)
{
    for (size_t i = 0; i < WN_COUNT_OF(stop_signals); i++) {
        sigaction(stop_signals[i], &saved[i], NULL);
    }
}

/* From before the fork until we can forward them, lest we die and leave the child behind. */
static void signals_hold(sigset_t *mask)
{
    sigset_t held;

    sigemptyset(&held);
    for (size_t i = 0; i < WN_COUNT_OF(stop_signals); i++) {
        sigaddset(&held, stop_signals[i]);
    }
    sigprocmask(SIG_BLOCK, &held, mask);
}

static void read_lines(int file, wn_words_t *lines)
{
    FILE *stream = wn_allocated(fdopen(file, "r"));
    char *line = NULL;
    size_t size = 0;

    while (getline(&line, &size, stream) >= 0) {
        wn_words_add(lines, "%.*s", (int)strcspn(line, "\r\n"), line);
    }
    free(line);
    fclose(stream);
}

static int follow_child(int output, const sigset_t *mask, wn_words_t *lines)
{
    struct sigaction saved[WN_COUNT_OF(stop_signals)];
    int status;

    signals_forward(saved);
    sigprocmask(SIG_SETMASK, mask, NULL);
    read_lines(output, lines);
    pid_t ended = waitpid(child, &status, 0);
    signals_restore(saved);

    if (ended < 0) {
        wn_error("cannot wait for the command: %s", strerror(errno));
        return EXIT_FAILURE;
    }
    if (stopped_by != 0) {
        return EXIT_SIGNAL_BASE + stopped_by;
    }
    return WIFSIGNALED(status) ? EXIT_SIGNAL_BASE + WTERMSIG(status) : WEXITSTATUS(status);
}

int wn_process_capture(char *const *argv, const wn_words_t *environment, wn_words_t *lines)
{
    int ends[2];
    sigset_t mask;

    if (pipe2(ends, O_CLOEXEC) != 0) {
        wn_error("cannot make a pipe: %s", strerror(errno));
        return WN_EXIT_CANNOT_RUN;
    }
    signals_hold(&mask);
    child = fork();
    if (child <= 0) {
        sigprocmask(SIG_SETMASK, &mask, NULL);
    }
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        wn_process_exec(argv, environment);
    }
    close(ends[1]);
    if (child < 0) {
        wn_error("cannot start %s: %s", argv[0], strerror(errno));
        close(ends[0]);
        return WN_EXIT_CANNOT_RUN;
    }
    return follow_child(ends[0], &mask, lines);
}
