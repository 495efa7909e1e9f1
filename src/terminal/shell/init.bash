# Read by `bash --init-file`, in place of ~/.bashrc. Must work on bash 3.2.
# Functions come before the user's files, so that no alias reaches into them, and
# each hook discards standard error, so that `set -x` doesn't trace it.
# Bash copies a function's body at every call, so what seldom runs is in functions of its own.

__tiller_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))
__tiller_status=0
__tiller_armed=
# Set from the end of a command given by file until the next prompt, whose hooks then have less to do.
__tiller_finished=

__tiller_mark() {
  builtin printf '\033]6973;%s;%s\007' "$__tiller_secret" "${1//[[:cntrl:]]/?}" >/dev/tty
}

# Hands a status on to the user's hooks. Under `set -e` a hook that fails would end the shell.
__tiller_pass_on() {
  case $- in *e*) return 0 ;; esac
  return "$1"
}

# Lists the exported variables, for a spare session or a goal's checks. A local with a plain name, here or in a caller, could hide one.
__tiller_list() {
  local __tiller_code=$?
  if ((BASH_SUBSHELL == 0)); then
    local __tiller_failed=0
    __tiller_listings=$((__tiller_listings + 1))
    # Under `ulimit -f` a long list would end the shell.
    builtin trap '' XFSZ
    builtin export -p >|"${__tiller%/*}/exported.$__tiller_listings" || __tiller_failed=1
    builtin trap - XFSZ
    __tiller_mark "V;$__tiller_listings;$__tiller_failed"
  fi
  return "$__tiller_code"
} 2>/dev/null

# `compgen -A stopped` would say more, but it crashes bash 5.2 when every slot of the job table holds a stopped job.
__tiller_has_jobs() { builtin jobs -p %+ >/dev/null; }

# Tells of what an exit code of 0 can hide. The arguments are the codes of the last pipeline.
__tiller_jobs() {
  if (($# > 1)) || __tiller_has_jobs; then __tiller_mark_jobs "$@"; fi
}

__tiller_mark_jobs() {
  local stopped= IFS=' ' rest= job
  if __tiller_has_jobs; then rest=$'\n'$(LC_ALL=C; builtin jobs -sl)$'\n['; fi
  while [[ -n $rest ]]; do
    job=${rest%%$'\n['*} rest=${rest#*$'\n['}
    # Only a job in the background is stopped for using the terminal.
    [[ $job != [0-9]* || $job == *'(tty '* ]] || { job=${job#*]} && stopped+=${job%%[[:alpha:]]*}; }
  done
  [[ $# -le 1 && -z $stopped ]] || __tiller_mark "J;$*;$stopped;${!:-}"
}

# Runs before the user's prompt hooks, so that what they print isn't the command's output.
__tiller_ended() {
  __tiller_status=$? __tiller_pipeline=("${PIPESTATUS[@]}")
  __tiller_status=${__tiller_abandoned:-$__tiller_status}
  [[ -n $__tiller_finished ]] || __tiller_end_at_prompt
  __tiller_abandoned= __tiller_reported=1
  __tiller_pass_on "$__tiller_status"
} 2>/dev/null

__tiller_end_at_prompt() {
  if [[ -n $__tiller_contained ]]; then
    __tiller_end_errexit
    __tiller_abandoned=$__tiller_status
    __tiller_clean_up "$__tiller_status"
    __tiller_release
  fi
  __tiller_jobs "${__tiller_pipeline[@]}"
  __tiller_mark_end "$__tiller_status"
}

__tiller_mark_end() {
  [[ -z $__tiller_from ]] || __tiller_leave
  __tiller_mark "D;$1;$PWD"
}

# Runs after them, because themes set PS1 afresh for every prompt.
__tiller_prompt() {
  local __tiller_code=$?
  if [[ -z ${__tiller_reported-} ]]; then
    __tiller_status=$__tiller_code
    __tiller_mark_end "$__tiller_code"
  fi
  __tiller_reported= __tiller_finished=
  __tiller_install
  [[ -n ${__tiller_skips_list-} ]] || __tiller_list || :
  __tiller_skips_list=${__tiller_lists_once-}
  __tiller_mark "A;$PWD"
  __tiller_armed=1
  __tiller_pass_on "$__tiller_code"
} 2>/dev/null

# Before 4.4 there is no PS0, and a DEBUG trap marks the start of a command.
__tiller_debug() {
  local code=$?
  if [[ -n $__tiller_armed && -z ${COMP_LINE-} && $BASH_COMMAND != __tiller_* ]]; then
    __tiller_armed=
    __tiller_mark C
  fi
  __tiller_pass_on "$code"
} 2>/dev/null

__tiller_install_hooks() {
  local first=${PROMPT_COMMAND-} hook
  if [[ $first != __tiller_ended* ]]; then
    PROMPT_COMMAND=__tiller_ended${first:+$'\n'${first//__tiller_ended/:}}
  fi
  if [[ -n ${bash_preexec_imported-}${__bp_imported-} ]]; then
    # bash-preexec needs the last place for itself.
    [[ " ${precmd_functions[*]-} " == *' __tiller_prompt '* ]] || precmd_functions+=(__tiller_prompt)
  elif ((__tiller_version >= 501)); then
    # An element of its own outlives `PROMPT_COMMAND=...`, which sets only the first.
    local hooks=()
    for hook in "${PROMPT_COMMAND[@]}"; do
      [[ $hook == __tiller_prompt ]] || hooks+=("$hook")
    done
    PROMPT_COMMAND=("${hooks[@]}" __tiller_prompt)
  elif [[ $PROMPT_COMMAND != *__tiller_prompt ]]; then
    PROMPT_COMMAND=${PROMPT_COMMAND//__tiller_prompt/:}$'\n'__tiller_prompt
  fi
}

__tiller_install_marks() {
  # By name, so that a nested shell which inherits the prompt can't print the secret.
  local secret='${__tiller_secret-}'
  builtin shopt -q promptvars || secret=$__tiller_secret
  local input='\[\e]6973;'$secret';B;$?\a\]' output='\e]6973;'$secret';C\a' prompt=${PS1-}
  [[ $prompt == *"$input" ]] || PS1=${prompt//"$input"/}$input
  if ((__tiller_version >= 404)); then
    [[ ${PS0-} == *"$output"* ]] || PS0=${PS0-}$output
  fi
  [[ ${HISTIGNORE-} == *__tiller* ]] || HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'*"$__tiller"'
}

__tiller_note_hooks() {
  __tiller_hooks="${PROMPT_COMMAND-}|${PROMPT_COMMAND[*]-}|${precmd_functions[*]-}|${PS1-}|${PS0-}|${HISTIGNORE-}|${BASHOPTS-}"
}

# Puts back whatever a dotfile has replaced. It runs twice a command, so it first looks for a change.
__tiller_install() {
  local __tiller_hooks
  __tiller_note_hooks
  [[ $__tiller_hooks == "${__tiller_installed-}" && -n ${BASHOPTS-} ]] || __tiller_reinstall
  builtin export -n PROMPT_COMMAND __tiller_installed
}

__tiller_reinstall() {
  __tiller_install_hooks
  __tiller_install_marks
  __tiller_note_hooks
  __tiller_installed=$__tiller_hooks
}

__tiller_load() {
  IFS= builtin read -r -d '' __tiller_command <"${__tiller%/*}/command" || :
  builtin export -n __tiller_command
  [[ ! -e ${__tiller%/*}/import ]] || builtin . "${__tiller%/*}/import" || :
}

__tiller_finish() {
  local __tiller_code=$? __tiller_codes=("${PIPESTATUS[@]}")
  [[ -z ${__tiller_command-} ]] || __tiller_end_command
  __tiller_pass_on "$__tiller_code"
}

__tiller_end_command() {
  [[ -z $__tiller_cleanup ]] || __tiller_clean_up "$__tiller_code"
  __tiller_jobs "${__tiller_codes[@]}"
  __tiller_mark_end "$__tiller_code"
  # Listing the variables would take longer than such a command, which can't have changed them.
  case $__tiller_command in
    *[\;\&\|\<\>\$\`\(]* | *$'\n'?*) ;;
    'echo '* | pwd$'\n' | true$'\n') __tiller_skips_list=1 ;;
  esac
  [[ -z $__tiller_contained ]] || __tiller_release
  __tiller_command=
  __tiller_install
  __tiller_finished=1
}

# $1 and $2 are what `trap -p` prints for the user's RETURN and DEBUG traps.
__tiller_after_dotfiles() {
  __tiller_mark 'S;0'
  __tiller_order_path
  if [[ -n $__tiller_unattended ]]; then
    builtin eval "$__tiller_unattended"
    builtin set +H
    builtin unset HISTFILE
  fi
  # RETURN fires when a sourced file ends, which is when a dotfile may have replaced the hooks.
  __tiller_traps=
  [[ -n $1 ]] || __tiller_traps="trap '{ [[ -n \$__tiller_finished ]] || __tiller_install; } 2>/dev/null' RETURN;"
  if ((__tiller_version < 404)); then
    builtin eval "set -- $2"
    __tiller_user_debug=${3-}
    __tiller_traps+='trap "__tiller_debug \"\$_\"; ${__tiller_user_debug:-: \"\$_\"}" DEBUG'
  fi
  __tiller_install 2>/dev/null
}

if [[ -n ${__tiller_resumes-} ]]; then
  # In place of a shell that `set -e` ended. See `__tiller_exiting`.
  unset __tiller_resumes
  IFS= read -r -d '' __tiller_command <&97
  exec 97<&-
  eval "$__tiller_command" 2>/dev/null
  __tiller_command=
  \builtin eval "$__tiller_traps"
  \builtin return
fi

__tiller_mark 'S;1'
if [[ -n $__tiller_login ]]; then
  [[ ! -r /etc/profile ]] || . /etc/profile
  for __tiller_profile in ~/.bash_profile ~/.bash_login ~/.profile ~/.bashrc; do
    if [[ -r $__tiller_profile ]]; then
      . "$__tiller_profile"
      break
    fi
  done
elif [[ -r ~/.bashrc ]]; then
  . ~/.bashrc
fi

__tiller_after_dotfiles "$(\builtin trap -p RETURN)" "$(\builtin trap -p DEBUG)"
\builtin eval "$__tiller_traps"
