lang_sources += files('kernel.c')
lang_sources += embed.process(files('threads.h', 'warps.h', 'words.h'))
