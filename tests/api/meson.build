if get_option('command')
  test('api_device', executable('test_api_device', 'test_api_device.c', dependencies: [test_device_dep, cmocka]),
    env: test_env,
    suite: 'api',
    timeout: 300,
  )
else
  # The library alone, as in a cross build.
  cmocka = dependency('cmocka', required: false, disabler: true)
  test_env = environment({'XDG_CACHE_HOME': meson.project_build_root() / 'test-cache'})
endif
if get_option('library')
  foreach name : ['api', 'api_values']
    api_test = executable('test_' + name, 'test_' + name + '.c',
      include_directories: root,
      link_with: vplang,
      dependencies: [system_deps, cmocka],
    )
    test(name, api_test, env: test_env, suite: 'threads', timeout: 300)
  endforeach
endif
