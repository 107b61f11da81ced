/** One thing to remove. Running it twice does no harm. */
export interface Step {
  subject: string;
  /** What is then said of the subject. */
  done: string;
  run(): Promise<unknown>;
}
