#include "tools/winnow/slurm/step.h"

#include "base/log.h"
#include "base/value.h"
#include "tools/common/process.h"

#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP_LINE   "step "
#define LISTEN_LINE "winnow-aggd: listening on "

enum { START_SECONDS = 60, STOP_SECONDS = 15, TICKS_A_SECOND = 20, TICK_MS = 50 };

void wn_step_init(wn_slurm_step_t *step, const char *node, const char *address, const char *daemon,
                  const char *token_file)
{
    /* These override the shape that srun would take from the allocation's variables. */
    static const char *const srun[] = {
        "srun",    "--job-name=winnow-aggd", "--nodes=1",  "--ntasks=1",   "--ntasks-per-node=1",
        "--whole", "--cpu-bind=none",        "--mpi=none", "--export=ALL",
    };
    wn_strvec_t *argv = &step->argv;

    *step = (wn_slurm_step_t){.node = node};
    for (size_t i = 0; i < WN_COUNT_OF(srun); i++) {
        wn_strvec_add(argv, "%s", srun[i]);
    }
    wn_strvec_add(argv, "--nodelist=%s", node);
    /* srun does not report the step's id, which scancel needs, so a shell prints it. */
    wn_strvec_add(argv, "sh");
    wn_strvec_add(argv, "-c");
    wn_strvec_add(argv, "echo " STEP_LINE "$SLURM_JOB_ID.$SLURM_STEP_ID; exec \"$0\" \"$@\"");
    wn_strvec_add(argv, "%s", daemon);
    /* The daemon listens on all addresses, because many hosts resolve their own name to the
     * loopback. */
    wn_strvec_add(argv, "--listen=%s:0", strchr(address, ':') != NULL ? "[::]" : "0.0.0.0");
    wn_strvec_add(argv, "--token-file=%s", token_file);
}

wn_status_t wn_step_start(wn_slurm_step_t *step)
{
    step->srun = wn_process_start_service(step->argv.items, &step->output);
    return step->srun > 0 ? WN_OK : WN_ERR_IO;
}

/* The texts are searched for anywhere in the line, because a site may have srun label each line. */
static void take_line(wn_slurm_step_t *step, const char *line)
{
    const char *listening = strstr(line, LISTEN_LINE);
    const char *id = strstr(line, STEP_LINE);
    wn_endpoint_t endpoint;

    if (listening != NULL && wn_parse_endpoint(listening + strlen(LISTEN_LINE), &endpoint)) {
        step->port = endpoint.port;
    } else if (id != NULL) {
        snprintf(step->id, sizeof step->id, "%s", id + strlen(STEP_LINE));
    }
}

wn_status_t wn_step_await(wn_slurm_step_t *step)
{
    struct pollfd output = {.fd = step->output, .events = POLLIN};
    char line[256];
    size_t length = 0;

    for (unsigned ticks = 0; step->port == 0 && wn_process_stop_status() == 0;) {
        if (ticks == START_SECONDS * TICKS_A_SECOND) {
            wn_error(
                "winnow-aggd did not start on %s within %d s: does another step hold the node?",
                step->node, START_SECONDS);
            return WN_ERR_IO;
        }
        if (poll(&output, 1, TICK_MS) <= 0) {
            ticks++;
        } else if (read(step->output, &line[length], 1) != 1) {
            wn_error("winnow-aggd did not start on %s, for the cause above. That node must see "
                     "Winnow's prefix and the token's directory (--token-dir)",
                     step->node);
            return WN_ERR_IO;
        } else if (line[length] == '\n') {
            line[length] = '\0';
            take_line(step, line);
            length = 0;
        } else if (length < sizeof line - 1) {
            length++;
        }
    }
    return step->port != 0 ? WN_OK : WN_ERR_IO;
}

static bool ends_within(pid_t process, unsigned seconds)
{
    for (unsigned ticks = 0; waitpid(process, NULL, WNOHANG) == 0; ticks++) {
        if (ticks == seconds * TICKS_A_SECOND) {
            return false;
        }
        poll(NULL, 0, TICK_MS);
    }
    return true;
}

/* Sends SIGTERM through scancel. A signal to srun itself would make Slurm kill the daemon, and
 * record the step as cancelled. */
static bool stops_gracefully(wn_slurm_step_t *step)
{
    char *const scancel[] = {"scancel", "--quiet", "--signal=TERM", step->id, NULL};

    return step->id[0] != '\0' && wn_process_run_cleanup(scancel) == 0 &&
           ends_within(step->srun, STOP_SECONDS);
}

static void stop(wn_slurm_step_t *step)
{
    if (ends_within(step->srun, 0) || stops_gracefully(step)) {
        return;
    }
    kill(step->srun, SIGTERM);
    if (!ends_within(step->srun, STOP_SECONDS)) {
        wn_warn("the step on %s does not end: it may last as long as the allocation", step->node);
        kill(step->srun, SIGKILL);
        waitpid(step->srun, NULL, 0);
    }
}

void wn_step_cleanup(wn_slurm_step_t *step)
{
    if (step->srun > 0) {
        stop(step);
        close(step->output);
    }
    wn_strvec_cleanup(&step->argv);
}
