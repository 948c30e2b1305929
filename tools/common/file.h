/* Replaces a file in one step, so that no reader ever sees half of it. On failure, errno says why.
 */
#ifndef WN_COMMON_FILE_H
#define WN_COMMON_FILE_H

#include <stdbool.h>

/* Writes @text and a newline to a temporary file beside @path, and renames that to @path. */
bool wn_file_replace(const char *path, const char *text);

/* Whether the temporary file can be made. It lets a long run fail before it starts. */
bool wn_file_can_replace(const char *path);

#endif
