// Makes a kernel's text compile as C. It follows launch.h, and is compiled with gcc's address and alignment
// instrumentation, whose hooks it defines: so every access that a kernel makes is checked.

#define VP_TEST_UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define VP_TEST_HOOK __attribute__((visibility("hidden"), used, noinline)) VP_TEST_UNCHECKED void

typedef struct __attribute__((aligned(8))) {
    unsigned x, y;
} uint2;
typedef struct __attribute__((aligned(16))) {
    unsigned x, y, z, w;
} uint4;
#define make_uint2(...) ((uint2){__VA_ARGS__})
#define make_uint4(...) ((uint4){__VA_ARGS__})

typedef struct {
    unsigned x;
} VpTestIndex;

enum { VP_TEST_RECENT = 16 };

typedef struct {
    VpTestIndex block, thread, blocks, threads;
    const VpTestLaunch *launch;
    VpTestRange recent[VP_TEST_RECENT]; // allocations that were found to be the device's
    unsigned found;
} VpTestState;

// It points into the queue's stack, just above the kernel's frames.
static __thread VpTestState *vp_test_state;

VP_TEST_UNCHECKED __attribute__((noinline, const)) static const VpTestState *vp_test_current(void) {
    return vp_test_state;
}

#define blockIdx (vp_test_current()->block)
#define threadIdx (vp_test_current()->thread)
#define gridDim (vp_test_current()->blocks)
#define blockDim (vp_test_current()->threads)

// The linker's bounds of this module, which holds the text's constant tables.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

VP_TEST_UNCHECKED static void vp_test_check(unsigned long address, unsigned long size) {
    VpTestState *state = vp_test_state;
    if (address >= (unsigned long)__builtin_frame_address(0) && address < (unsigned long)(state + 1)) return;
    for (int i = 0; i < VP_TEST_RECENT; i++)
        if (address >= state->recent[i].start && address < state->recent[i].end &&
            size <= state->recent[i].end - address)
            return;
    if (address >= (unsigned long)__ehdr_start && address < (unsigned long)_end) return;
    state->recent[state->found++ % VP_TEST_RECENT] = state->launch->locate(state->launch, address, size);
}

#define VP_TEST_HOOKS(suffix, size, ...)                       \
    VP_TEST_HOOK __asan_load##suffix##_noabort(__VA_ARGS__) {  \
        vp_test_check((unsigned long)address, size);           \
    }                                                          \
    VP_TEST_HOOK __asan_store##suffix##_noabort(__VA_ARGS__) { \
        vp_test_check((unsigned long)address, size);           \
    }
VP_TEST_HOOKS(1, 1, void *address)
VP_TEST_HOOKS(2, 2, void *address)
VP_TEST_HOOKS(4, 4, void *address)
VP_TEST_HOOKS(8, 8, void *address)
VP_TEST_HOOKS(16, 16, void *address)
VP_TEST_HOOKS(N, size, void *address, long size)

VP_TEST_HOOK __asan_handle_no_return(void) {
}

VP_TEST_HOOK __ubsan_handle_type_mismatch_v1(void *place, void *address) {
    vp_test_state->launch->misaligned(vp_test_state->launch, (unsigned long)address);
}

// Stores `result`, an expression of vp_old and vp_value, and gives the old value.
#define VP_TEST_ATOMIC(at, value, result)                                                                   \
    ({                                                                                                      \
        __auto_type vp_at = (at);                                                                           \
        __typeof__(*vp_at) vp_value = (value), vp_old, vp_new;                                              \
        vp_test_check((unsigned long)vp_at, sizeof *vp_at);                                                 \
        vp_old = *vp_at;                                                                                    \
        do vp_new = (result);                                                                               \
        while (!__atomic_compare_exchange(vp_at, &vp_old, &vp_new, 0, __ATOMIC_RELAXED, __ATOMIC_RELAXED)); \
        vp_old;                                                                                             \
    })
// Only the types that CUDA has these operations for.
#define VP_TEST_WHOLE(at) _Generic(*(at), int : at, unsigned : at, long long : at, unsigned long long : at)
#define VP_TEST_NUMBER(at) \
    _Generic(*(at), int : at, unsigned : at, long long : at, unsigned long long : at, double : at)
#define VP_TEST_SUM(a, b) _Generic(a, double : a + b, default : (unsigned long long)a + (unsigned long long)b)
#define atomicAdd(at, value) VP_TEST_ATOMIC(VP_TEST_NUMBER(at), value, VP_TEST_SUM(vp_old, vp_value))
#define atomicMin(at, value) VP_TEST_ATOMIC(VP_TEST_WHOLE(at), value, vp_value < vp_old ? vp_value : vp_old)
#define atomicMax(at, value) VP_TEST_ATOMIC(VP_TEST_WHOLE(at), value, vp_value > vp_old ? vp_value : vp_old)
#define atomicOr(at, value) VP_TEST_ATOMIC(VP_TEST_WHOLE(at), value, vp_old | vp_value)
#define atomicAnd(at, value) VP_TEST_ATOMIC(VP_TEST_WHOLE(at), value, vp_old &vp_value)

#define VP_KERNEL(name, Type)                                                      \
    static void vp_test_body_##name(const Type args);                              \
    VP_TEST_UNCHECKED static void vp_test_run_##name(const void *argument) {       \
        vp_test_body_##name(*(const Type *)argument);                              \
    }                                                                              \
    const VpTestKernel vp_test_kernel_##name = {vp_test_run_##name, sizeof(Type)}; \
    static void vp_test_body_##name(const Type args)

// A GPU promises no order. Blocks run backwards and threads forwards, so that a kernel that counts on either
// direction gets a wrong result.
VP_TEST_UNCHECKED void vp_kernel(const void *argument, void *launch) {
    VpTestState state = {.launch = launch};
    state.blocks.x = state.launch->blocks;
    state.threads.x = state.launch->threads;
    vp_test_state = &state;
    for (state.block.x = state.blocks.x; state.block.x-- > 0;)
        for (state.thread.x = 0; state.thread.x < state.threads.x; state.thread.x++)
            state.launch->kernel->run(argument);
}

// The text may use the name too.
#define vp_kernel vp_test_text_kernel
