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

# These link more than the core. The suite `threads` is also run under ThreadSanitizer.
scratch = declare_dependency(sources: 'scratch.c', dependencies: core_dep)
linked_tests = {
  'cache': {'with': scratch},
  'cuda': {'with': cuda_dep, 'source': 'test_device.c'},
  'device': {'with': test_device_dep, 'suite': 'threads'},
  'device_faults': {'with': test_device_dep},
  'graphs': {'with': test_device_dep},
  'jit': {'with': scratch, 'suite': 'threads'},
  'nvrtc': {'with': [scratch, cuda_dep]},
  'options': {'with': command_dep},
  'pool': {'with': scratch, 'suite': 'threads'},
  'progress': {'with': command_dep},
}
foreach name, how : linked_tests
  program = executable('test_' + name, how.get('source', 'test_' + name + '.c'),
    dependencies: [how['with'], cmocka],
  )
  test(name, program, env: test_env, suite: how.get('suite', 'unit'), timeout: 300)
endforeach
