// A stand-in for the GPU, linked in place of the CUDA code in test programs only. It is stricter than a card:
// misuse ends the process with a message, and so cannot pass for a fault that the CPU makes up for.
//
// VPI_TEST_DEVICE_FAULTS is a list, with commas between:
//   absent, old    there is no driver, or the card cannot be opened
//   watchdog       the card says that it limits the time of a kernel
//   memory=N       the device has N bytes
//   KIND=N         the Nth call of that kind fails, every later call fails, and queued work is lost. The
//                  kinds are in CALL_KINDS, and `any` counts all of them
//   cards=N        the machine has N cards (1 by default)
//   only=N         faults of calls and of memory are those of card N alone
//   sessions=N     a card refuses more than N sessions of its video decoders
//   glitch=N       the Nth frame that they decode fails, and the card works on
//   inexact        they give a wrong sample in every frame
//   delay=N        each piece of queued work starts N microseconds late (100 by default)
//   report         device_close writes the calls and the bytes moved to standard error
#ifndef VPI_TESTS_DEVICE_INTERNAL_H
#define VPI_TESTS_DEVICE_INTERNAL_H

#include "rt/device/device.h"
#include "rt/jit/compiler.h"
#include "rt/jit/object.h"
#include "tests/device/launch.h"

#include <pthread.h>

#define CALL_KINDS(X)            \
    X(CALL_ALLOC, "alloc")       \
    X(CALL_PIN, "pin")           \
    X(CALL_COMPILE, "compile")   \
    X(CALL_QUEUE, "queue")       \
    X(CALL_UPLOAD, "upload")     \
    X(CALL_DOWNLOAD, "download") \
    X(CALL_GRAPH, "graph")       \
    X(CALL_UPDATE, "update")     \
    X(CALL_REPLAY, "replay")     \
    X(CALL_LAUNCH, "launch")     \
    X(CALL_FINISH, "finish")     \
    X(CALL_EVENT, "event")       \
    X(CALL_RECORD, "record")     \
    X(CALL_SECONDS, "seconds")   \
    X(CALL_ANY, "any")

#define ENUMERATE(kind, name) kind,
typedef enum { CALL_KINDS(ENUMERATE) CALL_KIND_COUNT } DeviceCallKind;
#undef ENUMERATE

typedef struct {
    long long absent, old, watchdog, report, memory, delay, cards, only, sessions, glitch, inexact;
    long long failing_call[CALL_KIND_COUNT]; // or 0
} Faults;

typedef struct DeviceAllocation DeviceAllocation;
typedef enum { SPACE_HOST, SPACE_PINNED, SPACE_DEVICE } Space;

struct Device {
    DeviceInfo info;
    Faults faults;
    Compiler *compiler;
    // Guards all below, and every queue and event.
    pthread_mutex_t lock;
    pthread_cond_t changed;
    long long calls[CALL_KIND_COUNT];
    size_t uploaded, downloaded;
    long long sessions, decoded;
    bool failed;
    int objects; // that have yet to be freed
    DeviceAllocation *allocations;
    size_t used;
    int running; // pieces of work in progress
    DeviceQueue *queues;
    long long queued; // pieces of work so far
};

struct DeviceModule {
    SharedObject library;
};

// device.c
_Noreturn void misuse(const char *format, ...) __attribute__((format(printf, 1, 2)));
// Zero-filled. The test device does not survive the host running out of memory.
void *host_alloc(size_t size);
// Counts a call, and says whether it succeeds. The lock is not held.
bool admit(Device *device, DeviceCallKind kind, Error *error);
bool still_working(Device *device, Error *error);
void count_objects(Device *device, int change);

// memory.c. The lock is held.
// Where the bytes lie. It is misuse for them to run over the end of an allocation. `whole` may be NULL.
Space memory_space(const Device *device, const void *start, size_t size, VpTestRange *whole);
// Device memory can be touched only while some queue is working, so most host accesses to it crash.
void memory_expose(const Device *device, bool exposed);

// queue.c
// Waits for all work queued so far, as CUDA does before it frees anything. The lock is not held.
void queues_drain(Device *device);

#endif
