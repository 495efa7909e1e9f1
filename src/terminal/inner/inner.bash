# Follows the functions of init.bash in an inner shell, which has none of our files.

__tiller_list() { return "$?"; }

__tiller_load() {
  __tiller_command=$__tiller_text$'\n'
  builtin export -n __tiller_command __tiller_text __tiller_run
} 2>/dev/null

__tiller_renew() {
  PS1=${PS1//$__tiller_secret/$1}
  [[ -z ${PS0-} ]] || PS0=${PS0//$__tiller_secret/$1}
}

# The line that asked for this script.
if [[ $(builtin history 1) == *6973* ]]; then builtin history -d "$(builtin history 1 | { builtin read -r n _; builtin echo "$n"; })"; fi
HISTIGNORE=${HISTIGNORE:+$HISTIGNORE:}'*"$__tiller_run"'
__tiller_after_dotfiles "$(\builtin trap -p RETURN)" "$(\builtin trap -p DEBUG)"
\builtin eval "$__tiller_traps"
