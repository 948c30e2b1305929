#include "tools/winnow/run/system_info.h"

#include "tools/common/process.h"

#include <stdlib.h>
#include <sys/utsname.h>
#include <time.h>
#include <unistd.h>

static void print_host(FILE *stream)
{
    time_t now = time(NULL);
    char date[32];
    struct utsname host;
    char *directory = wn_path_absolute(".");

    strftime(date, sizeof date, "%FT%TZ", gmtime(&now));
    uname(&host);
    fprintf(stream, "date: %s\nhost: %s\nkernel: %s %s %s\nprocessors: %ld\ndirectory: %s\n", date,
            host.nodename, host.sysname, host.release, host.machine, sysconf(_SC_NPROCESSORS_ONLN),
            directory);
    free(directory);
}

static void print_output(const char *heading, char *const *argv, FILE *stream)
{
    wn_strvec_t lines = {0};

    wn_process_capture(argv, NULL, &lines);
    fprintf(stream, "\n[%s]\n", heading);
    for (size_t i = 0; i < lines.count; i++) {
        fprintf(stream, "%s\n", lines.items[i]);
    }
    wn_strvec_cleanup(&lines);
}

static void print_variables(FILE *stream)
{
    static const char *const starts[] = {
        "SLURM_CLUSTER_NAME=", "SLURM_JOB_ID=",         "SLURM_JOB_PARTITION=",
        "SLURM_JOB_NODELIST=", "SLURM_TASKS_PER_NODE=", "CUDA_VISIBLE_DEVICES=",
        "OMP_NUM_THREADS=",    "LD_PRELOAD=",           "UCX_",
        "WINNOW_UCX_",
    };

    fprintf(stream, "\n[environment]\n");
    for (char **entry = environ; *entry != NULL; entry++) {
        for (size_t i = 0; i < WN_COUNT_OF(starts); i++) {
            if (wn_text_after(*entry, starts[i]) != NULL) {
                fprintf(stream, "%s\n", *entry);
            }
        }
    }
}

void wn_system_info_print(char *const *command, const wn_launch_t *launch, FILE *stream)
{
    wn_strvec_t arguments = {0};

    for (; *command != NULL; command++) {
        wn_strvec_add(&arguments, "%s", *command);
    }
    fprintf(stream, "command: ");
    wn_strvec_print(&arguments, stream);
    fprintf(stream, "\n");
    wn_strvec_cleanup(&arguments);

    print_host(stream);
    print_variables(stream);
    if (launch->has_launcher) {
        print_output("launcher",
                     (char *const[]){launch->argv.items[launch->name_at], "--version", NULL},
                     stream);
    }
    print_output("winnow", (char *const[]){"/proc/self/exe", "info", NULL}, stream);
}
