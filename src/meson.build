# The whole command, less an implementation of rt/device/device.h.
command_lib = static_library('command',
  files('cli/streams.c', 'cli/main.c', 'cli/options.c', 'cli/progress.c', 'cli/signals.c'),
  frei0r_maker,
  dependencies: repl_dep,
)
command_dep = declare_dependency(link_with: command_lib, dependencies: repl_dep)
