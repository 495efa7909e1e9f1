# Tab completion for tiller, in bash 3.2 and later. In ~/.bashrc: eval "$(tiller completion bash)"

_tiller() {
  local match program=(tiller)
  type -P tiller >/dev/null || program=(@PROGRAM@)
  COMPREPLY=()
  while IFS= read -r match; do
    [ -z "$match" ] || COMPREPLY[${#COMPREPLY[@]}]=$match
  done <<<"$(command "${program[@]}" __complete bash "${COMP_LINE:0:COMP_POINT}" "$2" "${COMP_TYPE-}" 2>/dev/null)"
}

complete -o nospace -F _tiller tiller
