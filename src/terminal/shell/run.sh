# Runs one command in a POSIX shell that has no prompt hooks.
{
  __tiller_open=$(\command printf '\033]6973;%s;' "$__tiller_secret")
  __tiller_close=$(\command printf '\007')
  __tiller_finish() {
    \command printf '%sD;%s;%s\007' "$__tiller_open" "$?" "$PWD" >/dev/tty
  }
  # Lists the exported variables, for a spare session or a goal's checks.
  __tiller_list() {
    __tiller_code=$?
    __tiller_listings=$((${__tiller_listings:-0} + 1)) __tiller_failed=0
    /usr/bin/env -0 >|"${TILLER_RUN%/*}/exported.$__tiller_listings" || __tiller_failed=1
    \command printf '\033]6973;%s;V;%s;%s\007' "$__tiller_secret" "$__tiller_listings" "$__tiller_failed" >/dev/tty
    return "$__tiller_code"
  }
  # Turns pagers and editors off, after the dotfiles and after a command has read one again.
  __tiller_unattend() {
    __tiller_code=$?
    \eval "$__tiller_unattended"
    return "$__tiller_code"
  }
  [ -n "${__tiller_started-}" ] || __tiller_unattend || \:
  __tiller_started=1
  [ ! -e "${TILLER_RUN%/*}/import" ] || \. "${TILLER_RUN%/*}/import"
  # The finish is part of the text too, so that under `set -e` the status of `eval` can't end the shell.
  __tiller_text() {
    \command -p cat "${TILLER_RUN%/*}/command"
    \command printf '{ __tiller_finish; } 2>/dev/null'
    \command printf '%sR\007' "$__tiller_open" >/dev/tty
  }
  # Ctrl+C abandons this file, so until it ends the prompt carries the end mark too.
  case ${ZSH_VERSION:+__tiller_open}${PS1-} in
    *__tiller_open*) ;;
    *) PS1='${__tiller_open:+${__tiller_open}D;$?;$PWD$__tiller_close}'${PS1-} ;;
  esac
} 2>/dev/null

if { [ -n "${ZSH_VERSION-}" ]; } 2>/dev/null; then
  \eval '{ \eval "$(__tiller_text)" } always { __tiller_finish }'
else
  \command eval "$(__tiller_text 2>/dev/null)"
fi
{
  __tiller_finish
  __tiller_list || \:
  \unset __tiller_open
} 2>/dev/null
