// What the test device and a compiled module say to each other. It is also part of every module's text, so
// it includes nothing.
#ifndef VPI_TESTS_DEVICE_LAUNCH_H
#define VPI_TESTS_DEVICE_LAUNCH_H

typedef struct {
    unsigned long start, end;
} VpTestRange;

// A module exports one for each kernel, as vp_test_kernel_NAME.
typedef struct {
    void (*run)(const void *argument);
    unsigned long argument_size;
} VpTestKernel;

typedef struct VpTestLaunch {
    const VpTestKernel *kernel;
    const char *name;
    unsigned blocks, threads;
    void *context;
    // The allocation that holds these bytes. Ends the process if there is none.
    VpTestRange (*locate)(const struct VpTestLaunch *launch, unsigned long address, unsigned long size);
    void (*misaligned)(const struct VpTestLaunch *launch, unsigned long address);
    void (*stuck)(const struct VpTestLaunch *launch);
} VpTestLaunch;

#endif
