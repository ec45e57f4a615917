// The command line.
#ifndef VPI_SRC_CLI_OPTIONS_H
#define VPI_SRC_CLI_OPTIONS_H

#include "rt/job/job.h"

#include <stdio.h>

typedef struct {
    JobOptions job;
    bool help, version, interactive, watch, preview, join, has_frames;
    const char *not_for_join; // an option that was given, and does not go with --join
    bool plugin;
    const char *not_for_plugin;
    // What the job's lists point into. The strings themselves stay in argv.
    const char **operands, **settings, **encoder_settings;
    int operand_count;
} Command;

// False is wrong usage. Call options_free either way.
bool options_parse(Command *command, int argc, const char *const *argv, Error *error);
// Reads a value as that of `--name`, for an option that holds one value; a flag takes on or off.
bool options_set(JobOptions *job, const char *name, const char *value, Error *error);
void options_free(Command *command);
void options_print_help(FILE *out);

#endif
