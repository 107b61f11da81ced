import { type Command, Option } from 'commander';
import { parseDays } from '../../domain/text/duration.js';
import { parseTime } from '../../domain/text/text.js';
import { withServers } from '../connect.js';
import { parserOf } from '../operator/flags.js';
import { csvTables, type ReportOptions, reportFormats, type When } from '../report/options.js';
import { natsKeys } from '../settings/connections.js';
import { SettingError } from '../settings/errors.js';
import { addSettingFlags, readSettings } from '../settings/read.js';
import { settings } from '../settings/table.js';
import { custom } from '../settings/types.js';

const when = custom('a length of time, such as 7d or 12h, a date, or an RFC 3339 time', (text): When | undefined => {
  const agoMs = parseDays(text);
  if (agoMs !== undefined) return agoMs >= 0 ? { agoMs } : undefined;
  const atMs = parseTime(text) ?? parseTime(`${text}T00:00:00Z`);
  return atMs === undefined ? undefined : { atMs };
});

const whenFlag = (name: string, help: string): Option => new Option(`--${name} <when>`, help).argParser(parserOf(when));

export function addReportCommand(program: Command): void {
  const command = program
    .command('report')
    .description("Sum up the journal: availability, outages, the stock controller's mistakes, and better timings.")
    .addOption(whenFlag('since', 'How long ago it begins, or a date or time (UTC)').default(when.parse('7d'), '7d'))
    .addOption(whenFlag('until', 'The same for its end').default({ agoMs: 0 }, 'now'))
    .addOption(
      new Option('-o, --output <format>', 'html is one page with charts').choices(reportFormats).default('text'),
    )
    .addOption(new Option('--table <name>', 'Which table -o csv writes (default: clusters)').choices(csvTables));
  addSettingFlags(command, settings, natsKeys).action(async (options: ReportOptions) => {
    if (options.table && options.output !== 'csv') throw new SettingError('--table goes with -o csv.');
    const { runReport } = await import('../report/index.js');
    await withServers(readSettings(command, settings, natsKeys), (servers) => runReport(servers, options));
  });
}
