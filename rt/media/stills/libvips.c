#include "rt/media/stills/libvips.h"

#include "rt/library.h"

#include <pthread.h>
#include <string.h>

Libvips libvips;

static bool started;
static pthread_rwlock_t complaints = PTHREAD_RWLOCK_WRITER_NONRECURSIVE_INITIALIZER_NP;

// Whatever matters is also an error.
static void ignore_warning(const gchar *domain, GLogLevelFlags level, const gchar *message,
                           gpointer context) {
    (void)domain, (void)level, (void)message, (void)context;
}

static void start(void) {
    libvips.g_log_set_handler("VIPS", G_LOG_LEVEL_WARNING, ignore_warning, NULL);
    started = libvips.vips_init("vpi") == 0;
    // Its cache would know a file by the address of its bytes, which are reused.
    if (started) libvips.vips_cache_set_max(0);
}

bool libvips_load(const char *path, const char *operation, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name) {#name, offsetof(Libvips, name)},
        LIBVIPS_FUNCTIONS(LIST)
#undef LIST
    };
    static Library library = {.title = "libvips",
                              .soname = "libvips.so.42",
                              .symbols = symbols,
                              .symbol_count = sizeof symbols / sizeof *symbols,
                              .table = &libvips};
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    if (!library_load(&library, path, error)) return false;
    pthread_once(&once, start);
    if (!started) return error_set(error, "%s: it needs libvips, which failed to start", path);
    return libvips.vips_type_find("VipsOperation", operation) ||
           error_set(error, "%s: this libvips was installed without its format (%s)", path, operation);
}

void libvips_enter(bool alone) {
    (alone ? pthread_rwlock_wrlock : pthread_rwlock_rdlock)(&complaints);
    if (alone) libvips.vips_error_clear();
}

void libvips_leave(void) {
    pthread_rwlock_unlock(&complaints);
}

bool libvips_fail(Error *error, const char *path, const char *what) {
    char *all = libvips.vips_error_buffer_copy();
    all[strcspn(all, "\n")] = '\0';
    // Each line starts with the name of a function.
    const char *cause = strstr(all, ": ");
    error_set(error, "%s: %s: %s", path, what, cause ? cause + 2 : *all ? all : "it is damaged");
    libvips.g_free(all);
    return false;
}

void libvips_release(void *object) {
    if (object) libvips.g_object_unref(object);
}
