/** `table` is another name for `text`. */
export const reportFormats = ['text', 'table', 'json', 'csv', 'html'] as const;
export const csvTables = ['clusters', 'groups', 'outages', 'differences', 'timings'] as const;
export type CsvTable = (typeof csvTables)[number];

export type When = { agoMs: number } | { atMs: number };

export interface ReportOptions {
  since: When;
  until: When;
  output: (typeof reportFormats)[number];
  table?: CsvTable;
}
