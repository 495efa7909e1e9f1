// The build turns the report's style sheet into a string.
declare module '*.css' {
  const text: string;
  export default text;
}
