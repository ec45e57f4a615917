test_device_lib = static_library('test-device',
  files('device.c', 'memory.c', 'queue.c'),
  embed.process(files('launch.h', 'shim.h')),
  dependencies: core_dep,
)
test_device_dep = declare_dependency(link_whole: test_device_lib, dependencies: core_dep)
