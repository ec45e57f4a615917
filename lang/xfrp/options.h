// What the command line says about an XFRP module.
#ifndef VPI_LANG_XFRP_OPTIONS_H
#define VPI_LANG_XFRP_OPTIONS_H

#include <stdbool.h>

// Zeroed is the default.
typedef struct {
    int ticks;         // 0 for no bound
    int width, height; // of image outputs; 0 for the input's size
    const char *fps;   // of ticks that follow no video, such as "30000/1001"; NULL for 25
    bool unfused;      // each node is stored by a block of its own
} XfrpOptions;

typedef struct {
    const char *path;
    bool is_array; // rather than an image or a video
} XfrpFile;

#endif
