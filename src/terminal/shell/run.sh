# Runs one command in a POSIX shell that has no prompt hooks.
# Ctrl+C abandons this file, so until it ends the prompt carries the end mark too.
__tiller_open=$(\command printf '\033]6973;%s;' "$__tiller_secret")
__tiller_close=$(\command printf '\007')
__tiller_command=$(\command -p cat "${TILLER_RUN%/*}/command")
__tiller_finish() {
  \command printf '%sD;%s;%s\007' "$__tiller_open" "$?" "$PWD" >/dev/tty
}

\command printf '%sR\007' "$__tiller_open" >/dev/tty
if [ -n "${ZSH_VERSION-}" ]; then
  \eval '{ \eval "$__tiller_command" } always { __tiller_finish }'
else
  case ${PS1-} in
    *__tiller_open*) ;;
    *) PS1='${__tiller_open:+${__tiller_open}D;$?;$PWD$__tiller_close}'${PS1-} ;;
  esac
  \command eval "$__tiller_command"
  __tiller_finish
fi
\unset __tiller_open __tiller_command
