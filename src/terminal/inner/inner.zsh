# Follows the functions of init.zsh in an inner shell, which has none of our files.

__tiller_list() { return $?; }

__tiller_load() {
  typeset -g +x __tiller_text __tiller_run __tiller_command="$__tiller_text"
} 2>/dev/null

__tiller_renew() {
  PS1=${PS1//$__tiller_secret/$1}
  PROMPT_EOL_MARK=${PROMPT_EOL_MARK//$__tiller_secret/$1}
}

__tiller_history() {
  [[ -o errexit || $1 != *'"$__tiller_run"'* ]]
} 2>/dev/null

__tiller_schedule
__tiller_install
