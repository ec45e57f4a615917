jit_sources = files(
  'cache.c',
  'compiler.c',
  'jit.c',
  'object.c',
  'grace.c',
  'process.c',
  'quick.c',
)
jit_deps = []
jit_objects = []

# The row primitives are built for each instruction set, and always optimised. They stand in for generated code,
# which sanitizers do not see either.
primitive_sets = {'portable': []}
if host_machine.cpu_family() == 'x86_64'
  primitive_sets += {'avx2': ['-mavx2', '-mfma']}
endif
foreach name, flags : primitive_sets
  jit_objects += static_library('primitives-' + name, 'primitives.c',
    c_args: flags + ['-DPRIMITIVES=primitives_' + name, '-fno-trapping-math', '-fno-strict-aliasing'],
    include_directories: root,
    implicit_include_directories: false,
    gnu_symbol_visibility: 'hidden',
    override_options: ['optimization=3', 'debug=false', 'b_sanitize=none'],
  ).extract_all_objects(recursive: false)
endforeach

# Debian's static libtcc exports names such as `next` and `type_size`; keep only its interface visible.
# It is not built for a shared library either, which only its references to libc's variables show. Those go to
# copies in quick.c.
tcc_archive = run_command(cc.cmd_array(), '-print-file-name=libtcc.a', check: false).stdout().strip()
if fs.is_absolute(tcc_archive) and cc.has_header('libtcc.h')
  tcc_whole = custom_target(
    output: 'libtcc-whole.o',
    command: [find_program('ld'), '-r', '-d', '--whole-archive', tcc_archive, '-o', '@OUTPUT@'],
  )
  jit_sources += custom_target(
    input: tcc_whole,
    output: 'libtcc.o',
    command: [
      find_program('objcopy'), '-w', '--keep-global-symbol=tcc_*',
      '--redefine-sym', 'stdout=quick_stdout',
      '--redefine-sym', 'stderr=quick_stderr',
      '--redefine-sym', 'environ=quick_environ',
      '@INPUT@', '@OUTPUT@',
    ],
  )
else
  jit_deps += cc.find_library('tcc', has_headers: 'libtcc.h')
endif
