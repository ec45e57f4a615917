lang_sources += files('kernel.c')
