# Keeps the shell alive where a script would end it: at `exit`, and at a failure under `set -e`. Both abandon the
# command as Ctrl+C does. This holds only while a command given by file runs. Must work on bash 3.2.
# Locals have long names, because the command's own traps run inside these functions.

__tiller_contained= __tiller_errexit= __tiller_abandoned= __tiller_cleanup= __tiller_can_exit=

# Spares most commands all of this. Once contain.ts has marked one, there may be functions that exit.
__tiller_may_exit() {
  if [[ $- == *e* || $__tiller_command == *$'\n# tiller:'* ]]; then __tiller_can_exit=1
  elif [[ -z $__tiller_can_exit ]] || __tiller_is_one_program; then return 1; fi
  __tiller_options=:$SHELLOPTS:
  # A function that starts without errtrace can't see the ERR trap.
  builtin set -E
}

__tiller_contain() {
  __tiller_contained=command __tiller_keeps_traps= __tiller_cleanup= __tiller_signals= __tiller_own_traps= __tiller_overrides=
  [[ -z $__tiller_errexit ]] || builtin set -e
  [[ $__tiller_command != *$'\n# tiller:session\n' ]] || { __tiller_contained=session && return; }
  # Writing to a closed descriptor fails only if there is something to write, which spares most commands the fork.
  ((__tiller_version >= 404)) && builtin trap -p >&- || __tiller_own_traps=$(builtin trap -p)
  # The arguments only keep `$_` as it was.
  builtin trap '{ __tiller_note_status "$_" && :; __tiller_check "$_"; } 2>/dev/null' ERR
  builtin trap '{ __tiller_exiting; } 2>/dev/null' EXIT
  if [[ $__tiller_options != *:posix:* ]] && ! builtin declare -F exit >/dev/null && ! builtin declare -F trap >/dev/null; then
    __tiller_overrides=1
    function exit { __tiller_exit "$?" "$@"; } 2>/dev/null
    function trap { { __tiller_trap "$@"; } 3>&2 2>/dev/null; }
    builtin declare -ft trap __tiller_trap
    builtin export -fn exit trap
    builtin eval "$__tiller_own_traps"
  fi
  __tiller_session_cleanup=$__tiller_cleanup __tiller_cleanup=
  [[ $__tiller_command == *$'\n# tiller:script\n' ]] || __tiller_keeps_traps=1
}

__tiller_in_main_shell() {
  [[ $BASH_SUBSHELL == 0 && ${BASHPID:-$(builtin exec /bin/sh -c 'echo $PPID')} == "$$" ]]
}

__tiller_note_status() {
  __tiller_failure=$?
  return "$__tiller_failure"
}

__tiller_check() {
  if [[ $- == *e* && $__tiller_contained == command ]] && __tiller_in_main_shell; then
    __tiller_abandon "$__tiller_failure"
  fi
}

# $1 is the last status, and the rest are the arguments of `exit`.
__tiller_exit() {
  local __tiller_code=$1
  shift
  [[ ${1-} != -- ]] || shift
  __tiller_in_main_shell || builtin exit "${1-$__tiller_code}" 2>/dev/tty
  if [[ ${1-$__tiller_code} != *[!0-9]* ]]; then __tiller_code=$((10#${1-$__tiller_code} & 255))
  else (builtin exit "$1" 2>/dev/tty) && __tiller_code=0 || __tiller_code=$?; fi
  __tiller_abandon "$__tiller_code"
}

# Sets a trap without displacing ours. Descriptor 3 is standard error.
__tiller_trap() {
  [[ ${1-} != -- ]] || shift
  case $#:${1-} in
    0:* | *:-?*) builtin trap "$@" 2>&3; return ;;
    1:* | *:[0-9]) builtin set -- - "$@" ;;
  esac
  local action=$1 signal code=0 depth=$((${#FUNCNAME[@]} - 2)) own scope
  shift
  for signal; do
    own=$action
    if [[ -n $__tiller_keeps_traps && $BASH_SUBSHELL == 0 && $signal != RETURN ]]; then
      __tiller_own_traps+=$'\n'$(builtin printf 'trap -- %q %q' "$action" "$signal")
    fi
    case $BASH_SUBSHELL:$signal in
      *:RETURN)
        # It would fire as these two functions return.
        [[ $action == - ]] || own="case \${FUNCNAME-} in trap | __tiller_trap) ;; *) $action"$'\n;; esac' ;;
      0:0 | 0:[Ee][Xx][Ii][Tt] | 0:SIGEXIT)
        if [[ -n $__tiller_keeps_traps ]]; then __tiller_session_cleanup=${action#-}; else __tiller_cleanup=${action#-}; fi
        continue ;;
      0:[Ee][Rr][Rr])
        # Our errtrace mustn't take the command's trap into functions and subshells, unless it asked for that too.
        scope="[0-$depth].0"
        case $__tiller_options$__tiller_command in *errtrace* | *set\ -E* | *set\ -[a-z]E* | *set\ -[a-z][a-z]E*) scope='*' ;; esac
        own="case \${#FUNCNAME[@]}.\$BASH_SUBSHELL in $scope) ${action#-}"$'\n;; esac'
        own="{ __tiller_note_status && :; } 2>/dev/null; $own; { __tiller_check; } 2>/dev/null" ;;
      0:DEBUG) ;;
      0:*) __tiller_signals+=" $signal" ;;
    esac
    builtin trap -- "$own" "$signal" 2>&3 || code=$?
  done
  return "$code"
}

# Runs the command's EXIT trap, once, with $1 as the status that it sees.
__tiller_clean_up() {
  local __tiller_action=$__tiller_cleanup
  __tiller_cleanup=
  [[ -z $__tiller_action ]] || builtin eval "__tiller_return $1 && :; $__tiller_action"$'\n:' 2>/dev/tty
}

__tiller_return() { return "$1"; } 2>/dev/null

__tiller_abandon() {
  __tiller_clean_up "$1"
  __tiller_abandoned=$1
  __tiller_mark_end "$1"
  __tiller_end_errexit
  case "$__tiller_signals $__tiller_own_traps " in
    *[Ii][Nn][Tt]* | *' 2 '*)
      # Before 5.0, taking that trap away here makes the signal fatal.
      [[ $__tiller_version -ge 500 || -z ${__tiller-} ]] || { __tiller_release; __tiller_resume; }
      builtin trap - INT ;;
  esac
  while :; do builtin kill -INT $$; done
}

# Errexit is never left on at the prompt. If it was set for the session, the next command gets it back.
__tiller_end_errexit() {
  [[ -z $__tiller_abandoned || $- == *e* ]] || return 0
  if [[ $- != *e* ]]; then __tiller_errexit=
  elif [[ $__tiller_contained == session && $__tiller_options != *:errexit:* ]]; then __tiller_errexit=1; fi
  builtin set +e
}

# Undoes `__tiller_contain`, and the strict options that the command set, and a script's traps.
__tiller_release() {
  __tiller_end_errexit
  if [[ $__tiller_contained == command ]]; then
    [[ -z $__tiller_overrides ]] || builtin unset -f exit trap
    builtin eval "builtin trap - EXIT ERR $__tiller_signals || :; $__tiller_own_traps"
    [[ $__tiller_options == *:nounset:* ]] || builtin set +u
    [[ $__tiller_options == *:pipefail:* ]] || builtin set +o pipefail
    [[ -n $__tiller_keeps_traps || $__tiller_options == *:noglob:* ]] || builtin set +f
    [[ -n $__tiller_keeps_traps || $__tiller_options == *:xtrace:* ]] || builtin set +x
  fi
  [[ $__tiller_options == *:errtrace:* ]] || builtin set +E
  [[ $__tiller_options != *:errexit:* ]] || builtin set -e
  __tiller_contained=
}

# Under `set -e`, bash exits at an unset variable or a bad expansion without running the ERR trap, and nothing can call
# that off. So the process becomes a new bash, which reads this one's state from a pipe in place of the dotfiles.
__tiller_exiting() {
  local __tiller_code=$?
  if [[ $__tiller_code == 0 || $- != *e* || -z ${__tiller-} ]]; then
    # A signal, `builtin exit`, or an inner shell, which has no start-up file to come back by.
    builtin unset -f exit trap
    __tiller_clean_up "$__tiller_code"
    builtin eval "$__tiller_session_cleanup"
    return
  fi
  __tiller_end_errexit
  if [[ -n $__tiller_cleanup ]]; then
    (builtin set -e; __tiller_clean_up "$__tiller_code"; builtin exit "$__tiller_code")
    __tiller_code=$?
  fi
  __tiller_mark_end "$__tiller_code"
  __tiller_abandoned=$__tiller_code
  __tiller_release
  __tiller_resume
}

__tiller_resume() {
  # 255 is bash's own copy of the terminal.
  if [[ -t 255 ]]; then command exec 96<&255; else command exec 96<>/dev/tty; fi
  __tiller_resumes=1 builtin exec "$BASH" --init-file "${__tiller%/*}/init" -i 97< <(__tiller_state) <&96 >&96 2>&96 96<&-
}

__tiller_state() {
  builtin trap - DEBUG RETURN
  builtin shopt -p
  builtin declare -f
  builtin complete -p
  builtin umask -p
  # The failed function's locals hide the globals of their names, and each `unset` takes away one of them.
  local __tiller_locals=1
  for __tiller_once in "${FUNCNAME[@]}"; do
    ((__tiller_version >= 402)) && [[ -n $__tiller_locals ]] || break
    __tiller_locals=$(__tiller_variables __tiller_print_if_local)
    builtin eval "builtin unset -v $__tiller_locals" || break
  done
  __tiller_variables 'builtin declare -p'
  builtin printf '%s\n' "$__tiller_own_traps"
  builtin set +o
  builtin alias -p
}

# Runs $1 with the name of each variable that isn't bash's own.
__tiller_variables() {
  local __tiller_each
  while IFS= builtin read -r __tiller_each; do
    case $__tiller_each in
      BASH_ENV | BASH_COMPLETION*) ;;
      _ | __tiller | __tiller_command | __tiller_each | __tiller_code | __tiller_locals | __tiller_resumes | BASH* | COMP_* | DIRSTACK | EPOCH* | EUID | FUNCNAME | GROUPS) continue ;;
      HISTCMD | LINENO | PIPESTATUS | PPID | RANDOM | SECONDS | SHELLOPTS | SHLVL | SRANDOM | UID) continue ;;
    esac
    builtin eval "$1 $__tiller_each"
  done < <(builtin compgen -v)
}

# A local is a name whose value stays when the global changes. For use in a subshell.
__tiller_print_if_local() {
  [[ $1 == __tiller_* ]] || ! builtin declare -g "$1=6973" || [[ ${!1-} == 6973 ]] || builtin printf '%s ' "$1"
}

