# Read by `fish --init-command`, after the user's configuration. Event handlers outlive its being sourced again.

set -g __tiller_status 0

function __tiller_mark
    builtin printf '\033]6973;%s;%s\007' $__tiller_secret (builtin string replace -ra '[\x01-\x1f\x7f]' ' ' -- $argv[1]) >/dev/tty
end

# Lists the exported variables, for a spare session or a goal's checks.
function __tiller_list
    set -l __tiller_code $status
    set __tiller_listings (builtin math $__tiller_listings + 1)
    set -l __tiller_entries
    for __tiller_name in (set -xn)
        set -a __tiller_entries "$__tiller_name=$$__tiller_name"
    end
    builtin string join0 -- $__tiller_entries >$__tiller_folder/exported.$__tiller_listings
    __tiller_mark "V;$__tiller_listings;$status"
    return $__tiller_code
end

# Turns pagers and editors off again, after a command has read a dotfile.
function __tiller_unattend
    set -l code $status
    eval $__tiller_unattended
    return $code
end

# Goes to the folder of one command. `__tiller_end` comes back.
function __tiller_enter
    set -g __tiller_from $PWD
    builtin cd $argv[1]
end

# The arguments are the exit code, and the codes of the last pipeline. These and stopped jobs are what a 0 can hide.
function __tiller_end
    set -e __tiller_unfinished
    set -l stopped
    if builtin jobs -q
        # A job that was started in the background ends in &.
        set stopped (builtin jobs | builtin string replace -rf '^\d+\t(\d+)\t(?:.*%\t)?'(_ stopped)'\t.*[^&]$' '$1')
    end
    if set -q argv[3]; or set -q stopped[1]
        __tiller_mark "J;$argv[2..-1];$stopped;$last_pid"
    end
    if set -q __tiller_from
        builtin cd $__tiller_from 2>/dev/null
        or builtin printf 'tiller: %s is gone, so the session stays in %s.\n' $__tiller_from $PWD >/dev/tty
        set -e __tiller_from
    end
    __tiller_mark "D;$argv[1];$PWD"
end

# Fish takes typed-ahead input well, so it is ready for input as soon as the prompt is due.
function __tiller_prompt --on-event fish_prompt --on-event fish_cancel
    set -q __tiller_unfinished; and __tiller_end $__tiller_status
    test -n "$__tiller_skips_list"; or __tiller_list 2>/dev/null
    set -g __tiller_skips_list $__tiller_lists_once
    __tiller_mark "A;$PWD"
    __tiller_mark B
end

function __tiller_preexec --on-event fish_preexec
    __tiller_mark "C;"(builtin string sub -l 2000 -- $argv[1] | builtin string join ' ')
end

function __tiller_postexec --on-event fish_postexec
    set -l codes $status $pipestatus
    set -g __tiller_status $codes[1]
    # A command that stopped short, and not by Ctrl+C or a syntax error, is probably ending the shell.
    if set -q __tiller_unfinished; and not builtin contains $__tiller_status 130 123
        return
    end
    __tiller_end $codes
end

# Prints the code that runs a command. It is given to `eval`, because in a sourced file `exit` only ends the file.
function __tiller
    builtin read -lz command <$__tiller_folder/command
    builtin test -e $__tiller_folder/import; and builtin source $__tiller_folder/import
    set -g __tiller_unfinished
    __tiller_mark R
    builtin string collect -- __tiller_begin\n$command\n__tiller_finish
end

function __tiller_begin
    return $__tiller_status
end

function __tiller_finish
    set -l codes $status $pipestatus
    __tiller_end $codes
    return $codes[1]
end

# PathOrder in environment.ts says what the lists hold.
function __tiller_order_path
    set -q __tiller_path_all[1]; or return
    set -l system /usr/{local/,}{s,}bin /bin
    set -l added
    set -l new
    for folder in $PATH
        if builtin contains -- $folder $__tiller_path_all $system
            set -a added $new
            set new
            builtin contains -- $folder $system; and break
        else
            set -a new $folder
        end
    end
    set -l ordered
    for folder in $__tiller_path_first $added $__tiller_path_head $PATH $__tiller_path_all
        builtin contains -- $folder $ordered; or set -a ordered $folder
    end
    set -gx PATH $ordered
end
__tiller_order_path

if builtin test -n "$__tiller_unattended"
    eval $__tiller_unattended
    set -g fish_history ''
    set -g fish_autosuggestion_enabled 0
end
