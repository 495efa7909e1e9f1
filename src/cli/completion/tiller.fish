# Tab completion for tiller. In ~/.config/fish/config.fish: tiller completion fish | source

function __tiller_complete
    set -l program tiller
    command -q tiller; or set program @PROGRAM@
    # The words before the cursor come unquoted, and without any variables that are set in front of the command.
    set -l before (commandline -opc | string escape)
    set -l current (commandline -ct)
    command $program __complete fish "$before $current" 2>/dev/null
end

complete -c tiller -e
complete -c tiller -f -a '(__tiller_complete)'
