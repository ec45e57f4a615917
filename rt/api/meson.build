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
