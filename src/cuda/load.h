/* Finds out whether a buffer is on a GPU, and loads the module that can work on it. This part needs
 * no CUDA to build, and never loads CUDA into a program that has not. Any thread may call these. */
#ifndef WN_CUDA_LOAD_H
#define WN_CUDA_LOAD_H

#include "cuda/device.h"

/* Whether the program has loaded CUDA's driver by now. If not, no buffer is on a device. */
bool wn_cuda_is_loaded(void);

/* Once it is loaded. */
wn_location_t wn_cuda_locate(const void *address);

/* NULL if this Winnow has none that loads. */
const wn_cuda_module_t *wn_cuda_module(wn_cause_t *cause);

#endif
