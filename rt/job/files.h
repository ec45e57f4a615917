// A job's script and files: matching them to each other, and opening them in the order that they need.
#ifndef VPI_RT_JOB_FILES_H
#define VPI_RT_JOB_FILES_H

#include "rt/job/job.h"
#include "rt/media/file_sink.h"
#include "rt/media/file_source.h"

// Zeroed is empty.
typedef struct {
    Port *ports;
    FileSource **inputs;
    FileSink *outputs;
    int input_count, output_count;
} Files;

// Reads the script, gives it the settings, and checks it for 8-bit images. Its messages stay in it.
JobStatus files_read_script(Script *script, const JobOptions *options);
// Whether the number of files is right. If not, says why in `out`.
bool files_suit(const JobOptions *options, const Program *program, Text *out);
// Refuses names that would lose a file. It comes before the engine starts, which opens the trace.
bool files_check_overwrites(const JobOptions *options, const Script *script, Error *error);
// Makes room for the inputs, and gives them their declared ports.
bool files_expect_inputs(Files *files, const JobOptions *options, const PortList *declared, Error *error);
// How the input with this number is read.
ReaderOptions files_reader_options(const JobOptions *options, const Engine *engine, int input);
// Also tells the script what they hold, for its next lowering.
bool files_open_inputs(Files *files, const JobOptions *options, const Engine *engine, Script *script,
                       Error *error);
// An instance of the script, with the opened inputs, the settings and the defaults as its values. Release it
// before the files are closed.
vplang_instance *files_connect(const Files *files, vplang_context *context, const Script *script,
                               vplang_error **error);
// A run's `result_line`. An output that has no cells goes to no file, and is written as `print` would.
void files_result_line(const Port *type, const Scalar *parts, Text *out);
// The first input that is a video or a sequence, or -1.
int files_first_clip(const Files *files);
// Opens nothing yet.
bool files_name_outputs(Files *files, const JobOptions *options, const Engine *engine, const Program *program,
                        Error *error);
// Opens the outputs that are not videos, and reads the inputs that are not.
bool files_start(Files *files, const Engine *engine, Error *error);
// Close the outputs first.
void files_close(Files *files);

#endif
