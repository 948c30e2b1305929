/* Our state for a communicator hangs on an attribute, because handles are reused. In a program
 * that has no world, the key exists only while some communicator has the attribute: Open MPI 5
 * frees every key when the last session ends, and a program may then start another. */
#ifndef WN_PMPI_ATTRIBUTE_H
#define WN_PMPI_ATTRIBUTE_H

#include <mpi.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    void (*on_delete)(void *value); /* purely local: ranks may free at different times */
    pthread_mutex_t lock;
    atomic_int key;
    size_t users;
    atomic_bool is_permanent;
} wn_attribute_t;

#define WN_ATTRIBUTE_INIT(on_delete)                                       \
    {                                                                      \
        on_delete, PTHREAD_MUTEX_INITIALIZER, MPI_KEYVAL_INVALID, 0, false \
    }

/* Returns false, and leaves @value alone, if the communicator does not have the attribute. */
bool wn_attribute_get(wn_attribute_t *attribute, MPI_Comm handle, void *value);

void wn_attribute_set(wn_attribute_t *attribute, MPI_Comm handle, void *value);

#endif
