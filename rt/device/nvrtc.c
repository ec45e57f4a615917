#include "rt/device/nvrtc.h"

#include "rt/device/ptx_patches.h"
#include "rt/jit/cache.h"
#include "rt/symbols.h"
#include "rt/thread.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct _nvrtcProgram *NvrtcProgram;

// All return 0 on success.
#define NVRTC_FUNCTIONS(X)                                                                      \
    X(nvrtcVersion, int *, int *)                                                               \
    X(nvrtcGetNumSupportedArchs, int *)                                                         \
    X(nvrtcGetSupportedArchs, int *)                                                            \
    X(nvrtcCreateProgram, NvrtcProgram *, const char *, const char *, int, const char *const *, \
      const char *const *)                                                                      \
    X(nvrtcDestroyProgram, NvrtcProgram *)                                                      \
    X(nvrtcCompileProgram, NvrtcProgram, int, const char *const *)                              \
    X(nvrtcGetProgramLogSize, NvrtcProgram, size_t *)                                           \
    X(nvrtcGetProgramLog, NvrtcProgram, char *)                                                 \
    X(nvrtcGetCUBINSize, NvrtcProgram, size_t *)                                                \
    X(nvrtcGetCUBIN, NvrtcProgram, char *)                                                      \
    X(nvrtcGetPTXSize, NvrtcProgram, size_t *)                                                  \
    X(nvrtcGetPTX, NvrtcProgram, char *)

struct Nvrtc {
#define DECLARE(name, ...) int (*(name))(__VA_ARGS__);
    NVRTC_FUNCTIONS(DECLARE)
#undef DECLARE
    int major, minor, architecture;
    bool waits, driver_takes_ptx;
    bool native; // a CUBIN; otherwise PTX, for a card newer than this NVRTC
    char target[32];
    char identity[1024];
};

enum { MAX_ARCHITECTURES = 256 };

// From sm_90 on, a kernel waits for those before it, and then lets the next be started. CUDA has every other
// atomic operation on long long.
static const char prologue[] =
    "#define VP_BODY(name) name##_body\n"
    "#define VP_KERNEL(name, Type) static __forceinline__ void VP_BODY(name)(const Type &args); \\\n"
    "    extern \"C\" __global__ void name(const Type args) { vp_await(); VP_BODY(name)(args); } \\\n"
    "    static __forceinline__ void VP_BODY(name)(const Type &args)\n"
    "static __forceinline__ void vp_await() {\n"
    "#if __CUDA_ARCH__ >= 900\n"
    "    asm volatile(\"griddepcontrol.wait; griddepcontrol.launch_dependents;\" ::: \"memory\");\n"
    "#endif\n"
    "}\n"
    "template <class = void> long long atomicAdd(long long *at, long long value) {\n"
    "    return (long long)atomicAdd((unsigned long long *)at, (unsigned long long)value);\n"
    "}\n"
    "#line 1\n";
// Unfused multiply-add is all that exact arithmetic needs, and C++17 has hexadecimal floats.
#define FLAGS "--fmad=false", "-default-device", "--std=c++17", "--disable-warnings"

static const struct {
    int major;
    const char *soname;
} releases[] = {{13, "libnvrtc.so.13"}, {12, "libnvrtc.so.12"}, {11, "libnvrtc.so.11.2"}};

// The loader's own path first, then where toolkits are usually put. It is never closed.
static void *open_library(const char *soname) {
    void *library = dlopen(soname, RTLD_LAZY | RTLD_LOCAL);
    const char *const roots[] = {thread_getenv("CUDA_HOME"), thread_getenv("CUDA_PATH"), "/usr/local/cuda",
                                 "/opt/cuda"};
    for (size_t i = 0; !library && i < 2 * (sizeof roots / sizeof *roots); i++) {
        char path[PATH_MAX];
        if (!roots[i / 2] || roots[i / 2][0] != '/') continue;
        snprintf(path, sizeof path, "%s/%s/%s", roots[i / 2], i % 2 ? "lib" : "lib64", soname);
        library = dlopen(path, RTLD_LAZY | RTLD_LOCAL);
    }
    return library;
}

// NVRTC asks for its built-ins by bare name, which outside the loader's path works only once they are loaded.
static void preload_builtins(const Nvrtc *nvrtc, void *library) {
    Dl_info found;
    if (!dladdr(dlsym(library, "nvrtcVersion"), &found) || !found.dli_fname) return;
    const char *slash = strrchr(found.dli_fname, '/');
    if (!slash) return;
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*s/libnvrtc-builtins.so.%d.%d", (int)(slash - found.dli_fname),
             found.dli_fname, nvrtc->major, nvrtc->minor);
    dlopen(path, RTLD_LAZY | RTLD_LOCAL);
}

static bool is_tegra(int architecture) {
    static const int chips[] = {53, 62, 72, 87, 101, 110};
    for (size_t i = 0; i < sizeof chips / sizeof *chips; i++)
        if (chips[i] == architecture) return true;
    return false;
}

// A CUBIN runs on later minor versions of its architecture, but Tegra chips share theirs with no other. Every
// other card needs PTX, which the driver compiles.
NvrtcTarget nvrtc_target(const int *supported, int count, int architecture) {
    int best = 0;
    for (int i = 0; i < count; i++)
        if (supported[i] > best &&
            (supported[i] == architecture || (supported[i] < architecture && !is_tegra(supported[i]))))
            best = supported[i];
    return (NvrtcTarget){best,
                         best == architecture || (best / 10 == architecture / 10 && !is_tegra(architecture))};
}

static bool choose_target(Nvrtc *nvrtc, int architecture, Error *error) {
    int count = 0, supported[MAX_ARCHITECTURES];
    if (nvrtc->nvrtcGetNumSupportedArchs(&count) != 0 || count > MAX_ARCHITECTURES ||
        nvrtc->nvrtcGetSupportedArchs(supported) != 0)
        return error_set(error, "NVRTC %d.%d does not list the cards it supports", nvrtc->major,
                         nvrtc->minor);
    NvrtcTarget target = nvrtc_target(supported, count, architecture);
    if (!target.architecture)
        return error_set(error, "the GPU (sm_%d) is too old for NVRTC %d.%d", architecture, nvrtc->major,
                         nvrtc->minor);
    nvrtc->architecture = architecture;
    nvrtc->native = target.native;
    nvrtc->waits = target.architecture >= 90;
    snprintf(nvrtc->target, sizeof nvrtc->target, "-arch=%s_%d", nvrtc->native ? "sm" : "compute",
             target.architecture);
    return true;
}

static void describe(Nvrtc *nvrtc) {
    static const char *const flags[] = {FLAGS};
    char *identity = nvrtc->identity;
    int length = snprintf(identity, sizeof nvrtc->identity, "NVRTC %d.%d %d %s %s", nvrtc->major,
                          nvrtc->minor, nvrtc->driver_takes_ptx, nvrtc->target, prologue);
    for (size_t i = 0; i < sizeof flags / sizeof *flags; i++)
        length += snprintf(identity + length, sizeof nvrtc->identity - (size_t)length, " %s", flags[i]);
}

static bool adopt(Nvrtc *nvrtc, void *library, int driver_version, int architecture, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name, ...) {#name, offsetof(Nvrtc, name)},
        NVRTC_FUNCTIONS(LIST)
#undef LIST
    };
    const char *missing = symbols_bind(library, symbols, sizeof symbols / sizeof *symbols, nvrtc);
    if (missing) return error_set(error, "NVRTC is too old: it has no %s", missing);
    nvrtc->nvrtcVersion(&nvrtc->major, &nvrtc->minor);
    nvrtc->driver_takes_ptx = driver_version >= 1000 * nvrtc->major + 10 * nvrtc->minor;
    if (!choose_target(nvrtc, architecture, error)) return false;
    preload_builtins(nvrtc, library);
    describe(nvrtc);
    return true;
}

Nvrtc *nvrtc_open(int driver_version, int architecture, Error *error) {
    Nvrtc *nvrtc = calloc(1, sizeof *nvrtc);
    if (!nvrtc) {
        error_set(error, "out of memory");
        return NULL;
    }
    Error cause = {"NVRTC was not found (install the CUDA toolkit's libnvrtc, or set CUDA_HOME)"};
    for (size_t i = 0; i < sizeof releases / sizeof *releases; i++) {
        void *library = open_library(releases[i].soname);
        if (!library) continue;
        if (releases[i].major > driver_version / 1000)
            error_set(&cause, "the NVIDIA driver (CUDA %d.%d) is too old for NVRTC %d", driver_version / 1000,
                      driver_version % 1000 / 10, releases[i].major);
        else if (adopt(nvrtc, library, driver_version, architecture, &cause))
            return nvrtc;
    }
    *error = cause;
    free(nvrtc);
    return NULL;
}

// One of a program's products, as memory to free with a NUL after it.
static char *fetch(NvrtcProgram program, int (*measure)(NvrtcProgram, size_t *),
                   int (*copy)(NvrtcProgram, char *), size_t *size) {
    char *bytes = measure(program, size) == 0 && *size ? calloc(*size + 1, 1) : NULL;
    if (!bytes || copy(program, bytes) == 0) return bytes;
    free(bytes);
    return NULL;
}

static void report_failure(const Nvrtc *nvrtc, NvrtcProgram program, int result, Error *error) {
    size_t size;
    char *log = fetch(program, nvrtc->nvrtcGetProgramLogSize, nvrtc->nvrtcGetProgramLog, &size);
    for (size_t end = log ? strlen(log) : 0; end && log[end - 1] == '\n'; end--) log[end - 1] = '\0';
    error_set(error, "NVRTC cannot compile the generated code (error %d): %s", result, log ? log : "no log");
    free(log);
}

// From sm_90 on, CUDA 13.0's assembler has two faults with integer minima and maxima, at every level but -O0.
// Joining two into one instruction, it can lose an operand's negation. Joining one of 16 bits with a test of
// its result, it can test the register's other half. Gives PTX for the driver to assemble that invites
// neither, or NULL where that is so already.
static char *patched_code(const Nvrtc *nvrtc, NvrtcProgram program, size_t *size, bool *failed) {
    static bool (*const patches[])(const char *, Text *) = {ptx_hide_negations, ptx_widen_extremes};
    char *ptx =
        nvrtc->architecture >= 90 ? fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, size) : NULL;
    bool changed = false;
    for (size_t i = 0; ptx && i < sizeof patches / sizeof *patches; i++) {
        Text patched = {0};
        if (patches[i](ptx, &patched)) {
            free(ptx);
            ptx = patched.failed ? NULL : strdup(text_string(&patched));
            changed = true, *size = patched.length + 1;
        }
        text_free(&patched);
    }
    *failed = changed && !ptx;
    if (!changed) free(ptx);
    return changed ? ptx : NULL;
}

// A driver that is older than NVRTC refuses its PTX, so code that needs the patch is then assembled
// `plainly`.
static char *translate(const Nvrtc *nvrtc, const char *source, bool plainly, size_t *size, Error *error) {
    NvrtcProgram program;
    int result = nvrtc->nvrtcCreateProgram(&program, source, "kernel.cu", 0, NULL, NULL);
    if (result != 0) {
        error_set(error, "NVRTC cannot start (error %d)", result);
        return NULL;
    }
    const char *const options[] = {nvrtc->target, FLAGS, "--ptxas-options=-O0"};
    result = nvrtc->nvrtcCompileProgram(program, (int)(sizeof options / sizeof *options) - !plainly, options);
    bool failed = result != 0;
    char *image = failed || plainly ? NULL : patched_code(nvrtc, program, size, &failed);
    if (image && nvrtc->native && !nvrtc->driver_takes_ptx) {
        free(image);
        nvrtc->nvrtcDestroyProgram(&program);
        return translate(nvrtc, source, true, size, error);
    }
    if (!failed && !image)
        image = nvrtc->native ? fetch(program, nvrtc->nvrtcGetCUBINSize, nvrtc->nvrtcGetCUBIN, size)
                              : fetch(program, nvrtc->nvrtcGetPTXSize, nvrtc->nvrtcGetPTX, size);
    if (!image) report_failure(nvrtc, program, result, error);
    nvrtc->nvrtcDestroyProgram(&program);
    return image;
}

void *nvrtc_compile(const Nvrtc *nvrtc, const char *text, Error *error) {
    size_t size;
    char *image = cache_get(nvrtc->identity, text, &size), *source;
    if (image) return image;
    if (asprintf(&source, "%s%s", prologue, text) < 0) {
        error_set(error, "out of memory");
        return NULL;
    }
    image = translate(nvrtc, source, false, &size, error);
    if (image) cache_put(nvrtc->identity, text, image, size);
    free(source);
    return image;
}

bool nvrtc_kernels_wait(const Nvrtc *nvrtc) {
    return nvrtc->waits;
}

void nvrtc_close(Nvrtc *nvrtc) {
    free(nvrtc);
}
