lang_sources += files(
  'bounds.c',
  'calls.c',
)
