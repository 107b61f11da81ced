/** Node's arguments for a process whose wall clock is off by `offsetMs`, and moves by `stepMs` at each SIGUSR2. */
export function withWrongClock(offsetMs: number, stepMs = 0) {
  const source = `
    let offset = ${offsetMs};
    process.on('SIGUSR2', () => (offset += ${stepMs}));
    const Real = Date;
    globalThis.Date = new Proxy(Real, {
      construct: (_, given, target) => Reflect.construct(Real, given.length ? given : [Real.now() + offset], target),
      get: (_, key) => (key === 'now' ? () => Real.now() + offset : Real[key]),
    });`;
  return ['--import', `data:text/javascript,${encodeURIComponent(source)}`];
}
