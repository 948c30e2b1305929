#include "pmpi/attribute.h"

#include "base/util.h"

/* Open MPI holds a lock of its own around a delete callback, so the key is made and freed without
 * ours. */
static void attribute_release(wn_attribute_t *attribute)
{
    int unused = MPI_KEYVAL_INVALID;

    pthread_mutex_lock(&attribute->lock);
    if (--attribute->users == 0) {
        unused = atomic_exchange(&attribute->key, MPI_KEYVAL_INVALID);
    }
    pthread_mutex_unlock(&attribute->lock);
    if (unused != MPI_KEYVAL_INVALID) {
        PMPI_Comm_free_keyval(&unused);
    }
}

static int on_delete(WN_UNUSED MPI_Comm handle, WN_UNUSED int key, void *value, void *attribute)
{
    ((wn_attribute_t *)attribute)->on_delete(value);
    attribute_release(attribute);
    return MPI_SUCCESS;
}

/* Returns the key, which stays valid until it is released. */
static int attribute_hold(wn_attribute_t *attribute)
{
    int none = MPI_KEYVAL_INVALID;
    int key;

    pthread_mutex_lock(&attribute->lock);
    attribute->users++;
    pthread_mutex_unlock(&attribute->lock);
    if (attribute->key == MPI_KEYVAL_INVALID) {
        PMPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, attribute);
        if (!atomic_compare_exchange_strong(&attribute->key, &none, key)) {
            PMPI_Comm_free_keyval(&key);
        }
    }
    return attribute->key;
}

bool wn_attribute_get(wn_attribute_t *attribute, MPI_Comm handle, void *value)
{
    bool is_counted = !attribute->is_permanent;
    int is_set = 0;
    int has_world = 0;

    PMPI_Comm_get_attr(handle, is_counted ? attribute_hold(attribute) : attribute->key, value,
                       &is_set);

    /* While there is a world the key stays valid, so our hold is kept, and no call needs the lock.
     */
    if (is_counted && PMPI_Initialized(&has_world) == MPI_SUCCESS && has_world) {
        attribute->is_permanent = true;
    } else if (is_counted) {
        attribute_release(attribute);
    }
    return is_set;
}

void wn_attribute_set(wn_attribute_t *attribute, MPI_Comm handle, void *value)
{
    PMPI_Comm_set_attr(handle, attribute_hold(attribute), value);
}
