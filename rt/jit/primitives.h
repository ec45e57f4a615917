// The row primitives: each vector operation of the loop IR, over a strip of memory. libtcc neither inlines
// nor vectorises, so its code calls these, and spends its own slow instructions once for hundreds of lanes.
#ifndef VPI_RT_JIT_PRIMITIVES_H
#define VPI_RT_JIT_PRIMITIVES_H

typedef struct {
    const char *name; // NULL after the last
    void (*function)(void);
} Primitive;

extern const Primitive primitives_portable[], primitives_avx2[];

static inline const Primitive *primitives_for_this_cpu(void) {
#ifdef __x86_64__
    if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return primitives_avx2;
#endif
    return primitives_portable;
}

#endif
