#include "rt/device/cuda_api.h"

#include "rt/symbols.h"

#include <dlfcn.h>

static void *open_driver(void) {
    return dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL);
}

bool cuda_api_installed(void) {
    return open_driver() != NULL;
}

bool cuda_api_load(CudaApi *api, Error *error) {
    static const LibrarySymbol symbols[] = {
#define LIST(name, ...) {#name, offsetof(CudaApi, name)},
        CUDA_FUNCTIONS(LIST)
#undef LIST
    };
    void *driver = open_driver();
    if (!driver) return error_set(error, "no NVIDIA driver is installed (%s)", dlerror());
    const char *missing = symbols_bind(driver, symbols, sizeof symbols / sizeof *symbols, api);
    symbols_bind(driver,
                 &(LibrarySymbol){"cuGraphAddDependencies_v2", offsetof(CudaApi, cuGraphAddDependencies_v2)},
                 1, api);
    return !missing || error_set(error, "the NVIDIA driver is too old: it has no %s", missing);
}
