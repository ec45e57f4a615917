// What an OpenEXR file's header says, which decides how exr_file.c reads it. Of several parts, the first.
#ifndef VPI_RT_MEDIA_STILLS_EXR_HEADER_H
#define VPI_RT_MEDIA_STILLS_EXR_HEADER_H

#include "rt/media/bytes.h"

// Its last row and column are inside.
typedef struct {
    int64_t left, top, right, bottom;
} ExrWindow;

typedef struct {
    Bytes attributes; // empty if the header is damaged
    bool many_samples, parts;
    bool dwa; // the compression
    ExrWindow data, display;
    float aspect;
    // The channels that make the picture.
    char layer[256]; // empty for those with no prefix
    bool found, grey, alpha;
    bool halves, mixed; // all of them have 16 bits; their types differ
    bool luminance;     // there is a Y among other channels
    int further;        // channels that are left
} ExrHeader;

typedef struct {
    const char *name;
    Bytes value, whole;
} ExrAttribute;

bool exr_header_matches(Bytes head);
ExrHeader exr_header_read(Bytes file);
// Moves `rest` past one. False at the end.
bool exr_header_next(Bytes *rest, ExrAttribute *attribute);

#endif
