// Each script hands the line to `berth __complete`. The answer is a word a line and then, as kubectl expects of a
// plugin, ":0" where a path may follow or ":4" where none may.

const BASH = `_berth() {
  local -a words
  local line=\${COMP_LINE:0:COMP_POINT} typed word
  read -ra words <<<"$line"
  [[ $line == *[[:space:]] ]] && words+=("")
  typed=\${words[\${#words[@]} - 1]}
  COMPREPLY=()
  while IFS= read -r word; do
    case $word in
      :0) compopt -o default ;;
      :*) ;;
      # bash replaces only what follows an "=".
      *) if [[ $typed == *=* && $COMP_WORDBREAKS == *=* ]]; then COMPREPLY+=("\${word#*=}"); else COMPREPLY+=("$word"); fi ;;
    esac
  done < <(berth __complete -- "\${words[@]:1}" 2>/dev/null)
}
complete -F _berth berth
`;

const ZSH = `#compdef berth
_berth() {
  local -a answer
  answer=("\${(@f)$(berth __complete -- "\${(@)words[2,CURRENT]}" 2>/dev/null)}")
  if [[ $answer[-1] == :0 ]]; then
    compset -P '*='
    _files
  else
    compadd -- $answer[1,-2]
  fi
}
if [[ $funcstack[1] == _berth ]]; then _berth "$@"; else compdef _berth berth; fi
`;

const FISH = `function __berth_complete
    set -l words (commandline -opc)
    set -l typed (commandline -ct)
    set -e words[1]
    for word in (berth __complete -- $words "$typed" 2>/dev/null)
        switch $word
            case :0
                set -l lead (string match -r '^.*=' -- "$typed")
                __fish_complete_path (string replace -r '^.*=' '' -- "$typed") | string replace -r '^' -- "$lead"
            case ':*'
            case '*'
                printf '%s\\n' $word
        end
    end
end
complete -c berth -f -a '(__berth_complete)'
`;

export const SCRIPTS = { bash: BASH, zsh: ZSH, fish: FISH };

export type Shell = keyof typeof SCRIPTS;
