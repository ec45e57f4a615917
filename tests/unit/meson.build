# Each NAME is test_NAME.c, linked with the core library.
unit_tests = [
  'font',
  'maths',
  'parser',
  'source',
]
foreach name : unit_tests
  test(name, executable('test_' + name, 'test_' + name + '.c', dependencies: [core_dep, cmocka]),
    env: test_env,
    suite: 'unit',
    timeout: 300,
  )
endforeach
