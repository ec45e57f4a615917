// libvips, with the GLib and libtiff that it links. Their functions are called as `libvips.NAME`, after
// libvips_load. Loaders and savers are always called by name, so a file never reaches ImageMagick.
#ifndef VPI_RT_MEDIA_STILLS_LIBVIPS_H
#define VPI_RT_MEDIA_STILLS_LIBVIPS_H

#include "rt/error.h"

#include <tiffio.h>
#include <vips/vips.h>

#define LIBVIPS_FUNCTIONS(X)      \
    X(TIFFClientOpen)             \
    X(TIFFClose)                  \
    X(TIFFCurrentDirOffset)       \
    X(TIFFComputeStrip)           \
    X(TIFFComputeTile)            \
    X(TIFFGetField)               \
    X(TIFFGetFieldDefaulted)      \
    X(TIFFGetStrileByteCount)     \
    X(TIFFGetStrileOffset)        \
    X(TIFFNumberOfStrips)         \
    X(TIFFNumberOfTiles)          \
    X(TIFFIsTiled)                \
    X(TIFFLastDirectory)          \
    X(TIFFReadDirectory)          \
    X(TIFFReadEncodedStrip)       \
    X(TIFFReadEncodedTile)        \
    X(TIFFReadRGBAImageOriented)  \
    X(TIFFSetSubDirectory)        \
    X(g_free)                     \
    X(g_log_set_handler)          \
    X(g_object_unref)             \
    X(vips_cache_set_max)         \
    X(vips_colourspace)           \
    X(vips_error_buffer_copy)     \
    X(vips_error_clear)           \
    X(vips_heifload_buffer)       \
    X(vips_heifsave_buffer)       \
    X(vips_icc_transform)         \
    X(vips_image_get_array_int)   \
    X(vips_image_get_blob)        \
    X(vips_image_get_int)         \
    X(vips_image_get_typeof)      \
    X(vips_image_new_from_memory) \
    X(vips_image_set_blob_copy)   \
    X(vips_image_set_string)      \
    X(vips_init)                  \
    X(vips_jpegload_buffer)       \
    X(vips_jpegsave_buffer)       \
    X(vips_jxlload_buffer)        \
    X(vips_jxlsave_buffer)        \
    X(vips_region_new)            \
    X(vips_region_prepare)        \
    X(vips_tiffload_buffer)       \
    X(vips_tiffsave_buffer)       \
    X(vips_type_find)             \
    X(vips_webpload_buffer)       \
    X(vips_webpsave_buffer)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    LIBVIPS_FUNCTIONS(DECLARE)
#undef DECLARE
} Libvips;

extern Libvips libvips;

// Any thread, any number of times. `path` is the file that needs `operation`, such as "jxlload_buffer".
bool libvips_load(const char *path, const char *operation, Error *error);
// libvips keeps one list of complaints for all threads, and adds to it even when it succeeds. So reading and
// saving go between these two, and what fails is tried again `alone` to learn its own cause.
void libvips_enter(bool alone);
void libvips_leave(void);
// Sets "PATH: WHAT: CAUSE" from the first complaint of libvips, and forgets them all. Always returns false.
bool libvips_fail(Error *error, const char *path, const char *what);
// NULL is ignored.
void libvips_release(void *object);

#endif
