#include "pmpi/world.h"

#include "pmpi/async/shadow.h"
#include "pmpi/diag/straggler.h"
#include "pmpi/local/host.h"
#include "pmpi/transport/transport.h"

static bool is_open;

bool wn_world_is_open(void)
{
    return is_open;
}

/* A sum that comes later still, from a callback of the world, is passed on. */
static int on_finalize(WN_UNUSED MPI_Comm self, WN_UNUSED int key, WN_UNUSED void *value,
                       WN_UNUSED void *extra)
{
    wn_shadows_close();
    wn_runtime_turn_off();
    wn_mpi_transport_drain();
    wn_straggler_close();
    return MPI_SUCCESS;
}

/* MPI deletes attributes in reverse order, so ours outlasts those of the program. */
void wn_world_open(const wn_runtime_t *runtime)
{
    int key;

    is_open = true;
    if (runtime->settings.shm) {
        wn_mpi_host_open(runtime);
    }
    if (runtime->settings.mode == WN_MODE_OBSERVE) {
        return;
    }
    wn_straggler_open();
    if (runtime->settings.transport != WN_CHOOSE_UCX) {
        wn_mpi_transport_prepare();
    }
    if (wn_settings_list(&runtime->settings, WN_SUM_IALLREDUCE)) {
        wn_shadows_open(runtime);
    }
    PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_finalize, &key, NULL);
    PMPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
    PMPI_Comm_free_keyval(&key);
}
