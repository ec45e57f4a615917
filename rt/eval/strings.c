// The strings that a run makes. See lang/pass/strings.c for how long each lasts.
#include "rt/eval/machine.h"

#include "lang/ir/format.h"
#include "lang/limits.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

static int compare(const void *a, const void *b) {
    return strcmp(a, b);
}

// NULL when there is no room.
static const char *keep(KeptStrings *kept, const Text *text) {
    enum { OVERHEAD = 64 };
    pthread_mutex_lock(&kept->lock);
    char *const *found = tfind(text_string(text), &kept->root, compare);
    if (!found && (kept->bytes += text->length + OVERHEAD) <= LIMIT_KEPT_STRINGS) {
        char *copy = strdup(text_string(text));
        if (copy && !(found = tsearch(copy, &kept->root, compare))) free(copy);
    }
    const char *string = found ? *found : NULL;
    pthread_mutex_unlock(&kept->lock);
    return string;
}

void strings_free(KeptStrings *kept) {
    tdestroy(kept->root, free);
}

Flow strings_format(Machine *machine, const Instr *format) {
    Text *text = &machine->strings[format->imm.i];
    bool made = format_apply(text, format, machine->caller.values);
    if (!made || text->failed)
        return task_fault(machine->task, format->span, "%s", made ? "out of memory" : text_string(text));
    const char *string = format->imm.i ? text_string(text) : keep(machine->task->kept, text);
    machine->caller.values[format->id].s = string;
    if (string) return FLOW_ON;
    return task_fault(machine->task, format->span,
                      "variables have been given too many different strings: the limit is %d MiB",
                      LIMIT_KEPT_STRINGS >> 20);
}
