// --shard: one part of a job's frames, which is the same as in a whole run.
#ifndef VPI_RT_JOB_SHARD_H
#define VPI_RT_JOB_SHARD_H

#include "rt/job/files.h"
#include "rt/media/write/manifest.h"

// Narrows the run's frames to the part, or says why the job cannot be split. `part` gets the range
// that all parts share.
bool shard_select(const JobOptions *options, const Files *files, vplang_instance *instance,
                  PartManifest *part, Error *error);
// Completes what the outputs say of themselves for --join. False when the run is not a part.
bool shard_manifest(const JobOptions *options, const Script *script, const RunOptions *run,
                    PartManifest *part);

#endif
