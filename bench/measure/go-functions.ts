export interface GoFunctions {
  /** From the start of the code. */
  offsetOf(name: string): number | undefined;
  nameAt(offset: number): string;
}

/** The head of the table of Go 1.20 and later, on a 64-bit machine. */
const magic = Buffer.from([0xf1, 0xff, 0xff, 0xff, 0, 0]);

/** A stripped Go program has no symbols for perf, but keeps a table of its functions for its own stack traces. */
export function readGoFunctions(program: Buffer): GoFunctions {
  for (let head = program.indexOf(magic); head >= 0; head = program.indexOf(magic, head + 1)) {
    const word = (index: number): number => Number(program.readBigUInt64LE(head + 8 + 8 * index));
    const [count, names, table] = [word(0), head + word(3), head + word(7)];
    if (program[head + 7] !== 8 || names - head > 256 || count < 100 || table + 8 * count > program.length) continue;

    const functions = Array.from({ length: count }, (_, index) => {
      const name = names + program.readInt32LE(table + program.readUInt32LE(table + 8 * index + 4) + 4);
      return {
        offset: program.readUInt32LE(table + 8 * index),
        name: program.toString('utf8', name, program.indexOf(0, name)),
      };
    });
    return {
      offsetOf: (wanted) => functions.find(({ name }) => name === wanted)?.offset,
      nameAt(offset) {
        let [low, high] = [0, count];
        while (high - low > 1) {
          const middle = (low + high) >> 1;
          if ((functions[middle]?.offset ?? Infinity) <= offset) low = middle;
          else high = middle;
        }
        return functions[low]?.name ?? '';
      },
    };
  }
  throw new Error('it has no table of functions of Go 1.20 or later');
}
