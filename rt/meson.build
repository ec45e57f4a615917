subdir('jit')
subdir('media')

rt_sources = jit_sources + files(
  'device/cores.c',
  'device/pool.c',
  'error.c',
  'thread.c',
)

# The real implementation of device/device.h; tests link another in its place.
cuda_sources = files(
  'device/cuda.c',
  'device/cuda_api.c',
  'device/nvrtc.c',
  'device/symbols.c',
)
