# Follows init.fish in an inner shell, which has none of our files.

function __tiller_list
    return $status
end

function __tiller_run
    set -g __tiller_text
    env s=$__tiller_secret i= sh -c $__tiller_receive | builtin source
    set -q __tiller_text[1]; or return
    set -g __tiller_unfinished
    __tiller_mark R
    builtin string collect -- __tiller_begin\n$__tiller_text\n__tiller_finish
end
