lang_sources += files(
  'kernel.c',
  'packing.c',
)
