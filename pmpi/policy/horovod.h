/* Horovod sums fp16 with an op of its own, on a type of two bytes. It has other ops on the same
 * type, so the sum is told from them by the name of its function. */
#ifndef WN_PMPI_POLICY_HOROVOD_H
#define WN_PMPI_POLICY_HOROVOD_H

#include "pmpi/policy/datatype.h"

extern const wn_datatype_t wn_horovod_half;

void wn_horovod_note_op(MPI_Op op, const void *function);
void wn_horovod_forget_op(MPI_Op op);

/* Whether this rank has seen the sum created. */
bool wn_horovod_is_known(void);

bool wn_horovod_is_sum(MPI_Op op);

/* Whether @datatype could be Horovod's: two bytes, and none of the MPI's numbers. */
bool wn_horovod_is_half(MPI_Datatype datatype);

#endif
