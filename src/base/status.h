/* The one status type. An error is logged once, where it is found, with its exact cause; the
 * status that travels up only says what kind it was. */
#ifndef WN_BASE_STATUS_H
#define WN_BASE_STATUS_H

#include <stdbool.h>

typedef enum {
    WN_OK,
    WN_IN_PROGRESS, /* the operation has not finished: call the same function again later */
    WN_ERR_NO_MEMORY,
    WN_ERR_INVALID,  /* bad input from the user */
    WN_ERR_NETWORK,  /* UCX is missing, or one of its calls failed */
    WN_ERR_MPI,      /* a call to the real MPI failed */
    WN_ERR_PROTOCOL, /* a peer sent what no correct peer sends */
    WN_ERR_MISMATCH, /* the ranks of a call disagree on its arguments */
    WN_ERR_IO,
    WN_ERR_DEVICE,     /* CUDA is missing, or one of its calls failed */
    WN_ERR_AGGREGATOR, /* one was lost, so the ranks must finish without it */
    WN_ERR_TIMEOUT,
    WN_ERR_PEER,  /* another rank gave up on the call */
    WN_ERR_LIMIT, /* a resource limit leaves too little */
} wn_status_t;

static inline bool wn_is_error(wn_status_t status)
{
    return status != WN_OK && status != WN_IN_PROGRESS;
}

static inline wn_status_t wn_first_not_ok(wn_status_t first, wn_status_t second)
{
    return first != WN_OK ? first : second;
}

const char *wn_status_string(wn_status_t status);

#endif
