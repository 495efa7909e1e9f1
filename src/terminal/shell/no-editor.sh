# Stands in for the editor in an agent's session. $1 is the variable that led here, and the rest is for the editor.
role=$1
shift
for file; do :; done

is_chosen() {
  case $1 in '' | */no-editor.sh*) return 1 ;; esac
}

# An editor that was named for this one command, by a variable of lower rank or by `git -c`, is the one to open.
given() {
  git config --show-scope --get "$1" 2>/dev/null | sed -n 's/^command.//p'
}
case $role in
  GIT_SEQUENCE_EDITOR) sequence=$(given sequence.editor) git=${GIT_EDITOR-} core=$(given core.editor) ;;
  GIT_EDITOR) sequence= git= core=$(given core.editor) ;;
  *) sequence= git= core= ;;
esac
for editor in "$sequence" "$git" "$core" "${VISUAL-}" "${EDITOR-}"; do
  if is_chosen "$editor"; then exec sh -c "$editor"' "$@"' "$editor" "$@"; fi
done

refuse() {
  printf "tiller: An agent's session opens no editor unasked, so %s was not edited. %s\n" "${file##*/}" "$1" >&2
  exit 1
}

keep() {
  # After an editor, git drops every line that starts with #.
  if [ -n "${1-}" ] && git log -1 --format=%B "$1" 2>/dev/null | grep -q '^#'; then
    refuse "Its lines that start with # would be lost. Commit with: git commit $2-C $1"
  fi
  echo "tiller: No editor was opened, and git's prepared message is used as it is." >&2
  exit 0
}

folder=${file%/*}
case ${file##*/} in
  MERGE_MSG) keep ;;
  COMMIT_EDITMSG)
    case $(tail -n 1 "$folder/rebase-merge/done" 2>/dev/null) in
      'reword '* | 'r '*) refuse 'Give the new message with git commit --amend -m, then git rebase --continue.' ;;
    esac
    if [ -d "$folder/rebase-merge" ] && [ -f "$folder/rebase-merge/message" ]; then
      [ "$(head -n 1 "$file" | cut -c 1-2)" = '# ' ] && keep
      [ "$(head -n 1 "$file")" = "$(head -n 1 "$folder/rebase-merge/message")" ] && keep REBASE_HEAD
    fi
    [ -f "$folder/CHERRY_PICK_HEAD" ] && keep CHERRY_PICK_HEAD
    [ -f "$folder/MERGE_MSG" ] || [ -f "$folder/SQUASH_MSG" ] || [ -f "$folder/rebase-merge/message-squash" ] && keep
    # An amend starts from the last commit's message.
    last=$(git log -1 --format=%B 2>/dev/null | head -n 1)
    [ -n "$last" ] && [ "$last" = "$(head -n 1 "$file")" ] && keep HEAD '--amend '
    refuse 'Give the message with -m or -F, or add --no-edit.'
    ;;
  TAG_EDITMSG | NOTES_EDITMSG) refuse 'Give the message with -m or -F.' ;;
  git-rebase-todo)
    refuse 'Put GIT_SEQUENCE_EDITOR=true before the command to take the list as it is, or name a script or vim there.'
    ;;
  *) refuse "Write the file another way, or put $role=vim before the command." ;;
esac
