/*
 * Makes the emulated driver fail. With EMULATED_CUDA_FAIL=cuMemAlloc every call of that function
 * fails, and with cuMemAlloc:3 only the third.
 */
#ifndef WN_TEST_CUDA_FAULTS_H
#define WN_TEST_CUDA_FAULTS_H

#include "base/util.h"

#define EMU_FAILURE CUDA_ERROR_UNKNOWN

/* Replaces that setting, and counts afresh; "" stops the failures. Gives how many calls failed
 * under the old one. A program must look it up with dlsym(), as the real driver lacks it. */
WN_EXPORT unsigned emulated_cuda_fail(const char *setting);

#endif
