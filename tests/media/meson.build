# The second build of rows_test runs the conversions on a real GPU, and skips without one.
media_units = {
  'media_arrays': {'source': 'array_test.c', 'with': scratch},
  'media_index': {'source': 'index_test.c', 'with': [scratch, test_device_dep]},
  'media_rows': {'source': 'rows_test.c', 'with': test_device_dep},
  'media_rows_cuda': {'source': 'rows_test.c', 'with': [core_dep, cuda_dep]},
}
foreach name, how : media_units
  program = executable('test_' + name, how['source'], dependencies: [how['with'], cmocka])
  test(name, program, env: test_env, suite: 'media', timeout: 300)
endforeach

test('media_kernels', find_program('sh'),
  args: ['-c', 'exec "$0" <"$1"', nvrtc_check, meson.project_source_root() / 'lang/prelude/yuv_pixel.h'],
  env: test_env,
  suite: 'media',
)

foreach name : ['account', 'arrays', 'broadcast', 'clips', 'colour', 'edits', 'encoders', 'formats', 'images', 'loading', 'npy_images', 'pulling', 'safety', 'stills', 'time', 'tracks', 'yuv']
  test('test_' + name, python,
    args: ['-m', 'unittest', '-v', 'tests/media/test_@0@.py'.format(name)],
    workdir: meson.project_source_root(),
    env: test_env,
    suite: name == 'pulling' ? ['media', 'threads'] : 'media',
    timeout: 900,
  )
endforeach
