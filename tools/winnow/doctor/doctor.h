/* The checks of `winnow doctor`, a file each, and how they report. */
#ifndef WN_WINNOW_DOCTOR_DOCTOR_H
#define WN_WINNOW_DOCTOR_DOCTOR_H

#include "base/settings.h"
#include "net/ucx/port.h"
#include "tools/winnow/install.h"

typedef enum {
    WN_FINDING_OK,
    WN_FINDING_NOTE,  /* jobs will run, but something is not used or may go wrong */
    WN_FINDING_FAULT, /* what the user has installed or asked for will not work */
} wn_doctor_finding_t;

typedef struct {
    const char *topic;
    unsigned faults;
    bool is_installed;
    wn_install_t install;
    wn_settings_t settings;
    wn_ports_t ports;       /* those that the settings choose */
    char ucx_devices[2048]; /* each after a space; empty unless UCX has started */
} wn_doctor_t;

/* Prints a finding on the current topic, and @cure under it unless that is NULL. */
void wn_doctor_say(wn_doctor_t *doctor, wn_doctor_finding_t finding, const char *cure,
                   const char *format, ...) WN_PRINTF(4, 5);

void wn_doctor_check_mpi(wn_doctor_t *doctor);
void wn_doctor_check_shared_memory(wn_doctor_t *doctor);
void wn_doctor_list_rdma(wn_doctor_t *doctor);
void wn_doctor_check_ports(wn_doctor_t *doctor);
void wn_doctor_check_memlock(wn_doctor_t *doctor);
void wn_doctor_check_ucx(wn_doctor_t *doctor);
void wn_doctor_check_transport(wn_doctor_t *doctor);
void wn_doctor_check_cuda(wn_doctor_t *doctor);
void wn_doctor_check_aggregators(wn_doctor_t *doctor);

#endif
