lang_sources += files(
  'differences.c',
)
