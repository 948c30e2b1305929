#include "pmpi/transport/requests.h"

#include "base/assert.h"

#include <stdlib.h>

static _Thread_local bool is_polling;

bool wn_requests_are_being_tested(void)
{
    return is_polling;
}

static bool grow(void *array_p, int capacity, size_t size)
{
    void *grown = reallocarray(*(void **)array_p, capacity, size);

    if (grown != NULL) {
        *(void **)array_p = grown;
    }
    return grown != NULL;
}

bool wn_requests_reserve(wn_mpi_net_t *net, int count)
{
    int capacity = 2 * (net->count + count) + 64;

    if (net->count + count <= net->capacity) {
        return true;
    }
    if (!grow((void *)&net->requests, capacity, sizeof(MPI_Request)) ||
        !grow((void *)&net->completions, capacity, sizeof *net->completions) ||
        !grow((void *)&net->indices, capacity, sizeof *net->indices) ||
        !grow((void *)&net->statuses, capacity, sizeof *net->statuses)) {
        return false;
    }
    net->capacity = capacity;
    return true;
}

MPI_Request *wn_requests_add(wn_mpi_net_t *net, wn_mpi_completion_t completion)
{
    wn_assert(net->count < net->capacity, "%d requests", net->count);
    net->completions[net->count] = completion;
    net->requests[net->count] = MPI_REQUEST_NULL;
    return &net->requests[net->count++];
}

/* @status is a copy, because the completion may move the table. */
static void request_complete(wn_mpi_net_t *net, int index, MPI_Status status, int error)
{
    wn_mpi_completion_t completion = net->completions[index];
    char text[MPI_MAX_ERROR_STRING];
    int length;

    if (error != MPI_SUCCESS) {
        PMPI_Error_string(error, text, &length);
    }
    net->completions[index].complete = NULL;
    completion.complete(net, completion.subject, &status, error != MPI_SUCCESS ? text : NULL);
}

static void requests_compact(wn_mpi_net_t *net)
{
    int kept = 0;

    for (int i = 0; i < net->count; i++) {
        if (net->requests[i] == MPI_REQUEST_NULL && net->completions[i].complete != NULL) {
            request_complete(net, i, (MPI_Status){0}, MPI_ERR_REQUEST);
        }
        if (net->completions[i].complete != NULL) {
            net->requests[kept] = net->requests[i];
            net->completions[kept++] = net->completions[i];
        }
    }
    net->count = kept;
}

static void requests_test_once(wn_mpi_net_t *net)
{
    int count = 0;
    int error = PMPI_Testsome(net->count, net->requests, &count, net->indices, net->statuses);

    if (error != MPI_SUCCESS && error != MPI_ERR_IN_STATUS) {
        wn_mux_fail(&net->super, WN_ERR_MPI, "MPI_Testsome", "it has failed");
        return;
    }
    for (int i = 0; i < count; i++) {
        request_complete(net, net->indices[i], net->statuses[i],
                         error == MPI_SUCCESS ? MPI_SUCCESS : net->statuses[i].MPI_ERROR);
    }
    requests_compact(net);
}

/* Open MPI polls the network only if no request was complete, and then reports nothing. So it takes
 * two tests both to poll and to learn the result. */
void wn_requests_test(wn_mpi_net_t *net)
{
    is_polling = true;
    requests_test_once(net);
    requests_test_once(net);
    is_polling = false;
}

void wn_requests_cleanup(wn_mpi_net_t *net)
{
    free((void *)net->requests);
    free(net->completions);
    free(net->indices);
    free(net->statuses);
}
