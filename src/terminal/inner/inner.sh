# The hooks of an inner POSIX shell that has none of its own, so its prompt carries the marks.

__tiller_mark() {
  \command printf '\033]6973;%s;%s\007' "$__tiller_secret" "$1" >/dev/tty
}

# The marks are in the prompt by name, so that a shell which inherits it prints none.
__tiller_install() {
  __tiller_head=$(\command printf '\033]6973;%s;' "$__tiller_secret")
  __tiller_bell=$(\command printf '\007')
  case ${PS1-} in
    *__tiller_head*) ;;
    *) PS1='${__tiller_head:+${__tiller_head}D;$?;$PWD$__tiller_bell${__tiller_head}A;$PWD$__tiller_bell}'${PS1-}'${__tiller_head:+${__tiller_head}B$__tiller_bell}' ;;
  esac
}

__tiller_list() { return "$?"; }

__tiller_load() {
  __tiller_command=$__tiller_text
  __tiller_install
}

__tiller_begin() {
  __tiller_mark R
  return "$__tiller_last_status"
}

__tiller_finish() {
  __tiller_code=$?
  if [ -n "$__tiller_command" ]; then
    __tiller_mark "D;$__tiller_code;$PWD"
    __tiller_command=
    __tiller_install
  fi
  case $- in *e*) return 0 ;; esac
  return "$__tiller_code"
}

__tiller_unattend() {
  __tiller_code=$?
  \eval "$__tiller_unattended"
  return "$__tiller_code"
}

__tiller_unattend || \:
[ -z "$__tiller_unattended" ] || \unset HISTFILE
__tiller_install
