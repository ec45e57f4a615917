# Only SDL's headers are needed here; the library is loaded when a window is asked for.
sdl = dependency('sdl2', required: get_option('window'), include_type: 'system')
repl_deps = [
  core_dep,
  dependency('readline', include_type: 'system'),
  dependency('chafa', version: '>=1.8', include_type: 'system'),
]

repl_lib = static_library('repl',
  files(
    'bitmap.c',
    'chain.c',
    'commands.c',
    'complete.c',
    'compose.c',
    'compute.c',
    'definitions.c',
    'editor.c',
    'entry.c',
    'help.c',
    'interrupts.c',
    'lines.c',
    'playback.c',
    'player.c',
    'prompt.c',
    'screen_terminal.c',
    sdl.found() ? 'screen_window.c' : 'screen_none.c',
    'session.c',
    'settings.c',
    'show.c',
    'state.c',
    'storage.c',
    'terminal.c',
    'watch.c',
    'watcher.c',
  ),
  # This keeps readline from declaring its obsolete type `Function`.
  c_args: '-D_FUNCTION_DEF',
  implicit_include_directories: false,
  dependencies: [repl_deps, sdl.partial_dependency(compile_args: true, includes: true)],
)
repl_dep = declare_dependency(link_with: repl_lib, dependencies: repl_deps)
