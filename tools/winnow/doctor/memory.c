/* Checks the shared memory that the ranks of this host would use. */
#include "net/shm/segment.h"
#include "tools/winnow/doctor/doctor.h"

#include <sys/statvfs.h>

/* Docker gives a container 64 MiB, and an MPI takes about 4 MiB for each rank. */
#define SMALL_DEV_SHM (256 * WN_MIB)

void wn_doctor_check_shared_memory(wn_doctor_t *doctor)
{
    wn_shm_segment_t segment = {0};
    struct statvfs room;
    wn_cause_t cause;

    if (wn_shm_segment_create(&segment, 2, &cause) == WN_OK) {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "ranks can share a segment, outside /dev/shm");
    } else {
        wn_doctor_say(doctor, WN_FINDING_FAULT, "raise the limit, or allow memfd_create",
                      "ranks cannot share a segment: %s", cause.text);
    }
    wn_shm_segment_close(&segment);
    if (statvfs("/dev/shm", &room) == 0 && room.f_bavail * room.f_frsize < SMALL_DEV_SHM) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "enlarge it, as with docker's --shm-size",
                      "/dev/shm has only %zu MiB free, and an MPI that fills it dies of SIGBUS",
                      (size_t)(room.f_bavail * room.f_frsize / WN_MIB));
    }
}
