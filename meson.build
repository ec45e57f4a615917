project('vpi', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>=1.0',
  default_options: [
    'c_std=c11', 'warning_level=3', 'werror=true', 'optimization=3', 'debug=true', 'pkgconfig.relocatable=true',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')
# The distribution's Python comes first: it is the one that sees packaged NumPy and Pillow.
python = find_program('/usr/bin/python3', 'python3')

# The evaluator must round exactly as generated code does, so nothing may be fused.
add_project_arguments('-D_GNU_SOURCE=', '-ffp-contract=off', '-fno-math-errno', language: 'c')
add_project_arguments(
  cc.get_supported_arguments(
    '-Wshadow', '-Wstrict-prototypes', '-Wmissing-prototypes', '-Wold-style-definition', '-Wformat=2',
    '-Wundef', '-Wvla', '-Wwrite-strings', '-Wno-overlength-strings', '-Wno-format-truncation',
  ),
  language: 'c',
)

# UBSan's null checks add paths on which gcc then sees a null string being printed.
if get_option('b_sanitize') != 'none'
  add_project_arguments(cc.get_supported_arguments('-Wno-format-overflow'), language: 'c')
endif

root = include_directories('.')
system_deps = [
  dependency('threads'),
  cc.find_library('m', required: false),
  cc.find_library('dl', required: false),
]

# embed.process(files('x.h')) defines `const char embedded_x_h[]`.
embed = generator(python,
  output: '@PLAINNAME@.c',
  arguments: [meson.project_source_root() / 'lang/embed.py', '@INPUT@', '@OUTPUT@'],
)

subdir('lang')
subdir('rt')

# The library, less an implementation of rt/device/device.h.
runtime_deps = [system_deps, jit_deps]
runtime_lib = static_library('runtime', lang_sources, lang_embedded, rt_sources,
  objects: jit_objects,
  include_directories: root,
  implicit_include_directories: false,
  dependencies: [runtime_deps, text_deps],
)
cuda_lib = static_library('gpu', cuda_sources, include_directories: root, implicit_include_directories: false)

# The command makes plug-ins, which are clients of the library.
if get_option('library') or get_option('command')
  exports = meson.project_source_root() / 'rt/api/vplang.map'
  vplang = shared_library('vplang',
    link_whole: [runtime_lib, rows_lib, cuda_lib],
    link_args: ['-Wl,--version-script=' + exports, '-Wl,-Bsymbolic', '-Wl,-z,nodelete'],
    link_depends: exports,
    dependencies: runtime_deps,
    version: meson.project_version(),
    install: get_option('library'),
  )
  alias_target('vplang', vplang)
  subdir('src/frei0r')
endif
if get_option('library')
  subdir('src/vapoursynth')
  alias_target('plugins', vapoursynth_plugin, frei0r_plugin)
  install_headers('rt/api/vplang.h')
  import('pkgconfig').generate(
    name: 'vplang',
    description: 'Compiles and runs the vp language for images and video',
    libraries: ['-L${libdir}', '-lvplang'],
  )
endif

subdir('src/python/vplang')

if not get_option('command')
  if get_option('library')
    subdir('tests/api')
  endif
  subdir_done()
endif

# Everything below the command, likewise less a device.
core_deps = [runtime_deps, media_deps]
core_lib = static_library('core', job_sources, media_sources,
  include_directories: root,
  implicit_include_directories: false,
  dependencies: core_deps,
)
core_dep = declare_dependency(
  link_with: [core_lib, runtime_lib, rows_lib],
  include_directories: root,
  dependencies: core_deps,
)
cuda_dep = declare_dependency(link_whole: cuda_lib, dependencies: core_dep)

subdir('repl')
subdir('src')
subdir('tests/device')

vpi = executable('vpi', dependencies: [command_dep, cuda_dep], install: true)
# Its own decoder takes the place of the one in the library.
executable('vpi-test-device', 'tests/device/nvdec.c', dependencies: [command_dep, test_device_dep])

subdir('tests')
subdir('packaging')
