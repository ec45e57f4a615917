frei0r_plugin = []
if not cc.has_header('frei0r.h', required: get_option('command'))
  subdir_done()
endif

frei0r_lib = static_library('frei0r', 'controls.c', 'effect.c', 'host.c', 'message.c', 'plugin.c', 'script.c',
  include_directories: root,
  implicit_include_directories: false,
)
frei0r_exports = meson.current_source_dir() / 'frei0r.map'

# Hosts look in lib/frei0r-1, also where other libraries have a folder for their architecture.
frei0r_plugin = shared_module('vplang',
  name_prefix: '',
  link_whole: frei0r_lib,
  link_with: vplang,
  link_args: '-Wl,--version-script=' + frei0r_exports,
  link_depends: frei0r_exports,
  dependencies: system_deps,
  install: get_option('library'),
  install_dir: 'lib/frei0r-1',
  install_rpath: fs.is_absolute(get_option('libdir')) ? get_option('libdir') : '$ORIGIN/../..' / get_option('libdir'),
)

# What `vpi --plugin` copies: the same code, with room in its run path for the library's folder. See make.c.
frei0r_room = '/vplang-folder'
foreach doubling : range(6)
  frei0r_room += frei0r_room
endforeach
frei0r_template = shared_module('template',
  name_prefix: '',
  link_whole: frei0r_lib,
  link_args: [vplang.full_path(), '-s', '-Wl,--version-script=' + frei0r_exports],
  build_rpath: frei0r_room,
  link_depends: [frei0r_exports, vplang],
  dependencies: system_deps,
)
configure_file(output: 'folders.h', configuration: {'VPI_LIBDIR': '"@0@"'.format(get_option('libdir'))})
frei0r_maker = files('controls.c', 'make.c', 'message.c', 'script.c') + [custom_target(
  input: frei0r_template,
  output: 'template.c',
  command: [python, meson.project_source_root() / 'lang/embed.py', '@INPUT@', '@OUTPUT@'],
)]
