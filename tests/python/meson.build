if not has_python
  subdir_done()
endif

package_env = environment({
  'VPI': meson.project_build_root() / 'vpi',
  'XDG_CACHE_HOME': meson.project_build_root() / 'test-cache',
  'PYTHONPATH': meson.project_source_root() + ':' + meson.project_build_root() / 'src/python',
  'PYTHONDONTWRITEBYTECODE': '1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1:exitcode=99',
  # Python does not free its own memory at the exit.
  'ASAN_OPTIONS': 'allocator_may_return_null=1:exitcode=99:detect_leaks=0',
  'TSAN_OPTIONS': 'die_after_fork=0:' + tsan_options,
})
names = ['test_calls', 'test_streams', 'test_values', 'test_yuv', 'test_host']
if get_option('b_sanitize') == 'none'
  names += ['test_notebook', 'test_pip', 'test_tensors']
elif get_option('b_sanitize') != 'undefined'
  runtime = get_option('b_sanitize') == 'thread' ? 'libtsan.so' : 'libasan.so'
  package_env.set('LD_PRELOAD', run_command(cc.cmd_array(), '-print-file-name=' + runtime, check: true).stdout().strip())
endif
foreach name : names
  test(name, interpreter,
    args: ['-m', 'unittest', '-v', 'tests/python' / name + '.py'],
    workdir: meson.project_source_root(),
    env: package_env,
    suite: ['python', 'threads'],
    timeout: 900,
  )
endforeach
