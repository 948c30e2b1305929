/* Finds out whether a buffer is on a GPU, and loads the module that can work on it. This part
 * builds without CUDA, and never loads CUDA into a program that has not loaded it itself. Any
 * thread may call these functions. */
#ifndef WN_CUDA_LOAD_H
#define WN_CUDA_LOAD_H

#include "cuda/device.h"

/* Whether the program has loaded CUDA's driver by now. If not, no buffer is on a device. */
bool wn_cuda_is_loaded(void);

/* Says where @address lies. Call it only after wn_cuda_is_loaded() has returned true. */
wn_location_t wn_cuda_locate(const void *address);

/* Loads cuda.so on the first call. Returns NULL, and sets @cause, if it is missing or unusable. */
const wn_cuda_module_t *wn_cuda_module(wn_cause_t *cause);

#endif
