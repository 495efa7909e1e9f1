// The build turns the shell scripts, which end in .sh, .bash, .zsh and .fish, into strings.
declare module '*sh' {
  const text: string;
  export default text;
}
