import { InvalidArgumentError, Option } from 'commander';

/** A run lasts a day at most, so this is a month for a quiet cluster. */
export const usualRuns = 30;

export const runsFlag = (defaultHelp: string): Option =>
  new Option('--runs <count>', `How many of a workflow's newest runs to fetch (default: ${defaultHelp})`).argParser(
    (text) => {
      if (!/^[1-9]\d*$/.test(text)) throw new InvalidArgumentError('It must be a whole number, 1 or more.');
      return Number(text);
    },
  );
