# Read by `fish --init-command`, after the user's configuration. Event handlers outlive its being sourced again.

set -g __tiller_status 0

function __tiller_mark
    builtin printf '\033]6973;%s;%s\007' $__tiller_secret (builtin string replace -ra '[\x01-\x1f\x7f]' ' ' -- $argv[1]) >/dev/tty
end

# Fish takes typed-ahead input well, so it is ready for input as soon as the prompt is due.
function __tiller_prompt --on-event fish_prompt --on-event fish_cancel
    __tiller_mark "A;$PWD"
    __tiller_mark B
end

function __tiller_preexec --on-event fish_preexec
    __tiller_mark "C;"(builtin string sub -l 2000 -- $argv[1] | builtin string join ' ')
end

function __tiller_postexec --on-event fish_postexec
    set -g __tiller_status $status
    __tiller_mark "D;$__tiller_status;$PWD"
end

function __tiller_load
    builtin read -gz __tiller_command <$__tiller_command_file
end

function __tiller_begin
    __tiller_mark R
    return $__tiller_status
end

function __tiller_finish
    set -l code $status
    __tiller_mark "D;$code;$PWD"
    set -e __tiller_command
    return $code
end

if builtin test -n "$__tiller_unattended"
    eval $__tiller_unattended
    set -g fish_private_mode 1
    set -g fish_history ''
    set -g fish_autosuggestion_enabled 0
end
