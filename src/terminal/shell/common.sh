# The functions that bash and zsh share.

__tiller_begin() {
  __tiller_mark R
  return "$__tiller_status"
}

# The folder that the shell goes back to, after a command that was given one of its own.
__tiller_from=

__tiller_enter() {
  __tiller_from=$PWD __tiller_before=${OLDPWD:-$PWD}
  builtin cd "$1" >/dev/null
}

__tiller_leave() {
  [[ -n $__tiller_from ]] || return 0
  if [[ -d $__tiller_from ]]; then
    # By way of the folder before, so that `cd -` still leads there.
    builtin cd "$__tiller_before" >/dev/null || :
    builtin cd "$__tiller_from" >/dev/null || :
  else
    builtin printf 'tiller: %s is gone, so the session stays in %s.\n' "$__tiller_from" "$PWD" >/dev/tty
  fi
  __tiller_from=
} 2>/dev/null

# Whether the command is a single call of a program or a builtin, and so can reach no function's `exit`.
__tiller_is_one_program() {
  case $__tiller_command in *[\;\&\|\$\`\(]* | *$'\n'?* | time\ *) return 1 ;; esac
  local name=${__tiller_command%%[[:space:]]*}
  [[ -n $name && $name != *[^[:alnum:]./_-]* ]] && ! builtin typeset -f -- "$name" && ! builtin alias -- "$name"
} >/dev/null

# Turns pagers and editors off again, after a command has read a dotfile.
__tiller_unattend() {
  local code=$?
  builtin eval "$__tiller_unattended"
  return "$code"
}

# Each list of folders ends in a colon. PathOrder in environment.ts says what they hold.
__tiller_add_folders() {
  local rest=$1 folder
  while [[ -n $rest ]]; do
    folder=${rest%%:*} rest=${rest#*:}
    [[ -z $folder || :$__tiller_ordered == *:"$folder":* ]] || __tiller_ordered+=$folder:
  done
}

__tiller_order_path() {
  [[ -z ${ZSH_VERSION-} ]] || builtin emulate -L zsh
  [[ -n $__tiller_path_all && ${PATH-}: != "$__tiller_path_all" ]] || return 0
  local __tiller_ordered= added= new= folder rest=${PATH-}:
  # A new folder is in front if one of the caller's follows it, and none of the system's precedes it.
  while [[ -n $rest ]]; do
    folder=${rest%%:*} rest=${rest#*:}
    case $folder in /usr/local/sbin | /usr/local/bin | /usr/sbin | /usr/bin | /bin) added+=$new && break ;; esac
    if [[ :$__tiller_path_all == *:"$folder":* ]]; then added+=$new new=; else new+=$folder:; fi
  done
  __tiller_add_folders "$__tiller_path_first$added$__tiller_path_head${PATH-}:$__tiller_path_all"
  PATH=${__tiller_ordered%:}
} 2>/dev/null

