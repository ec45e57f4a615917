share = get_option('datadir')

needs = []
foreach name, libraries : deferred_deps
  needs += shared_module('needs-' + name, 'needs.c',
    name_prefix: '',
    dependencies: libraries,
    override_options: ['b_asneeded=false'],
    link_args: '-Wl,--no-as-needed',
  )
endforeach
alias_target('needs', needs)

# The options come from --help, so the binary must run here.
if meson.can_run_host_binaries()
  custom_target(
    input: ['manpage.py', 'vpi.1.in'],
    output: 'vpi.1',
    command: [python, '@INPUT@', vpi, meson.project_version()],
    capture: true,
    install: true,
    install_dir: get_option('mandir') / 'man1',
  )
endif

install_data('completion.bash', rename: 'vpi', install_dir: share / 'bash-completion/completions')
install_subdir('vim', strip_directory: true, install_dir: share / 'vim/vimfiles')
install_subdir(meson.project_source_root() / 'docs', install_dir: share / 'doc/vpi')
# The trained model is not under the project's licence.
install_subdir(meson.project_source_root() / 'samples',
  exclude_files: 'people/model.npy',
  install_dir: share / 'doc/vpi',
)
