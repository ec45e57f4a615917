lang_sources += files(
  'calls.c',
)
