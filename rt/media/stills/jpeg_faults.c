#include "rt/media/stills/jpeg_faults.h"

#include "rt/library.h"

#include <setjmp.h>
#include <stdio.h>

// Each of these needs the one before it.
#include <jpeglib.h>

#include <jerror.h>

#if JPEG_LIB_VERSION >= 90
#define LIBJPEG_SONAME "libjpeg.so.9"
#elif JPEG_LIB_VERSION >= 80
#define LIBJPEG_SONAME "libjpeg.so.8"
#elif JPEG_LIB_VERSION >= 70
#define LIBJPEG_SONAME "libjpeg.so.7"
#else
#define LIBJPEG_SONAME "libjpeg.so.62"
#endif

#define LIBJPEG_FUNCTIONS(X)   \
    X(jpeg_CreateDecompress)   \
    X(jpeg_destroy_decompress) \
    X(jpeg_mem_src)            \
    X(jpeg_read_header)        \
    X(jpeg_read_scanlines)     \
    X(jpeg_start_decompress)   \
    X(jpeg_std_error)

typedef struct {
// NOLINTNEXTLINE(bugprone-macro-parentheses): `name` is declared
#define DECLARE(name) __typeof__(name) *name;
    LIBJPEG_FUNCTIONS(DECLARE)
#undef DECLARE
} Libjpeg;

static Libjpeg libjpeg;

static bool load_libjpeg(const char *path, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {#name, offsetof(Libjpeg, name)},
        LIBJPEG_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "libjpeg",
                              .soname = LIBJPEG_SONAME,
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &libjpeg};
    return library_load(&library, path, error);
}

typedef struct {
    struct jpeg_error_mgr manager;                            // first, as libjpeg passes its address back
    jmp_buf escape;                                           // libjpeg's only way out of an error
    char harmless[JMSG_LENGTH_MAX], harmful[JMSG_LENGTH_MAX]; // the first of each, or empty
    bool ran_out;                                             // the file has ended without its end marker
} JpegFaults;

// If the file's end cuts a scan short, another warning follows.
static bool is_harmless(int code) {
    return code == JWRN_EXTRANEOUS_DATA || code == JWRN_NOT_SEQUENTIAL || code == JWRN_JFIF_MAJOR ||
           code == JWRN_ADOBE_XFORM || code == JWRN_JPEG_EOF;
}

static void on_error(j_common_ptr codec) {
    JpegFaults *faults = (JpegFaults *)codec->err;
    if (faults->ran_out) faults->manager.msg_code = JWRN_JPEG_EOF;
    faults->manager.format_message(codec, faults->harmful);
    longjmp(faults->escape, 1);
}

// Warnings have a negative level, and the rest only trace.
static void on_message(j_common_ptr codec, int level) {
    JpegFaults *faults = (JpegFaults *)codec->err;
    if (level >= 0) return;
    if (!is_harmless(faults->manager.msg_code)) on_error(codec);
    faults->ran_out |= faults->manager.msg_code == JWRN_JPEG_EOF;
    if (!faults->harmless[0]) faults->manager.format_message(codec, faults->harmless);
}

// Arithmetic codes may end anywhere, so their loss does not show.
static bool has_every_scan(j_decompress_ptr codec) {
    if (codec->arith_code) return false;
    // A component gets its table when its first scan starts.
    for (int k = 0; k < codec->num_components; k++)
        if (!codec->comp_info[k].quant_table) return false;
    for (int k = 0; codec->progressive_mode && k < codec->num_components * DCTSIZE2; k++)
        if (codec->coef_bits[k / DCTSIZE2][k % DCTSIZE2]) return false;
    return true;
}

// At an eighth of the size, every code of every scan is still read. What follows the last row changes no
// pixel, and libvips does not look at it either.
static bool read_rows(j_decompress_ptr codec, Bytes file, StopFlags stop) {
    libjpeg.jpeg_CreateDecompress(codec, JPEG_LIB_VERSION, sizeof *codec);
    libjpeg.jpeg_mem_src(codec, file.data, file.size);
    libjpeg.jpeg_read_header(codec, TRUE);
    codec->scale_num = 1, codec->scale_denom = 8;
    libjpeg.jpeg_start_decompress(codec);
    JSAMPARRAY row = codec->mem->alloc_sarray((j_common_ptr)codec, JPOOL_IMAGE,
                                              codec->output_width * (JDIMENSION)codec->output_components, 1);
    while (codec->output_scanline < codec->output_height)
        if (stop_requested(stop) || !libjpeg.jpeg_read_scanlines(codec, row, 1)) return false;
    if (((JpegFaults *)codec->err)->ran_out && !has_every_scan(codec)) on_error((j_common_ptr)codec);
    return true;
}

static bool read_guarded(j_decompress_ptr codec, Bytes file, StopFlags stop) {
    if (setjmp(((JpegFaults *)codec->err)->escape)) return false;
    return read_rows(codec, file, stop);
}

bool jpeg_is_only_sloppy(const MediaInput *input, Bytes file, Error *warning, Error *error) {
    if (!load_libjpeg(input->name, error)) return false;
    JpegFaults faults = {0};
    struct jpeg_decompress_struct codec = {.err = libjpeg.jpeg_std_error(&faults.manager)};
    faults.manager.error_exit = on_error;
    faults.manager.emit_message = on_message;
    bool whole = read_guarded(&codec, file, input->stop);
    libjpeg.jpeg_destroy_decompress(&codec);
    if (faults.harmful[0]) return error_set(error, "%s: cannot decode: %s", input->name, faults.harmful);
    error_set(warning, "%s", faults.harmless);
    return whole && faults.harmless[0];
}
