lang_sources += files(
  'ahead.c',
  'halos.c',
  'kernel.c',
  'pairs.c',
  'plan.c',
  'rows.c',
  'strips.c',
  'tile.c',
)
lang_sources += embed.process(files('threads.h', 'warps.h', 'words.h'))
