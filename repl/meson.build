# Only SDL's headers are needed here; the library is loaded when a window is asked for. Dear ImGui is linked
# statically, with the little of C++ that it needs, so that it adds no library to any run's start.
window = get_option('window')
window = window.require(add_languages('cpp', required: window, native: false))
sdl = dependency('sdl2', version: '>=2.0.20', required: window, include_type: 'system')
imgui = dependency('imgui', version: '>=1.86', static: true, required: window, include_type: 'system')
repl_deps = [
  core_dep,
  dependency('readline', include_type: 'system'),
  dependency('chafa', version: '>=1.8', include_type: 'system'),
]

window_sources = files('preview/screen_none.c')
window_deps = []
if sdl.found() and imgui.found()
  window_sources = files('preview/screen_window.c', 'preview/sdl.c', 'preview/sound.c')
  window_deps = sdl.partial_dependency(compile_args: true, includes: true)
  panel_lib = static_library('panel', 'preview/panel.cpp',
    include_directories: root,
    implicit_include_directories: false,
    dependencies: [window_deps, imgui],
    override_options: ['cpp_std=c++14', 'cpp_eh=none', 'cpp_rtti=false'],
  )
  repl_deps += declare_dependency(link_with: panel_lib, link_args: ['-static-libstdc++', '-static-libgcc'])
endif

repl_lib = static_library('repl',
  window_sources,
  files(
    'bitmap.c',
    'interrupts.c',
    'preview/controls.c',
    'preview/footage.c',
    'preview/parameters.c',
    'preview/playback.c',
    'preview/player.c',
    'preview/recorder.c',
    'preview/screen_terminal.c',
    'preview/transport.c',
    'preview/viewport.c',
    'session/aliases.c',
    'session/chain.c',
    'session/chart.c',
    'session/commands.c',
    'session/complete.c',
    'session/compose.c',
    'session/compute.c',
    'session/definitions.c',
    'session/editor.c',
    'session/entry.c',
    'session/frame_block.c',
    'session/help.c',
    'session/lines.c',
    'session/plot.c',
    'session/prompt.c',
    'session/session.c',
    'session/settings.c',
    'session/show.c',
    'session/state.c',
    'session/storage.c',
    'session/words.c',
    'stamp.c',
    'terminal.c',
    'watch.c',
    'watcher.c',
  ),
  # This keeps readline from declaring its obsolete type `Function`.
  c_args: '-D_FUNCTION_DEF',
  implicit_include_directories: false,
  dependencies: [repl_deps, window_deps],
)
repl_dep = declare_dependency(link_with: repl_lib, dependencies: repl_deps)
