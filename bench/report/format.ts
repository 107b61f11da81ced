export const whole = (value: number): string => Math.round(value).toLocaleString('en-US');

/** Three significant digits. */
export const figure = (value: number): string =>
  Math.abs(value) >= 100 ? whole(value) : value.toLocaleString('en-US', { maximumSignificantDigits: 3 });

export const time = (ms: number): string =>
  ms >= 120_000 ? `${figure(ms / 60_000)} min` : ms >= 1_000 ? `${figure(ms / 1_000)} s` : `${figure(ms)} ms`;

export const mebibytes = (size: number): string => `${whole(size)} MiB`;

export const processNames: Record<string, string> = {
  rollcall: 'rollcall',
  nats: 'NATS',
  temporal: 'Temporal',
  apiServer: 'API server',
  etcd: 'etcd',
  controllerManager: 'Controller manager',
};

export function table(head: string[], rows: string[][]): string {
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replace(/\s+/g, ' ').replaceAll('|', '\\|')).join(' | ')} |`;
  return [line(head), line(head.map(() => '---')), ...rows.map(line)].join('\n');
}
