#include "rt/folders.h"

#include <string.h>
#include <sys/stat.h>

void folders_make_parents(char *path) {
    for (char *slash = path; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, S_IRWXU);
        *slash = '/';
    }
}
