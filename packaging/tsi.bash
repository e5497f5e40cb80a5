# Completion for bash. Commands and options come from the program's help, so they are always its own.
_tsi() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
    if ((COMP_CWORD == 1)); then
        choices="$("$1" --help | sed -n '/^commands:/,/^$/s/^  \([a-z]*\) .*/\1/p') --help --version"
    elif [[ $previous == --device ]]; then
        choices="cpu cuda"
    elif [[ $previous == --quantize ]]; then
        choices=int8
    elif [[ $previous == --module ]]; then
        # The classes of any .py file on the line.
        local file
        for file in "${COMP_WORDS[@]}"; do
            [[ $file == *.py && -f $file ]] && choices+=" $(sed -n 's/^class \([A-Za-z0-9_]*\).*/\1/p' -- "$file")"
        done
    elif [[ $previous == --allow-path ]]; then
        compopt -o filenames +o default 2> /dev/null
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
        return
    elif [[ $word == -* ]]; then
        choices=$("$1" help "${COMP_WORDS[1]}" | sed -n 's/^  \(--[a-z-]*\).*/\1/p')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _tsi tsi
