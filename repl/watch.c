// --watch without a preview: the whole job again after each save. A save during a run is seen when it ends.
#include "repl/interrupts.h"
#include "repl/repl.h"
#include "repl/watcher.h"
#include "rt/job/batch.h"
#include "rt/job/files.h"

#include <poll.h>

enum { WATCH_MILLISECONDS = 25 };

static void find_files(Watcher *watcher, const JobOptions *options) {
    Script script = {0};
    watcher_add(watcher, options->script);
    files_read_script(&script, options);
    watcher_add_imports(watcher, &script);
    script_free(&script);
}

JobStatus watch_run(const JobOptions *options, const JobConsole *console) {
    Interrupts *interrupts = interrupts_install(CTRL_C_STAYS);
    JobOptions job = *options;
    Watcher watcher = {0};
    JobStatus status = JOB_INTERRUPTED;
    job.stop = &interrupts->stop;
    for (bool first = true; !interrupts->stop; first = false) {
        find_files(&watcher, &job);
        JobStatus result = batch_run(&job, console);
        if (first && result == JOB_USAGE) status = result;
        if (status == JOB_USAGE || interrupts->stop) break;
        console->report(console->context, result == JOB_DONE ? "vpi: done; waiting for the next save\n"
                                                             : "vpi: failed; waiting for the next save\n");
        while (!interrupts->stop && !watcher_changed(&watcher, WATCH_MILLISECONDS))
            poll(NULL, 0, WATCH_MILLISECONDS);
    }
    watcher_free(&watcher);
    return status;
}
