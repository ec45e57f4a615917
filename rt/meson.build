subdir('jit')
subdir('media')

rt_sources = jit_sources + files(
  'account.c',
  'cores.c',
  'device/buffer.c',
  'device/gpu.c',
  'device/memory.c',
  'device/pool.c',
  'device/symbols.c',
  'engine.c',
  'error.c',
  'eval/eval.c',
  'eval/frame.c',
  'eval/inlet.c',
  'eval/lines.c',
  'eval/machine.c',
  'eval/outlet.c',
  'eval/pass.c',
  'eval/streams.c',
  'eval/words.c',
  'files.c',
  'job.c',
  'ledger.c',
  'listing.c',
  'schedule/bands.c',
  'schedule/cells.c',
  'schedule/code.c',
  'schedule/cpu_part.c',
  'schedule/events.c',
  'schedule/gpu_part.c',
  'schedule/groups.c',
  'schedule/launch.c',
  'schedule/pipeline.c',
  'schedule/placement.c',
  'schedule/results.c',
  'schedule/scout.c',
  'shard.c',
  'thread.c',
)

# The real implementation of device/device.h; tests link another in its place.
cuda_sources = files(
  'device/cuda.c',
  'device/cuda_api.c',
  'device/launcher.c',
  'device/nvrtc.c',
)
