# Bash completion for vpi. Options and their choices are read from `vpi --help`.
# shellcheck shell=bash

_vpi() {
    local word=$2 before=$3 name value choices='' names=''
    # Bash splits --jit=cc into three words.
    [[ $before != = ]] || before=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $word != = ]] || word=''
    while IFS=' ' read -r name value; do
        names+=" $name"
        [[ $name != "$before" ]] || choices=$value
    done < <("${1/#\~\//$HOME/}" --help 2>/dev/null | sed -nE 's/^  (-[^ ]+( [^ ]+)?).*/\1/p')

    if [[ $choices == *'|'* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "${choices//|/ }" -- "$word")
    elif [[ -z $choices && $word == -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$names" -- "$word")
    else
        COMPREPLY=()
    fi
}

# With no other answer, file names are offered.
complete -o default -F _vpi vpi
