// What generated C needs for a nest of the loop IR, before vectors.h. libtcc cannot compile that, and calls
// the same operations as row primitives, which are compiled into vpi.
#ifndef VPI_LANG_PRELUDE_ROWS_H
#define VPI_LANG_PRELUDE_ROWS_H

#define VP_CALLED static __attribute__((unused, noinline))
#define vp_tile(room) (room)
#define VP_ALIGNED(room) (((long long)(room) + 63) & -64LL)

#ifdef __TINYC__
#define VP_ONE_BY_ONE(counter)
// Strips are whole numbers of these, which every set of primitives can step through.
#define VP_BYTES 32
long long vp_row_copy_u32(long long to, long long bytes, long long from);
long long vp_shuffles(long long room, long long at);
long long vp_padded(long long room, long long row, long long from, long long count, long long size,
                    long long border, long long bytes);
#else
// Hides how a loop counts. Neither vectors nor a pointer for each access would repay their time to compile.
#define VP_ONE_BY_ONE(counter) __asm__ volatile("" : "+r"(counter))
#ifdef __x86_64__
// A sum that is used once is computed at its use, however far down, unless a named register is set on the
// way.
#define VP_FENCE                                \
    do {                                        \
        register int pinned __asm__("eax") = 0; \
        __asm__ volatile("" : : "r"(pinned));   \
    } while (0)
#else
#define VP_FENCE __asm__ volatile("")
#endif
#endif

#endif
