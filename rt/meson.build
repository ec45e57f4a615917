configure_file(output: 'version.h', configuration: {'VPI_VERSION': '"@0@"'.format(meson.project_version())})

# Loaded when they are first needed, through library.h.
deferred_deps = {
  'text': [
    dependency('fontconfig', include_type: 'system'),
    dependency('fribidi', include_type: 'system'),
    dependency('harfbuzz', include_type: 'system'),
    dependency('freetype2', include_type: 'system'),
  ],
}
text_deps = []
foreach deferred : deferred_deps['text']
  text_deps += deferred.partial_dependency(compile_args: true, includes: true)
endforeach

# The row loops need these flags to vectorise, in any kind of build.
rows_lib = static_library('rows', 'api/transfer.c', 'convert/rows_rgb.c', 'convert/rows_yuv.c',
  'convert/rows_codes.c',
  c_args: ['-O3', '-fno-trapping-math'],
  include_directories: root,
  implicit_include_directories: false,
)

subdir('api')
subdir('jit')
if get_option('command')
  subdir('media')
endif

rt_sources = api_sources + jit_sources + files(
  'clip/checkpoints.c',
  'clip/clock.c',
  'clip/drive.c',
  'clip/edits.c',
  'clip/facts.c',
  'clip/fused_rows.c',
  'clip/ordered_clip.c',
  'clip/pull.c',
  'clip/sampler.c',
  'clip/selection.c',
  'clip/spool.c',
  'clip/streams.c',
  'clip/traversal.c',
  'convert/yuv.c',
  'cores.c',
  'descriptor.c',
  'device/accessor.c',
  'device/buffer.c',
  'device/gpu.c',
  'device/graphs.c',
  'device/memory.c',
  'device/pool.c',
  'device/queue.c',
  'error.c',
  'eval/convert.c',
  'eval/dry_run.c',
  'eval/eval.c',
  'eval/frame.c',
  'eval/lines.c',
  'eval/machine.c',
  'eval/run.c',
  'eval/strings.c',
  'eval/table.c',
  'eval/words.c',
  'folders.c',
  'frame_range.c',
  'frame_time.c',
  'library.c',
  'path.c',
  'profiler.c',
  'schedule/bands.c',
  'schedule/cells.c',
  'schedule/code.c',
  'schedule/cpu_part.c',
  'schedule/dispatcher.c',
  'schedule/engine.c',
  'schedule/events.c',
  'schedule/gpu_events.c',
  'schedule/gpu_part.c',
  'schedule/gpu_yuv.c',
  'schedule/groups.c',
  'schedule/launch.c',
  'schedule/parts.c',
  'schedule/pipeline.c',
  'schedule/placement.c',
  'schedule/results.c',
  'schedule/scheduler.c',
  'schedule/seeding.c',
  'schedule/tuning.c',
  'schedule/unpacking.c',
  'symbols.c',
  'text/bitmap_font.c',
  'text/dots.c',
  'text/fonts.c',
  'text/layout.c',
  'text/libraries.c',
  'thread.c',
) + [embed.process(files('device/utility_kernels.h'))]

# Running a script over files. These and rt/media are the library's clients.
job_sources = files(
  'job/batch.c',
  'job/choices.c',
  'job/console.c',
  'job/context.c',
  'job/files.c',
  'job/instant.c',
  'job/job.c',
  'job/join.c',
  'job/listing.c',
  'job/overwrite.c',
  'job/shard.c',
  'job/standard_input.c',
)

# The real implementation of device/device.h; tests link another in its place.
cuda_sources = files(
  'device/cuda.c',
  'device/cuda_api.c',
  'device/nvrtc.c',
  'device/ptx_patches.c',
)
