lang_sources = files(
  'base/arena.c',
  'base/table.c',
  'base/text.c',
)
