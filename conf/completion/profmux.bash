# shellcheck shell=bash
# Completion of profmux in bash. `profmux --complete` knows the commands, flags and results.

_profmux() {
    # Bash also breaks words at '=' and ':'. Join those parts, and note where each word starts.
    local -a words=() starts=() lines=()
    local rest=$COMP_LINE i
    for ((i = 0; i <= COMP_CWORD; i++)); do
        if ((i == 0)) || [[ $rest == [[:space:]]* ]]; then
            words+=("") starts+=("$i")
        fi
        rest=${rest#*"${COMP_WORDS[i]}"}
        words[-1]+=${COMP_WORDS[i]}
    done
    words[-1]=${words[-1]//[\\\"\']/}

    mapfile -t lines < <("${1/#\~\//$HOME/}" --complete -- "${words[@]:1}" 2>/dev/null)
    COMPREPLY=()
    case ${lines[0]-} in
    files) compopt -o default ;;
    program\ *)
        local first=${starts[${lines[0]#program } + 1]}
        if declare -F _command_offset >/dev/null; then
            _command_offset "$first"
        elif ((first == COMP_CWORD)) && [[ $2 != */* ]]; then
            mapfile -t COMPREPLY < <(compgen -c -- "$2")
        else
            compopt -o default
        fi
        ;;
    esac

    # Bash replaces only what follows the last break, and inserts it as it is.
    local typed=${words[-1]} replaced=${2//\\/} line
    [[ $typed == --*=* ]] && typed=${typed#*=}
    local kept=${typed%"$replaced"}
    for line in "${lines[@]:1}"; do
        line=${line%%$'\t'*}
        line=${line#"$kept"}
        if [[ ${COMP_WORDS[COMP_CWORD]} != [\"\']* ]]; then
            printf -v line %q "$line"
        elif [[ $line == *[\"\'\$\`\\!]* ]]; then
            continue
        fi
        COMPREPLY+=("$line")
    done
}

complete -F _profmux profmux
