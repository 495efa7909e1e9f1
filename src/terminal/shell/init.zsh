# Read as .zshenv from a private ZDOTDIR, which is put back at once, so zsh goes on to the user's own files.
# Functions come first, so that no alias reaches into them, and each discards standard
# error, so that `set -x` doesn't trace it.

typeset -g __tiller_status=0 __tiller_prompted= __tiller_started= __tiller_errexit=

__tiller_mark() {
  builtin emulate -L zsh
  builtin printf '\033]6973;%s;%s\007' "$__tiller_secret" "${1//[[:cntrl:]]/?}" >/dev/tty
} 2>/dev/null

# Puts back whatever a dotfile has replaced. Safe to run any number of times.
__tiller_install() {
  local percent=
  [[ -o promptpercent ]] && percent=1
  builtin emulate -L zsh
  typeset -ga precmd_functions preexec_functions zshaddhistory_functions
  precmd_functions=(${precmd_functions:#__tiller_precmd} __tiller_precmd)
  preexec_functions=(${preexec_functions:#__tiller_preexec} __tiller_preexec)
  zshaddhistory_functions=(__tiller_history ${zshaddhistory_functions:#__tiller_history})

  local open=$'%{\e]6973;'$__tiller_secret close=$'\a%}'
  local input="$open;B$close" ended="$open;D;%?;%/$close"
  if [[ -n $percent ]]; then
    PS1=${PS1//"$input"/}$input
  fi
  # zsh prints this before any hook runs, so it is where a command's output really ends.
  [[ ${PROMPT_EOL_MARK-} == "$ended"* ]] || typeset -g PROMPT_EOL_MARK=$ended${PROMPT_EOL_MARK-%B%S%#%s%b}
  typeset -g +x PS1 PROMPT_EOL_MARK
} 2>/dev/null

# Lists the exported variables, for a spare session or a goal's checks.
__tiller_list() {
  local __tiller_code=$? __tiller_name
  builtin emulate -L zsh
  if (( ZSH_SUBSHELL == 0 )); then
    local -a __tiller_entries
    for __tiller_name in ${(k)parameters[(R)(scalar|integer|float)*-export*]}; do
      __tiller_entries+=("$__tiller_name=${(P)__tiller_name}")
    done
    # Under `ulimit -f` a long list would end the shell.
    builtin trap '' XFSZ
    builtin print -rN -- $__tiller_entries >|${__tiller:h}/exported.$(( ++__tiller_listings ))
    __tiller_mark "V;$__tiller_listings;$?"
  fi
  return $__tiller_code
} 2>/dev/null

# Tells of what an exit code of 0 can hide. The arguments are the codes of the last pipeline.
__tiller_jobs() {
  builtin emulate -L zsh
  # Only a job in the background is stopped for using the terminal.
  local -a stopped=(${${${${(M)${(v)jobstates}:#suspended*}:#*\(tty *}#*:*:}%%=*})
  (( $# <= 1 && $#stopped == 0 )) || __tiller_mark "J;$*;$stopped;$!"
} 2>/dev/null

__tiller_precmd() {
  __tiller_status=$? __tiller_pipeline=("${pipestatus[@]}")
  __tiller_jobs "${__tiller_pipeline[@]}"
  __tiller_prompted=1
  [[ -n $__tiller_started ]] || __tiller_order_path
  if [[ -z $__tiller_started && -n $__tiller_unattended ]]; then
    builtin eval "$__tiller_unattended"
    builtin setopt no_bang_hist interactive_comments no_correct no_correct_all no_check_jobs
    builtin unset HISTFILE
  fi
  __tiller_started=1
  __tiller_status=${__tiller_abandoned:-$__tiller_status} __tiller_abandoned=
  __tiller_leave
  __tiller_mark "D;$__tiller_status;$PWD"
  __tiller_install
  [[ -n ${__tiller_skips_list-} ]] || __tiller_list || :
  __tiller_skips_list=${__tiller_lists_once-}
  __tiller_mark "A;$PWD"
} 2>/dev/null

# `sched` runs this after every precmd hook, and no dotfile that resets the hook arrays can remove it.
__tiller_last() {
  local code=$?
  if [[ ${ZSH_EVAL_CONTEXT-sched} != sched* ]]; then
    # The line editor runs it too, in the middle of a dotfile or a command that asks with `vared`.
    __tiller_install
    builtin sched +1 '{ __tiller_last && \: } 2>/dev/null'
    return $code
  elif [[ -n $__tiller_prompted ]]; then
    __tiller_install
  else
    () { return $code } && __tiller_precmd || __tiller_precmd
  fi
  # Under `set -e`, a Ctrl+C that lands in a widget such as zle-line-init would end the shell.
  if [[ -o errexit ]]; then
    builtin unsetopt errexit
    __tiller_errexit=1
  fi
  return $code
} 2>/dev/null

__tiller_schedule() {
  __tiller_prompted=
  builtin sched +0 '{ __tiller_last && \: } 2>/dev/null'
} 2>/dev/null

__tiller_preexec() {
  __tiller_schedule
  __tiller_mark "C;${${1//$'\n'/ }:0:2000}"
  [[ -z $__tiller_errexit ]] || builtin setopt errexit
  __tiller_errexit=
} 2>/dev/null

__tiller_history() {
  # Under `set -e` a hook that fails would end the shell.
  [[ -o errexit || $1 != *'"$__tiller"'* ]]
} 2>/dev/null

__tiller_load() {
  builtin emulate -L zsh
  typeset -g +x __tiller_command="$(<${__tiller:h}/command)"
  [[ ! -e ${__tiller:h}/import ]] || builtin . ${__tiller:h}/import
} 2>/dev/null

__tiller_finish() {
  local __tiller_code=$? __tiller_codes=("${pipestatus[@]}")
  if [[ -n $__tiller_command ]]; then
    [[ -z $__tiller_contained ]] || __tiller_clean_up $__tiller_code
    __tiller_jobs "${__tiller_codes[@]}"
    __tiller_leave
    __tiller_mark "D;$__tiller_code;$PWD"
    # Listing the variables would take longer than such a command, which can't have changed them.
    case $__tiller_command in
      *[\;\&\|\<\>\$\`\(]* | *$'\n'*) ;;
      'echo '* | pwd | true) __tiller_skips_list=1 ;;
    esac
    __tiller_command=
  fi
  [[ -o errexit ]] || return $__tiller_code
}

if [[ -n $__tiller_zdotdir ]]; then
  ZDOTDIR=$__tiller_zdotdir
else
  unset ZDOTDIR
fi
__tiller_schedule
__tiller_mark 'S;1'
if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
  builtin source "${ZDOTDIR:-$HOME}/.zshenv"
fi
