if not get_option('library')
  subdir_done()
endif

foreach name, runner : {'test_frei0r': ['unittest', '-v'], 'test_vapoursynth': ['tests.plugins.hosts']}
  test(name, python,
    args: ['-m', runner, 'tests/plugins' / name + '.py'],
    workdir: meson.project_source_root(),
    env: test_env,
    suite: 'plugins',
    timeout: 900,
  )
endforeach
