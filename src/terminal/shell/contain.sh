# What contain.ts calls, to keep a POSIX shell alive at `exit` and under `set -e`.
{
  # Abandons the command as Ctrl+C does.
  __tiller_exit() {
    \set -- "${1-$?}"
    [ "$(\exec /bin/sh -c 'echo $PPID')" = "$$" ] || \exit "$1"
    (\exit "$1") || __tiller_finish && __tiller_finish
    __tiller_list || \:
    \trap - INT
    while \:; do \kill -INT "$$"; done
  }
  # These shells have no ERR trap, so a strict script runs in a subshell, which hands back its variables.
  __tiller_fixed='BASH[A-Z_]*|EUID|KSH[A-Z_]*|OPTIND|PGRP|PIPESTATUS|PPID|RANDOM|SHELLOPTS|UID'
  __tiller_hand_back() {
    __tiller_code=$?
    { \set && \export -p; } | \command -p sed -E "/^(export )?($__tiller_fixed)(\[.*\])?=/d" >|"$__tiller_file"
    return "$__tiller_code"
  }
  __tiller_take_back() {
    \set -- "$?" "$__tiller_file"
    \command . "$2" && \cd "$PWD"
    \command -p rm -f "$2"
    return "$1"
  }
  # Takes the place of `trap` in that subshell.
  __tiller_trap() {
    \trap "$@"
    [ "$1" != -- ] || \shift
    case " $* " in *' EXIT '* | *' 0 ') \trap "__tiller_hand_back && \:; ${1#-}" EXIT ;; esac
  }
} 2>/dev/null
