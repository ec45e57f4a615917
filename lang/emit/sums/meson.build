lang_sources += files(
  'bounds.c',
  'calls.c',
  'terms.c',
)
