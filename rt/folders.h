// Folders for vpi's own files, which only their owner may enter.
#ifndef VPI_RT_FOLDERS_H
#define VPI_RT_FOLDERS_H

// Makes each folder that comes before a slash in the path, and leaves the path as it was. A failure shows
// when the path is used.
void folders_make_parents(char *path);

#endif
