lang_sources += files(
  'kernel.c',
  'pairs.c',
  'plan.c',
  'strips.c',
  'tile.c',
)
lang_sources += embed.process(files('words.h'))
