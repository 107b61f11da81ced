import type { NatsSettings } from '../../clients/nats.js';
import { journalStream } from '../../domain/journal/records.js';
import { reportOf } from '../../domain/journal/report.js';
import { formatTime } from '../../domain/text/text.js';
import { readJournal } from '../../reports/journal/read.js';
import type { Servers } from '../connect.js';
import { withReadableTimes } from '../history/json.js';
import { painterFor } from '../output/colour.js';
import { counted, printJson, printLines, warn } from '../output/print.js';
import { SettingError } from '../settings/errors.js';
import { reportCsv } from './csv.js';
import { reportPage } from './html.js';
import type { ReportOptions, When } from './options.js';
import { reportLines } from './text.js';

export async function runReport(servers: Servers<NatsSettings>, options: ReportOptions): Promise<void> {
  const journal = await readJournal(await servers.store());
  if (!journal) {
    throw new Error(
      `This NATS has no journal (the stream ${journalStream}). A hub keeps one unless its journalAge is off, ` +
        'and logs a warning if it cannot.',
    );
  }
  const timeOf = (when: When): number => ('atMs' in when ? when.atMs : Math.max(0, journal.nowMs - when.agoMs));
  const [fromMs, untilMs] = [timeOf(options.since), Math.min(journal.nowMs, timeOf(options.until))];
  if (fromMs >= untilMs)
    throw new SettingError(`--since, ${formatTime(fromMs)}, is not before the report's end, ${formatTime(untilMs)}.`);

  const report = reportOf(journal, { fromMs, untilMs });
  if (report.unreadable > 0) warn(`left out ${counted(report.unreadable, 'record')} that this version cannot read`);
  if (report.clusters.length === 0) warn('the journal knows of no cluster in that time');
  switch (options.output) {
    case 'json':
      return printJson(withReadableTimes(report));
    case 'csv':
      return void process.stdout.write(reportCsv(report, options.table ?? 'clusters'));
    case 'html':
      return printLines([await reportPage(report)]);
    default:
      return printLines(reportLines(report, painterFor()));
  }
}
