/* An empty library. loaded.c keeps it at the end of the loader's list, to see when that grows. */
typedef int wn_marker_t;
