// Deals whole frames to the CPU and the GPUs. Any thread may call.
#ifndef VPI_RT_SCHEDULE_DEALER_H
#define VPI_RT_SCHEDULE_DEALER_H

#include "rt/schedule/placement.h"

typedef struct Dealer Dealer;

// NULL when memory runs out.
Dealer *dealer_create(const Engine *engine);
void dealer_destroy(Dealer *dealer);
// These three are those of scheduler.h.
int dealer_workers(const Dealer *dealer, FramePlan plan, int usual);
void dealer_deal(Dealer *dealer, FramePlan plan, int usual, Accessor *accessor);
void dealer_hand_back(Dealer *dealer, const Accessor *accessor);
void dealer_report(Dealer *dealer, Text *out);

#endif
