# The whole command, less an implementation of rt/device/device.h.
command_lib = static_library('command',
  files('console.c', 'main.c', 'options.c', 'progress.c', 'signals.c'),
  frei0r_maker,
  dependencies: repl_dep,
)
command_dep = declare_dependency(link_with: command_lib, dependencies: repl_dep)
