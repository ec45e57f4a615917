// Chooses how much of each parallel kernel the GPU runs: as the options or the script say, or by measuring.
// Any thread may call.
#ifndef VPI_RT_SCHEDULE_PLACEMENT_H
#define VPI_RT_SCHEDULE_PLACEMENT_H

#include "rt/schedule/code.h"

typedef struct Placer Placer;

typedef struct {
    int share;   // percent
    bool wanted; // the kernel's GPU code is needed, now or soon
    bool wait;   // for that code; otherwise the CPU runs the kernel until it is there
} KernelPlacement;

Placer *placer_create(const Engine *engine, const Program *program);
void placer_destroy(Placer *placer);
bool placer_may_use_gpu(const Placer *placer);

// Where the next frame goes: wholly to the CPU, to a GPU and the CPU as its kernels' shares say, or whole to
// whichever has room.
typedef enum { FRAME_TO_CPU, FRAME_BY_SHARES, FRAME_TO_EITHER } FramePlan;
FramePlan placer_frame_plan(Placer *placer);
// `asked` is the script's percentage, or -1. `on_cpu` is said of the frame.
KernelPlacement placer_choose(Placer *placer, const Kernel *kernel, int64_t asked, int64_t iterations,
                              bool on_cpu);
void placer_code_state(Placer *placer, const Kernel *kernel, bool ready);
// Whether a launch that the CPU has begun, and that has `left` seconds to go there, should move to the GPU.
bool placer_wants_handover(Placer *placer, int64_t asked, double elapsed, double left);
// `fraction` is the part of the launch that took those seconds.
void placer_cpu_ran(Placer *placer, const Kernel *kernel, double seconds, double fraction, bool optimised);
bool placer_times_gpu(Placer *placer, const Kernel *kernel);
void placer_gpu_ran(Placer *placer, const Kernel *kernel, double seconds, double fraction);
void placer_tick(Placer *placer);
void placer_report(Placer *placer, CodeStore *codes, Text *out);

#endif
