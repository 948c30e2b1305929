/* Checks whether a rank could open UCX on this host, and with which devices. */
#include "net/ucx/net.h"
#include "net/ucx/memlock.h"
#include "tools/winnow/doctor/doctor.h"

#include <string.h>

#define MEMLOCK_CURE                                                                      \
    "'ulimit -l unlimited', by limits.conf, systemd's LimitMEMLOCK=infinity or docker's " \
    "--ulimit memlock=-1"

void wn_doctor_check_ports(wn_doctor_t *doctor)
{
    const wn_ib_settings_t *ib = &doctor->settings.ib;
    wn_cause_t cause;

    if (wn_ports_choose(ib, &doctor->ports, &cause) != WN_OK) {
        wn_doctor_say(
            doctor, WN_FINDING_FAULT,
            "choose an active port and a GID from above, or unset the WINNOW_IB_ settings", "%.*s",
            (int)strcspn(cause.text, ";"), cause.text);
    }
}

/* A low limit is not reported as a fault, because the check of UCX shows whether a rank would
 * really reach it. */
void wn_doctor_check_memlock(wn_doctor_t *doctor)
{
    size_t limit = wn_memlock_limit();

    if (limit == SIZE_MAX) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "locked memory is unlimited");
    } else if (doctor->ports.count == 0) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "%zu KiB, which matters only to RDMA",
                      limit / WN_KIB);
    } else {
        wn_doctor_say(doctor, WN_FINDING_NOTE, MEMLOCK_CURE,
                      "RDMA needs locked memory, which is limited to %zu KiB", limit / WN_KIB);
    }
}

static void check_transports(wn_doctor_t *doctor, const char *list)
{
    bool has_rdma = strstr(list, " rc_") != NULL || strstr(list, " dc_") != NULL;

    wn_doctor_say(doctor, WN_FINDING_OK, NULL, "version %s, with%s",
                  wn_net_version(&(wn_cause_t){0}), list);
    if (!has_rdma && doctor->ports.count > 0) {
        wn_doctor_say(doctor,
                      wn_ports_are_named(&doctor->settings.ib) ? WN_FINDING_FAULT : WN_FINDING_NOTE,
                      "allow RDMA in UCX_TLS and UCX_NET_DEVICES, or install a UCX with verbs",
                      "there is an active RDMA port, but no RC or DC transport");
    } else if (!has_rdma && strstr(list, " tcp/") == NULL) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "allow tcp in UCX_TLS and UCX_NET_DEVICES",
                      "no transport reaches another host");
    }
    if (strstr(list, "_verbs/rxe") != NULL && doctor->settings.ib.gid_index == WN_IB_AUTO) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "if a job hangs, set WINNOW_IB_GID_INDEX=0",
                      "on Soft-RoCE, UCX may choose a GID on which it cannot connect");
    }
}

/* Without aggregators, a job that is told to take the MPI has no need of UCX. */
static wn_doctor_finding_t without_ucx(const wn_settings_t *settings)
{
    return settings->transport == WN_CHOOSE_MPI && settings->aggregators.count == 0
               ? WN_FINDING_NOTE
               : WN_FINDING_FAULT;
}

void wn_doctor_check_ucx(wn_doctor_t *doctor)
{
    wn_settings_t settings = doctor->settings;
    wn_cause_t cause;
    wn_net_t *net;

    /* A bad choice of port has been reported, and should not hide what else is wrong. */
    if (doctor->ports.count == 0) {
        settings.ib = (wn_ib_settings_t){"", WN_IB_AUTO, WN_IB_AUTO, WN_IB_AUTO};
    }
    if (wn_net_version(&cause) == NULL) {
        wn_doctor_say(doctor, without_ucx(&settings), "install UCX, or add it to LD_LIBRARY_PATH",
                      "%s", cause.text);
        return;
    }

    wn_status_t status = wn_net_open(&(wn_net_options_t){.settings = &settings}, &net, &cause);
    if (status != WN_OK) {
        wn_doctor_say(doctor, without_ucx(&settings),
                      status == WN_ERR_LIMIT ? "raise that limit"
                      : status == WN_ERR_NO_MEMORY
                          ? MEMLOCK_CURE
                          : "see UCX's own messages, and check UCX_TLS and UCX_NET_DEVICES",
                      "does not start: %s", cause.text);
    } else {
        wn_net_list_transports(net, doctor->ucx_devices, sizeof doctor->ucx_devices);
        wn_net_close(net);
        check_transports(doctor, doctor->ucx_devices);
    }
}

/* Only a job can compare the two, as that takes another host. */
void wn_doctor_check_transport(wn_doctor_t *doctor)
{
    const wn_settings_t *settings = &doctor->settings;
    const char *devices = doctor->ucx_devices;
    bool has_mpi = settings->transport != WN_CHOOSE_UCX && settings->init_timeout > 0;
    bool has_ucx = settings->transport != WN_CHOOSE_MPI && devices[0] != '\0';

    if (has_ucx) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "UCX, on the best of%s, %s", devices,
                      has_mpi ? "unless it cannot connect or a short probe finds the MPI faster"
                              : "as the settings rule out the MPI");
    } else if (has_mpi) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "the MPI, on its own devices, as %s",
                      settings->transport == WN_CHOOSE_MPI ? "WINNOW_TRANSPORT asks for it"
                                                           : "UCX does not start");
    } else {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "unset WINNOW_TRANSPORT and WINNOW_INIT_TIMEOUT",
                      "there is none, so sums across hosts are passed on");
    }
}
