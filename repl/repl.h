// The ways to use vpi that wait for the user. Each takes over SIGINT, SIGTERM and SIGHUP.
#ifndef VPI_REPL_REPL_H
#define VPI_REPL_REPL_H

#include "rt/job/job.h"

// Reads a value as the command line reads that of `--name`. The options may keep pointing at it.
typedef bool OptionSetter(JobOptions *options, const char *name, const char *value, Error *error);

typedef struct {
    const char *path;
    bool is_script;
} StartFile;

// A session on the standard streams, with these files loaded or opened.
JobStatus repl_run(const JobOptions *options, const JobConsole *console, OptionSetter *set_option,
                   const StartFile *files, int count);
// Runs the job again whenever its script is saved, until it is interrupted.
JobStatus watch_run(const JobOptions *options, const JobConsole *console);
// Plays the job's first picture instead of writing it.
JobStatus preview_run(const JobOptions *options, const JobConsole *console, bool watch);

#endif
