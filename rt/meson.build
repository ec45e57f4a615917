subdir('jit')
media_sources = []
media_deps = []
if fs.exists('media/meson.build')
  subdir('media')
endif

rt_sources = jit_sources + files(
  'error.c',
)
