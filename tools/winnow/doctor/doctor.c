/* winnow doctor: what on this host stands between a job and Winnow. */
#include "tools/winnow/doctor/doctor.h"

#include "codec/codec.h"
#include "tools/winnow/command.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void wn_doctor_say(wn_doctor_t *doctor, wn_doctor_finding_t finding, const char *cure,
                   const char *format, ...)
{
    static const char *const words[] = {"ok", "note", "FAULT"};
    va_list arguments;

    printf("%-7s%-13s", words[finding], doctor->topic);
    va_start(arguments, format);
    vprintf(format, arguments);
    va_end(arguments);
    printf("\n");
    if (cure != NULL) {
        printf("%20scure: %s\n", "", cure);
    }
    fflush(stdout); /* to keep its place among messages on standard error */
    doctor->faults += finding == WN_FINDING_FAULT;
}

static void check_install(wn_doctor_t *doctor)
{
    doctor->is_installed = wn_install_find(&doctor->install) == WN_OK;
    if (doctor->is_installed) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "%s", doctor->install.library);
    } else {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "run 'make install'", WN_LIBRARY_NAME " not found");
    }
}

static void check_settings(wn_doctor_t *doctor)
{
    const wn_settings_t *settings = &doctor->settings;
    bool is_valid = wn_settings_read(&doctor->settings, environ) == WN_OK;
    unsigned unknown = wn_settings_warn_unknown(environ);

    wn_settings_warn_unneeded(settings);
    if (!is_valid) {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "mend what the errors above name", "not valid");
    } else if (strcmp(settings->kernels, "auto") != 0 && !wn_codec_named(settings->kernels)) {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "unset WINNOW_KERNELS",
                      "this processor cannot run the %s kernels", settings->kernels);
    } else if (unknown > 0) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "mend or unset what the warnings above name",
                      "%u unknown WINNOW_ variable(s)", unknown);
    } else if (settings->disable) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "unset WINNOW_DISABLE", "Winnow is disabled");
    } else {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "valid%s%s",
                      *settings->config != '\0' ? ", with " : "", settings->config);
    }
}

/* A check may use what those above it have found. */
static const struct {
    const char *topic;
    void (*run)(wn_doctor_t *doctor);
} checks[] = {
    {"library", check_install},
    {"settings", check_settings},
    {"mpi", wn_doctor_check_mpi},
    {"memory", wn_doctor_check_shared_memory},
    {"rdma", wn_doctor_list_rdma},
    {"rdma", wn_doctor_check_ports},
    {"memlock", wn_doctor_check_memlock},
    {"ucx", wn_doctor_check_ucx},
    {"transport", wn_doctor_check_transport},
    {"cuda", wn_doctor_check_cuda},
    {"aggregators", wn_doctor_check_aggregators},
};

static const wn_cli_t cli = {
    .program = "winnow doctor",
    .usage =
        "usage: winnow doctor\n\n"
        "Checks the installation, the settings, the mpirun on PATH, shared memory, the RDMA\n"
        "devices, the limit on locked memory, UCX, CUDA and each of WINNOW_AGGREGATORS. Run it\n"
        "where the ranks run, with their environment. The status is 1 after a FAULT, and else 0.\n",
};

static int doctor_main(int argc, char **argv)
{
    wn_doctor_t doctor = {0};

    if (wn_cli_parse(&cli, argc, argv, NULL, NULL) != WN_CLI_PROCEED) {
        return WN_EXIT_USAGE;
    }
    for (size_t i = 0; i < WN_COUNT_OF(checks); i++) {
        doctor.topic = checks[i].topic;
        checks[i].run(&doctor);
    }
    printf("\n%u fault%s\n", doctor.faults, doctor.faults == 1 ? "" : "s");
    return doctor.faults == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}

const wn_command_t wn_command_doctor = {
    .name = "doctor",
    .summary = "check this host and the settings, and say how to mend them",
    .cli = &cli,
    .main = doctor_main,
};
