# Read as .zshenv from a private ZDOTDIR, which is put back at once, so zsh goes on to the user's own files.
# Functions come first, so that no alias reaches into them, and each discards standard
# error, so that `set -x` doesn't trace it.

typeset -g __tiller_status=0 __tiller_prompted= __tiller_started=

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

__tiller_precmd() {
  __tiller_status=$?
  __tiller_prompted=1
  if [[ -z $__tiller_started && -n $__tiller_unattended ]]; then
    builtin eval "$__tiller_unattended"
    builtin setopt no_bang_hist interactive_comments no_correct no_correct_all
    builtin unset HISTFILE
  fi
  __tiller_started=1
  __tiller_mark "D;$__tiller_status;$PWD"
  __tiller_install
  __tiller_mark "A;$PWD"
} 2>/dev/null

# `sched` runs this after every precmd hook, and no dotfile that resets the hook arrays can remove it.
__tiller_last() {
  local code=$?
  if [[ -n $__tiller_prompted ]]; then
    __tiller_install
  else
    () { return $code } && __tiller_precmd || __tiller_precmd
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
} 2>/dev/null

__tiller_history() {
  # Under `set -e` a hook that fails would end the shell.
  [[ -o errexit || $1 != *'"$__tiller"'* ]]
} 2>/dev/null

__tiller_load() {
  builtin emulate -L zsh
  typeset -g +x __tiller_command="$(<${__tiller:h}/command)"
} 2>/dev/null

__tiller_begin() {
  __tiller_mark R
  return $__tiller_status
} 2>/dev/null

__tiller_finish() {
  local code=$?
  [[ -z $__tiller_command ]] || __tiller_mark "D;$code;$PWD"
  __tiller_command=
  [[ -o errexit ]] || return $code
}

if [[ -n $__tiller_zdotdir ]]; then
  ZDOTDIR=$__tiller_zdotdir
else
  unset ZDOTDIR
fi
__tiller_schedule
if [[ -r ${ZDOTDIR:-$HOME}/.zshenv ]]; then
  builtin source "${ZDOTDIR:-$HOME}/.zshenv"
fi
