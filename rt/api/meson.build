api_sources = files(
  'context.c',
  'error.c',
  'instance.c',
  'list.c',
  'pack.c',
  'program.c',
  'stream.c',
  'stream_state.c',
  'value.c',
  'variant.c',
  'view.c',
  'yuv.c',
) + [embed.process(files('cells.h'))]

# The row loops need these flags to vectorise, in any kind of build.
rows_lib = static_library('rows', 'transfer.c', '../convert/rows_rgb.c', '../convert/rows_yuv.c',
  '../convert/rows_codes.c',
  c_args: ['-O3', '-fno-trapping-math'],
  include_directories: root,
  implicit_include_directories: false,
)
