/* Checks that Winnow has an engine for the MPI whose mpirun is on PATH. */
#include "tools/winnow/doctor/doctor.h"
#include "tools/winnow/launch/launcher.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static bool find_on_path(const char *name, char *path, size_t size)
{
    const char *list = getenv("PATH");

    while (list != NULL && *list != '\0') {
        size_t length = strcspn(list, ":");

        snprintf(path, size, "%.*s%s%s", (int)length, list, length > 0 ? "/" : "", name);
        if (access(path, X_OK) == 0) {
            return true;
        }
        list += length + (list[length] == ':');
    }
    return false;
}

static void check_engine(wn_doctor_t *doctor, const char *mpirun, const char *family)
{
    static const char cure[] = "install the package winnow-openmpi or winnow-mpich, build again "
                               "with ./configure MPICC=<that MPI's mpicc>, or put another MPI "
                               "first on PATH";
    char engine[2 * PATH_MAX];

    snprintf(engine, sizeof engine, "%s/" PACKAGE "/engine-%s.so", doctor->install.directory,
             family);
    if (access(engine, R_OK) != 0) {
        wn_doctor_say(doctor, WN_FINDING_FAULT, cure, "%s is %s, for which there is no engine",
                      mpirun, family);
    } else {
        wn_doctor_say(doctor, WN_FINDING_OK, NULL, "%s is %s, and there is an engine for it",
                      mpirun, family);
    }
}

void wn_doctor_check_mpi(wn_doctor_t *doctor)
{
    char mpirun[PATH_MAX];

    if (!find_on_path("mpirun", mpirun, sizeof mpirun) &&
        !find_on_path("mpiexec", mpirun, sizeof mpirun)) {
        wn_doctor_say(doctor, WN_FINDING_NOTE, "put your MPI on PATH to have it checked",
                      "there is no mpirun or mpiexec on PATH");
        return;
    }

    const char *family = wn_launcher_family(mpirun);
    if (family == NULL) {
        wn_doctor_say(doctor, WN_FINDING_NOTE,
                      "run a job with WINNOW_REPORT=1 to see whether Winnow takes part",
                      "%s is neither Open MPI's nor MPICH's", mpirun);
    } else if (doctor->is_installed) {
        check_engine(doctor, mpirun, family);
    }
}
