/* Tells which GPU runtimes the program has loaded, at the cost of a few instructions and without
 * the loader's lock. Any thread may ask. */
#ifndef WN_BASE_LOADED_H
#define WN_BASE_LOADED_H

typedef enum {
    WN_LOADED_CUDA = 1,
    WN_LOADED_OTHER_GPU =
        2, /* AMD's or Intel's, whose buffers Winnow cannot tell from the host's */
} wn_loaded_t;

/* Returns the wn_loaded_t of all that have been loaded by now. */
unsigned wn_loaded_runtimes(void);

#endif
