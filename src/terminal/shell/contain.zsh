# Keeps the shell alive where a script would end it: at `exit`, and at a failure under `set -e`. Both abandon the
# command as Ctrl+C does. This holds only while a command given by file runs.
#
# With errexit on, zsh exits at an unset variable or at Ctrl+C without running any trap. So the ZERR trap does its work,
# and `cshjunkiehistory` stands for it: an option that means nothing to a command, and that `emulate -L` resets too.
# Locals have long names, because the command's own traps run inside these functions.

typeset -g __tiller_contained= __tiller_strict= __tiller_abandoned= __tiller_can_exit=
typeset -ga __tiller_cleanups __tiller_signals __tiller_overrides
typeset -gA __tiller_options
typeset -g __tiller_show_errexit='[[ ! -o cshjunkiehistory ]] || builtin setopt errexit nocshjunkiehistory'
typeset -g __tiller_hide_errexit='[[ ! -o errexit ]] || builtin setopt noerrexit cshjunkiehistory'

# Spares most commands all of this. Once contain.ts has marked one, there may be functions that exit.
__tiller_may_exit() {
  if [[ -o errexit || $__tiller_command == *$'\n# tiller:'* ]]; then __tiller_can_exit=1
  else [[ -n $__tiller_can_exit ]] && ! __tiller_is_one_program; fi
}

__tiller_contain() {
  builtin unsetopt localtraps
  __tiller_contained=command __tiller_keeps_traps= __tiller_after_release= __tiller_overrides=() __tiller_cleanups=() __tiller_signals=() __tiller_own_traps=
  local name
  for name in errexit unset pipefail xtrace cshjunkiehistory; do __tiller_options[$name]=${options[$name]}; done
  builtin unsetopt cshjunkiehistory
  [[ -z $__tiller_strict ]] || builtin setopt errexit
  [[ $__tiller_command != *$'\n# tiller:session' ]] || { __tiller_contained=session && return }
  if [[ -n ${__tiller-} ]]; then __tiller_list_traps ${__tiller:h}/traps; else __tiller_list_traps =(<<<''); fi
  __tiller_own_err=${functions[TRAPZERR]-}
  __tiller_trap_failure ${__tiller_own_err:+'() { eval "$__tiller_own_err" }'}
  __tiller_override exit '__tiller_exit $? "$@"'
  __tiller_override trap '__tiller_trap "$@"'
  [[ -n $__tiller_own_err ]] || builtin eval "$__tiller_own_traps"
  [[ $__tiller_command == *$'\n# tiller:script' ]] || __tiller_keeps_traps=1
  # A command that looks at errexit, or replaces our trap, gets the real thing.
  [[ $__tiller_command != *(\$-|\$\{-|\[\ -o\ err|TRAPZERR|TRAPERR|builtin\ (set|trap))* ]] || return 0
  for name in set setopt unsetopt; do __tiller_override $name "__tiller_set $name \"\$@\""; done
  builtin eval "$__tiller_hide_errexit"
  [[ -z $__tiller_keeps_traps && $__tiller_own_traps != *DEBUG* ]] || return 0
  [[ $__tiller_command == (|*[^[:alnum:]./])(source|.)\ * ]] || return 0
  # An unset variable ends a sourced file with 126, and no ZERR follows.
  __tiller_context= __tiller_signals+=(DEBUG)
  builtin trap '{
    (( $? != 126 || ${#__tiller_context} <= ${#ZSH_EVAL_CONTEXT} )) || { __tiller_failure=1; __tiller_check }
    __tiller_context=$ZSH_EVAL_CONTEXT
  } 2>/dev/null' DEBUG
}

# A subshell forgets the traps, so they are listed through a file.
__tiller_list_traps() {
  builtin trap >|$1 && __tiller_own_traps=$(<$1)
}

# $2 leaves code in `__tiller_deferred` for the caller's scope, which is where a function's EXIT trap runs. Inside
# another trap, none does.
__tiller_override() {
  (( ! ${+functions[$1]} )) || return 0
  __tiller_overrides+=($1)
  functions[$1]="{ $2"'
    if [[ $ZSH_EVAL_CONTEXT == *trap* ]]; then builtin eval "$__tiller_deferred"; else builtin trap "$__tiller_deferred" EXIT; fi
  } 2>/dev/null'
}

__tiller_set() {
  builtin emulate -L zsh
  __tiller_deferred="{ $__tiller_show_errexit; builtin ${(j: :)${(@qq)@}} && :; $__tiller_hide_errexit } 2>/dev/null"
}

__tiller_trap_failure() {
  builtin trap "{ __tiller_note_status && : } 2>/dev/null; ${1-}"$'\n{ __tiller_check } 2>/dev/null' ZERR
}

__tiller_note_status() {
  __tiller_failure=$?
  return $__tiller_failure
}

__tiller_check() {
  [[ $__tiller_contained == command && ( -o errexit || -o cshjunkiehistory ) ]] || return 0
  local __tiller_name
  # A function that looks for errexit, as nvm does, would have turned it off.
  [[ -o errexit ]] || for __tiller_name in "${funcstack[@]}"; do
    [[ $__tiller_name == __tiller_* || ${functions[$__tiller_name]-} != *(\$-|\$\{-)*set\ +e* ]] || return 0
  done
  __tiller_exit $__tiller_failure
}

# $1 is the last status, and $2 the argument of `exit`.
__tiller_exit() {
  (( ZSH_SUBSHELL == 0 )) || builtin exit ${2-$1}
  local __tiller_code=$(( ${2-$1} & 255 ))
  __tiller_clean_up $__tiller_code
  __tiller_abandoned=$__tiller_code
  __tiller_leave
  __tiller_mark "D;$__tiller_code;$PWD"
  # With a DEBUG trap, the interrupt would set off the shell's own EXIT trap.
  builtin unsetopt localtraps
  builtin trap - DEBUG
  { : } always { TRY_BLOCK_INTERRUPT=1 }
}

# Sets a trap without displacing ours.
__tiller_trap() {
  builtin emulate -L zsh
  [[ $1 != -- ]] || shift
  __tiller_deferred='builtin trap'
  (( $# > 0 )) || return 0
  [[ $# != 1 && $1 != <-> ]] || builtin set -- - "$@"
  # Each function has an EXIT trap of its own, which an interrupt would skip. Level 1 is the command itself.
  local action=${1#-} signal level=$(( ${#${(@M)zsh_eval_context:#shfunc}} - 1 ))
  __tiller_deferred=
  for signal in ${@[2,-1]}; do
    if [[ -n $__tiller_keeps_traps ]] && (( level == 1 && ZSH_SUBSHELL == 0 )); then
      [[ $signal != (0|EXIT|SIGEXIT) ]] || { __tiller_after_release="builtin trap -- ${(qq)1} EXIT" && continue }
      __tiller_own_traps+=$'\n'"trap -- ${(qq)1} ${(qq)signal}"
    fi
    case $ZSH_SUBSHELL:$signal in
      0:(0|EXIT|SIGEXIT))
        __tiller_cleanups[level]=$action
        (( level == 1 )) || __tiller_deferred+="builtin trap ${(qq):-"__tiller_forget_cleanup $level && :; $action"} EXIT;" ;;
      *:(ERR|ZERR)) __tiller_deferred+="__tiller_trap_failure ${(qq)action};" ;;
      *)
        __tiller_signals+=($signal)
        __tiller_deferred+="builtin trap -- ${(qq)1} ${(qq)signal};" ;;
    esac
  done
}

__tiller_forget_cleanup() {
  local code=$?
  __tiller_cleanups[$1]=
  return $code
}

# Runs the command's EXIT traps, once and from the innermost, with $1 as the status that they see. Errexit ends here,
# so it is never on at the prompt. If it was set for the session, the next command gets it back.
__tiller_clean_up() {
  local __tiller_action __tiller_stops=
  [[ ! -o errexit && ! -o cshjunkiehistory ]] || __tiller_stops=errreturn
  if [[ -n $__tiller_abandoned || $__tiller_contained == ended ]]; then :
  elif [[ -z $__tiller_stops ]]; then __tiller_strict=
  elif [[ $__tiller_contained == session && ${__tiller_options[errexit]} == off ]]; then __tiller_strict=1; fi
  __tiller_contained=ended
  builtin unsetopt errexit cshjunkiehistory
  while (( ${#__tiller_cleanups[@]} )); do
    __tiller_action=${__tiller_cleanups[-1]}
    builtin shift -p __tiller_cleanups
    () { builtin setopt localoptions $__tiller_stops; builtin eval "() { return $1 } && :; $__tiller_action" } $1 2>/dev/tty
  done
  return 0
}

# Undoes `__tiller_contain`, and the strict options that the command set, and a script's traps.
__tiller_release() {
  builtin unsetopt localtraps
  __tiller_clean_up 130
  if (( ${#__tiller_overrides[@]} )); then
    builtin unfunction "${__tiller_overrides[@]}"
    builtin trap - ZERR "${__tiller_signals[@]}"
    builtin eval "$__tiller_own_traps"
    [[ ${__tiller_options[unset]} == off ]] || builtin setopt unset
    [[ ${__tiller_options[pipefail]} == on ]] || builtin unsetopt pipefail
    [[ -n $__tiller_keeps_traps || ${__tiller_options[xtrace]} == on ]] || __tiller_after_release="builtin set +x"
  fi
  options[errexit]=${__tiller_options[errexit]} options[cshjunkiehistory]=${__tiller_options[cshjunkiehistory]}
  __tiller_contained= __tiller_command=
}

