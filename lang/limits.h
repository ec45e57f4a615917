// Sizes past which a script or a file is refused. docs/language.md lists them.
#ifndef VPI_LANG_LIMITS_H
#define VPI_LANG_LIMITS_H

enum {
    LIMIT_IMAGE_SIDE = 1 << 16,
    LIMIT_IMAGE_PIXELS = 1 << 28,
    LIMIT_ARRAY_CELLS = 1 << 28,
    LIMIT_ARRAY_RANK = 4,
    LIMIT_VECTOR_SIDE = 1 << 20, // of an array whose cells' positions are read as vectors
    LIMIT_LIST_LENGTH = 1 << 16,
    LIMIT_FORMAT_WIDTH = 1000,
    LIMIT_STRING_BYTES = 4 << 20,
    LIMIT_KEPT_STRINGS = 256 << 20,
    LIMIT_FONT_SIZE = 4096,
    LIMIT_HISTORY_FRAMES = 1000,
    LIMIT_CALL_DEPTH = 100,
    LIMIT_INSTRUCTIONS = 1000000,
    LIMIT_NESTING = 1500, // of statements and expressions, through calls
    LIMIT_IMPORTS = 256,
    LIMIT_STREAM_STAGES = 500,
    LIMIT_EDITED_FRAMES = 1 << 24,
    LIMIT_EDIT_PIECES = 10000,
    LIMIT_CACHED_FRAMES = 4096,
};

#endif
