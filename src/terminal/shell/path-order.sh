# For bash and zsh. Each list ends in a colon, and path-order.ts says what they hold.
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
  local __tiller_ordered= added= rest=${PATH-}: known=:$__tiller_path_all/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:
  while [[ -n $rest && $known != *:"${rest%%:*}":* ]]; do
    added+=${rest%%:*}: rest=${rest#*:}
  done
  __tiller_add_folders "$__tiller_path_first$added$__tiller_path_head$rest$__tiller_path_all"
  PATH=${__tiller_ordered%:}
} 2>/dev/null

