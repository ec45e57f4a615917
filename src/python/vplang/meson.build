# The package can be imported from the build folder. Only pip, which asks for it outright, installs it.
interpreter = import('python').find_installation(pure: false, required: get_option('python'))
python_headers = interpreter.found() ? interpreter.dependency(required: get_option('python'), include_type: 'system') : interpreter
has_python = python_headers.found()
if not has_python
  subdir_done()
endif

exports = meson.current_source_dir() / 'native.map'
interpreter.extension_module('_native', 'instance.c', 'interrupt.c', 'memory.c', 'module.c', 'package.c', 'slot.c',
  include_directories: root,
  implicit_include_directories: false,
  link_with: [runtime_lib, rows_lib],
  link_whole: cuda_lib,
  link_args: '-Wl,--version-script=' + exports,
  link_depends: exports,
  dependencies: [python_headers, runtime_deps],
  subdir: 'vplang',
  install: get_option('python').enabled(),
)

package = files(
  '__init__.py',
  '_arguments.py',
  '_function.py',
  '_magic.py',
  '_native.pyi',
  '_runtime.py',
  '_stream.py',
  '_yuv.py',
  'py.typed',
  'std.py',
)
foreach source : package
  fs.copyfile(source)
endforeach
if get_option('python').enabled()
  interpreter.install_sources(package, subdir: 'vplang')
endif
