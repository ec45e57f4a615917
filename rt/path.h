// Parts of file names, and numbered names such as `frame%03d.png`.
#ifndef VPI_RT_PATH_H
#define VPI_RT_PATH_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char text[PATH_MAX];
} Path;

// False, with errno set, when the result is too long.
bool path_format(Path *path, const char *format, ...) __attribute__((format(printf, 2, 3)));
const char *path_base(const char *path);
// The length of what comes before the base name, with its slash.
int path_folder_length(const char *path);
// Without the dot; "" when there is none.
const char *path_extension(const char *path);
bool path_exists(const char *path);
bool path_is_folder(const char *path);
// Whether it is one, or ends in a slash.
bool path_names_folder(const char *path);
// Whether it is `-`, a pipe or a device, where nothing that is written can be taken back.
bool path_is_stream(const char *path);
bool path_same_file(const char *a, const char *b);
// Where a symbolic link leads, even if nothing is there yet. False, with errno set, for a loop.
bool path_follow_links(Path *target, const char *path);
// Orders runs of digits by value and letters without regard to case.
int path_compare_naturally(const char *a, const char *b);

// Whether the base name holds exactly one %d or %0Nd. In such a name, %% is a percent sign.
bool path_is_numbered(const char *pattern);
bool path_number(Path *path, const char *pattern, int64_t number);
// The number that makes this base name, or -1.
int64_t path_find_number(const char *pattern, const char *base);

#endif
