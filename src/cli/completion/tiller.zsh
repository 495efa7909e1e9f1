#compdef tiller
# Tab completion for tiller. In ~/.zshrc: eval "$(tiller completion zsh)"

_tiller() {
  local -a program=(tiller) answer whole partial
  (( $+commands[tiller] )) || program=(@PROGRAM@)
  answer=("${(@f)$(command $program __complete zsh "${(j: :)words[1,CURRENT-1]} $QIPREFIX$PREFIX" 2>/dev/null)}")
  [[ -z $answer[2] ]] || compset -P 1 "*${answer[2][-1]}"
  case $answer[1] in
    files) _files ;;
    folders) _files -/ ;;
    *)
      whole=(${${(M)answer[3,-1]:#whole *}#whole })
      partial=(${${(M)answer[3,-1]:#partial *}#partial })
      _describe tiller whole -- partial -S ''
      ;;
  esac
}

if [[ $funcstack[1] == _tiller ]]; then
  # It was loaded from a file on $fpath, by the first Tab.
  _tiller "$@"
else
  (( $+functions[compdef] )) || { autoload -Uz compinit && compinit }
  compdef _tiller tiller
fi
