/* Questions about the loaded objects: the program and its shared libraries, private ones too. An
 * object is given by any address within it. */
#ifndef WN_PMPI_SHIM_OBJECTS_H
#define WN_PMPI_SHIM_OBJECTS_H

#include <stdbool.h>

/* Gives @name as each loaded library sees it, and then NULL. @cursor starts at 0. A definition
 * comes once for each library that depends on its owner. */
void *wn_objects_scan(const char *name, unsigned *cursor);

/* Returns @name as the object or its dependencies define it, or NULL. */
void *wn_object_find(const void *address, const char *name);

/* Whether the object itself defines @name. */
bool wn_object_defines(const void *address, const char *name);

/* Whether @text is part of any name that the object defines or refers to. */
bool wn_object_names(const void *address, const char *text);

bool wn_object_is_ours(const void *address);

/* Keeps the object loaded for good. @address may be NULL. */
void wn_object_keep(const void *address);

/* Moves one private object into the global scope, and tells later whether it is that one. */
void wn_object_expose(const void *address);
bool wn_object_was_private(const void *address);

#endif
