export interface Progress {
  advance(by?: number): void;
  /** Takes the line off the terminal. Call it before printing anything else. */
  end(): void;
}

/** Counts long work on stderr: in place on a terminal, elsewhere a line now and then. Short work shows nothing. */
export function startProgress(
  what: string,
  total?: number,
  stream: { isTTY?: boolean; write(text: string): unknown } = process.stderr,
): Progress {
  const everyMs = stream.isTTY ? 250 : 5_000;
  const erase = '\r\x1b[K';
  let done = 0;
  let shown = false;
  const timer = setInterval(() => {
    const line = `${what}: ${done}${total === undefined ? '' : ` of ${total}`}`;
    stream.write(stream.isTTY ? erase + line : `${line}\n`);
    shown = true;
  }, everyMs).unref();
  return {
    advance: (by = 1) => void (done += by),
    end() {
      clearInterval(timer);
      if (shown && stream.isTTY) stream.write(erase);
      shown = false;
    },
  };
}
