export interface ListedOption {
  nodeRef: string;
  text: string;
  isChosen: boolean;
  isDisabled: boolean;
}

/** A list that the page draws, as it stands now. */
export interface DrawnList {
  isOpen: boolean;
  dropsDown: boolean;
  isMultiple: boolean;
  /** For each name that was asked about, the options that have it. */
  matches: ListedOption[][];
  /** The chosen options that have none of those names, where several can be chosen. */
  unwanted: ListedOption[];
  /** What it shows as chosen beside its text box, where several can be. Such options often leave the list. */
  tokens: string[];
  /** Of its first options. */
  names: string[];
  searchBox?: { nodeRef: string; value: string };
}

/** The part of the page code that serves `select` on a list that the page draws. */
export interface ChoiceApi {
  /** Refuses unless the held element offers a choice. The other methods speak of that element, whatever is held. */
  beginChoice(): 'native' | 'drawn';
  chooserRef(): string;
  readList(names: string[]): DrawnList;
  /** Whether it shows these options as its choice, or another of its options. */
  readChoice(texts: string[]): { verdict: 'taken' | 'other' | 'unknown'; shown: string };
}
