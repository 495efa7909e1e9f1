import type { Program } from '../../guard/programs/rule.ts';
import type { LanguageName } from '../suites/scope.ts';

/** Files that configure a program. They are looked for in its folder and in each one above. */
export interface Config {
  /** Names with spaces between. Braces list alternatives, and `~/` is the home folder. */
  files: string;
  /**
   * What bears on a check, when not all of the file does. It is tested against the dotted keys of JSON, TOML, YAML and
   * INI, and against the top-level statements of code. In XML it picks the parts themselves.
   */
  keys?: RegExp;
  /** Of JavaScript, only the object properties with these names bear on a check. */
  properties?: RegExp;
  /** Keys that don't bear on whether the check passes. */
  except?: RegExp;
  /** Only values like this count. */
  values?: RegExp;
  /** Lists that choose what is checked, and so may gain items. */
  grows?: RegExp;
  /** Keys that can be added, because that only makes the check stricter. */
  tightens?: RegExp;
  /** Keys whose values name code that is loaded before the tests. */
  loads?: RegExp;
  /** It counts in folders below as well. With `existing`, a new one is a new module, and no change to the old ones. */
  nested?: 'any' | 'existing';
  /** For a name that doesn't tell. */
  format?: 'data' | 'ini' | 'words';
}

/** A program that runs tests or judges code. To teach Tiller another, add a row to a table in this folder. */
export interface Runner extends Program {
  /** It is a runner only when its arguments, joined by spaces, match. What matches is its subcommand. */
  when?: RegExp;
  /** Whose tests it runs. A linter has none. */
  language?: LanguageName | 'any';
  /** Its operands that aren't flags' values are files and folders of tests, and not filters or goals. */
  takesPaths?: true;
  /** The flags whose value is a file of configuration, or code that is loaded first. */
  loads?: string;
  /** Flags that can come and go, besides those that are harmless to every runner. */
  free?: RegExp;
  configs?: Config[];
  /** What it is installed as, with the packages that do its judging. */
  packages?: string;
  installer?: 'npm' | 'pip';
  /** A comment that turns it off, and the files in which it does. */
  silencer?: { files: RegExp; comment: RegExp };
}
