# Read by `fish --init-command`, after the user's configuration. Event handlers outlive its being sourced again.

set -g __tiller_status 0

function __tiller_mark
    builtin printf '\033]6973;%s;%s\007' $__tiller_secret (builtin string replace -ra '[\x01-\x1f\x7f]' ' ' -- $argv[1]) >/dev/tty
end

function __tiller_end
    set -e __tiller_unfinished
    __tiller_mark "D;$argv[1];$PWD"
end

# Fish takes typed-ahead input well, so it is ready for input as soon as the prompt is due.
function __tiller_prompt --on-event fish_prompt --on-event fish_cancel
    set -q __tiller_unfinished; and __tiller_end $__tiller_status
    __tiller_mark "A;$PWD"
    __tiller_mark B
end

function __tiller_preexec --on-event fish_preexec
    __tiller_mark "C;"(builtin string sub -l 2000 -- $argv[1] | builtin string join ' ')
end

function __tiller_postexec --on-event fish_postexec
    set -g __tiller_status $status
    # A command that stopped short, and not by Ctrl+C or a syntax error, is probably ending the shell.
    if set -q __tiller_unfinished; and not builtin contains $__tiller_status 130 123
        return
    end
    __tiller_end $__tiller_status
end

# Prints the code that runs a command. It is given to `eval`, because in a sourced file `exit` only ends the file.
function __tiller
    builtin read -lz command <$__tiller_command_file
    set -g __tiller_unfinished
    __tiller_mark R
    builtin string collect -- __tiller_begin\n$command\n__tiller_finish
end

function __tiller_begin
    return $__tiller_status
end

function __tiller_finish
    set -l code $status
    __tiller_end $code
    return $code
end

if builtin test -n "$__tiller_unattended"
    eval $__tiller_unattended
    set -g fish_history ''
    set -g fish_autosuggestion_enabled 0
end
