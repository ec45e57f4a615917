lang_sources += embed.process(files('samples.h', 'sums_gpu.h', 'threads.h', 'warps.h', 'words.h'))
