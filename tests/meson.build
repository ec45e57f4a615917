cmocka = dependency('cmocka')

nvrtc_check = executable('nvrtc_check', 'tools/nvrtc_check.c', dependencies: cuda_dep)

tsan_options = 'halt_on_error=1:suppressions=' + meson.current_source_dir() / 'tools/tsan.supp'
test_env = environment({
  'VPI_NVRTC_CHECK': nvrtc_check.full_path(),
  'VPI': meson.project_build_root() / 'vpi',
  'VPI_TEST_DEVICE': meson.project_build_root() / 'vpi-test-device',
  'XDG_CACHE_HOME': meson.project_build_root() / 'test-cache',
  'PYTHONPATH': meson.project_source_root(),
  'PYTHONDONTWRITEBYTECODE': '1',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1:exitcode=99',
  # gcc 12's leak check misreads the thread-local storage of libraries that are loaded late, and crashes.
  'ASAN_OPTIONS': 'allocator_may_return_null=1:exitcode=99:intercept_tls_get_addr=0',
  'LSAN_OPTIONS': 'print_suppressions=0:suppressions=' + meson.current_source_dir() / 'tools/lsan.supp',
  'TSAN_OPTIONS': tsan_options,
})

subdir('unit')
subdir('api')
subdir('media')
subdir('plugins')
subdir('python')

threaded_tests = ['cli/test_cooperation.py', 'cli/test_decoding.py', 'cli/test_devices.py', 'cli/test_gpu_yuv.py']
# unittest files, from this folder.
python_tests = [
  'cli/test_cooperation.py',
  'cli/test_decoding.py',
  'cli/test_devices.py',
  'cli/test_fusion.py',
  'cli/test_gpu_yuv.py',
  'cli/test_join.py',
  'cli/test_listings.py',
  'cli/test_process.py',
  'cli/test_range.py',
  'cli/test_shard.py',
  'cli/test_usage.py',
  'lang/packing/test_packing.py',
  'lang/test_doubles.py',
  'lang/test_floats.py',
  'lang/test_fonts.py',
  'lang/test_formulas.py',
  'lang/test_scripts.py',
  'people/test_people.py',
  'random/test_random.py',
  'packaging/test_install.py',
  'packaging/test_layers.py',
  'repl/test_live.py',
  'repl/test_panel.py',
  'repl/test_prompt.py',
  'repl/test_session.py',
  'repl/test_values.py',
  'samples/test_samples.py',
  'std/test_colour.py',
  'std/test_filters.py',
  'std/test_library.py',
  'std/test_restoration.py',
  'std/test_vision.py',
  'xfrp/test_language.py',
  'xfrp/test_ports.py',
  'xfrp/test_examples.py',
]
foreach path : python_tests
  test(fs.stem(path), python,
    args: ['-m', 'unittest', '-v', 'tests' / path],
    workdir: meson.project_source_root(),
    env: test_env,
    suite: path in threaded_tests ? 'threads' : fs.parent(path),
    timeout: 900,
  )
endforeach
