// Makes a kernel's text compile as C. It follows launch.h, and is compiled with gcc's address and alignment
// instrumentation, whose hooks it defines: so every access that a kernel makes is checked.

#ifdef VP_TEST_COOPERATES
#include <pthread.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#endif

#define VP_TEST_UNCHECKED __attribute__((no_sanitize("address", "undefined")))
#define VP_TEST_HOOK __attribute__((visibility("hidden"), used, noinline)) VP_TEST_UNCHECKED void

typedef struct __attribute__((aligned(8))) {
    unsigned x, y;
} uint2;
typedef struct __attribute__((aligned(16))) {
    unsigned x, y, z, w;
} uint4;
#define make_uint4(...) ((uint4){__VA_ARGS__})

typedef struct {
    unsigned x;
} VpTestIndex;

enum { VP_TEST_RECENT = 16, VP_TEST_WARP = 32, VP_TEST_STACK = 256 << 10 };

typedef enum { VP_TEST_READY, VP_TEST_AT_BARRIER, VP_TEST_IN_WARP, VP_TEST_ENDED } VpTestStatus;

// Where threads wait for each other, each has a stack of its own, and they take turns.
typedef struct {
    void *resume[5];
    VpTestStatus status;
    unsigned exchanges;
    unsigned long long offered[2]; // to the warp; a thread can be one exchange ahead of another
} VpTestThread;

typedef struct {
    VpTestIndex block, thread, blocks, threads;
    const VpTestLaunch *launch;
    VpTestRange recent[VP_TEST_RECENT]; // allocations that were found to be the device's
    unsigned found;
    const void *argument;
    char *stack_end;
    VpTestThread *team;
    void *scheduler[5];
} VpTestState;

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
    if (address >= (unsigned long)__builtin_frame_address(0) && address < (unsigned long)state->stack_end)
        return;
    if (address - (unsigned long)state < sizeof *state) return;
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

#ifdef VP_TEST_COOPERATES

// Each block finds it poisoned. One launch at a time has it.
#define __shared__ static __attribute__((section("vp_test_shared")))
extern char __start_vp_test_shared[] __attribute__((weak, visibility("hidden")));
extern char __stop_vp_test_shared[] __attribute__((weak, visibility("hidden")));
static pthread_mutex_t vp_test_shared_lock = PTHREAD_MUTEX_INITIALIZER;

VP_TEST_UNCHECKED __attribute__((noinline)) static void vp_test_jump(void **to) {
    __builtin_longjmp(to, 1);
}

VP_TEST_UNCHECKED __attribute__((noipa)) static void vp_test_switch(void **from, void **to) {
    if (!__builtin_setjmp(from)) vp_test_jump(to);
}

VP_TEST_UNCHECKED __attribute__((noipa)) static void vp_test_wait(VpTestStatus status) {
    VpTestState *state = vp_test_state;
    VpTestThread *self = &state->team[state->thread.x];
    self->status = status;
    vp_test_switch(self->resume, state->scheduler);
}

// Gives what a thread of the warp offered; `from` -1, a bit for each that offered more than 0.
VP_TEST_UNCHECKED __attribute__((noipa)) static unsigned long long vp_test_exchange(unsigned long long offer,
                                                                                    int from) {
    VpTestState *state = vp_test_state;
    unsigned lane = state->thread.x % VP_TEST_WARP;
    VpTestThread *warp = &state->team[state->thread.x - lane];
    unsigned turn = warp[lane].exchanges++ % 2;
    warp[lane].offered[turn] = offer;
    vp_test_wait(VP_TEST_IN_WARP);
    if (from >= 0) return warp[from < VP_TEST_WARP ? (unsigned)from : lane].offered[turn];
    unsigned votes = 0;
    for (int k = 0; k < VP_TEST_WARP; k++) votes |= (unsigned)(warp[k].offered[turn] != 0) << k;
    return votes;
}

#define __syncthreads() vp_test_wait(VP_TEST_AT_BARRIER)
#define __ballot_sync(all, holds) ((unsigned)vp_test_exchange((holds) != 0, -1))
#define __ffs __builtin_ffs
#define __shfl_down_sync(all, value, apart) __shfl_sync(all, value, threadIdx.x % VP_TEST_WARP + (apart))
#define __shfl_sync(all, value, lane)                        \
    ({                                                       \
        union {                                              \
            unsigned long long bits;                         \
            __typeof__((value) + 0) typed;                   \
        } vp_both = {0};                                     \
        vp_both.typed = (value);                             \
        vp_both.bits = vp_test_exchange(vp_both.bits, lane); \
        vp_both.typed;                                       \
    })

VP_TEST_UNCHECKED static void vp_test_thread(void) {
    for (;;) {
        vp_test_wait(VP_TEST_ENDED);
        vp_test_state->launch->kernel->run(vp_test_state->argument);
    }
}

VP_TEST_UNCHECKED __attribute__((noipa)) static void vp_test_start_thread(VpTestState *state, char *stack) {
    ucontext_t context;
    getcontext(&context);
    context.uc_stack = (stack_t){.ss_sp = stack, .ss_size = VP_TEST_STACK};
    makecontext(&context, vp_test_thread, 0);
    if (!__builtin_setjmp(state->scheduler)) setcontext(&context);
}

// If the threads from `first` all have this status, lets them go on.
VP_TEST_UNCHECKED static int vp_test_release(VpTestState *state, unsigned first, unsigned count,
                                             VpTestStatus status) {
    for (unsigned k = first; k < first + count; k++)
        if (k >= state->threads.x || state->team[k].status != status) return 0;
    for (unsigned k = first; k < first + count; k++) state->team[k].status = VP_TEST_READY;
    return 1;
}

// A warp runs as far as it can before the next starts, so that a missing barrier gives a wrong result.
VP_TEST_UNCHECKED static void vp_test_run_team(VpTestState *state, char *stacks) {
    for (char *at = __start_vp_test_shared; at < __stop_vp_test_shared; at++) *at = (char)0xA5;
    do {
        for (unsigned first = 0; first < state->threads.x; first += VP_TEST_WARP) do {
                for (unsigned k = first; k < first + VP_TEST_WARP && k < state->threads.x; k++) {
                    state->thread.x = k;
                    state->stack_end = stacks + (k + 1UL) * VP_TEST_STACK;
                    vp_test_switch(state->scheduler, state->team[k].resume);
                }
            } while (vp_test_release(state, first, VP_TEST_WARP, VP_TEST_IN_WARP));
    } while (vp_test_release(state, 0, state->threads.x, VP_TEST_AT_BARRIER));
    if (!vp_test_release(state, 0, state->threads.x, VP_TEST_ENDED)) state->launch->stuck(state->launch);
}

VP_TEST_UNCHECKED static void vp_test_run_blocks(VpTestState *state) {
    size_t size = (size_t)state->threads.x * (VP_TEST_STACK + sizeof(VpTestThread));
    char *stacks = mmap(0, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (stacks == MAP_FAILED) abort();
    state->team = (VpTestThread *)(stacks + (size_t)state->threads.x * VP_TEST_STACK);
    for (state->thread.x = 0; state->thread.x < state->threads.x; state->thread.x++)
        vp_test_start_thread(state, stacks + (size_t)state->thread.x * VP_TEST_STACK);
    pthread_mutex_lock(&vp_test_shared_lock);
    for (state->block.x = state->blocks.x; state->block.x-- > 0;) vp_test_run_team(state, stacks);
    pthread_mutex_unlock(&vp_test_shared_lock);
    munmap(stacks, size);
}

#else

VP_TEST_UNCHECKED static void vp_test_run_blocks(VpTestState *state) {
    for (state->block.x = state->blocks.x; state->block.x-- > 0;)
        for (state->thread.x = 0; state->thread.x < state->threads.x; state->thread.x++)
            state->launch->kernel->run(state->argument);
}

#endif

// A GPU promises no order. Blocks run backwards and threads forwards, so that a kernel that counts on either
// direction gets a wrong result.
VP_TEST_UNCHECKED void vp_kernel(const void *argument, void *launch) {
    VpTestState state = {.launch = launch, .argument = argument, .stack_end = (char *)(&state + 1)};
    state.blocks.x = state.launch->blocks;
    state.threads.x = state.launch->threads;
    vp_test_state = &state;
    vp_test_run_blocks(&state);
}

// The text may use the name too.
#define vp_kernel vp_test_text_kernel
