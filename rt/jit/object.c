#include "rt/jit/object.h"

#include "lang/base/text.h"
#include "rt/descriptor.h"
#include "rt/jit/cache.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

// dlopen answers a path that it has seen with the old code, and descriptor numbers come round again. So each
// load spells the path differently, with a serial number written in `./` and `/`.
static void add_fresh_path(Text *path, int descriptor) {
    static atomic_ullong serial = 1;
    // By number where possible: a debugger would take `self` for itself.
    char process[32] = "";
    bool numbered = readlink("/proc/self", process, sizeof process - 1) > 0;
    text_format(path, "/proc/%s/fd/", numbered ? process : "self");
    for (unsigned long long bits = atomic_fetch_add(&serial, 1); bits; bits >>= 1)
        text_add(path, bits & 1 ? "./" : "/");
    text_format(path, "%d", descriptor);
}

static bool open_descriptor(SharedObject *object, int descriptor, Error *cause) {
    Text path = {0};
    add_fresh_path(&path, descriptor);
    bool named = !path.failed;
    if (named) object->handle = dlopen(text_string(&path), RTLD_NOW | RTLD_LOCAL);
    text_free(&path);
    if (!object->handle) return error_set(cause, "%s", named ? dlerror() : "out of memory");
    object->entry = (JitEntry)(uintptr_t)dlsym(object->handle, "vp_kernel");
    return object->entry || error_set(cause, "it defines no vp_kernel");
}

static bool load(SharedObject *object, const void *image, size_t size, Error *error) {
    *object = (SharedObject){0};
    int descriptor = memfd_create("vp_kernel", MFD_CLOEXEC);
    bool loaded = descriptor >= 0 && descriptor_write(descriptor, image, size)
                      ? open_descriptor(object, descriptor, error)
                      : error_set(error, "%s", strerror(errno));
    if (descriptor >= 0) close(descriptor);
    if (loaded) return true;
    object_free(object);
    return error_set(error, "cannot load the compiled code: %s", error->message);
}

bool object_recall(SharedObject *object, const Compiler *compiler, const char *text) {
    Error ignored;
    size_t size;
    void *image = cache_get(compiler_identity(compiler), text, &size);
    bool loaded = image && load(object, image, size, &ignored);
    free(image);
    return loaded;
}

bool object_build(SharedObject *object, Compiler *compiler, const char *text, const atomic_int *stop,
                  Error *error) {
    size_t size;
    void *image = compiler_build(compiler, text, stop, &size, error);
    bool loaded = image && load(object, image, size, error);
    if (loaded) cache_put(compiler_identity(compiler), text, image, size);
    free(image);
    return loaded;
}

void object_free(SharedObject *object) {
    if (object->handle) dlclose(object->handle);
    *object = (SharedObject){0};
}
