import { html, raw } from 'hono/html';
import type { Report } from '../../domain/journal/report.js';
import { formatTime } from '../../domain/text/text.js';
import { downOverTime, downtimeByGroup, type Markup, outageLanes, recoveryHistogram } from './charts.js';
import { moreRows, type Section, sectionsOf, summaryOf } from './sections.js';
import { style } from './style.js';

const rowsInView = 15;
const mostRows = 2_000;

const charts: Record<string, (report: Report) => Markup | undefined> = {
  groups: downtimeByGroup,
  clusters: outageLanes,
  outages: recoveryHistogram,
};

function table({ title, headings }: Section, rows: Section['rows']): Markup {
  const head = headings.map((heading) => (heading ? html`<th scope="col">${heading}</th>` : html`<td></td>`));
  const body = rows.map(
    (row) =>
      html`<tr>
        ${row.map((cell = '–') => html`<td ${cell.length > 30 ? html`class="long"` : ''}>${cell}</td>`)}
      </tr>`,
  );
  return html`<div class="scroll" tabindex="0" role="group" aria-label="${title}">
    <table>
      <thead>
        <tr>
          ${head}
        </tr>
      </thead>
      <tbody>
        ${body}
      </tbody>
    </table>
  </div>`;
}

function section(part: Section, report: Report): Markup {
  const { id, title, lines, rows } = part;
  const rest = rows.slice(rowsInView, mostRows);
  return html`<section id="${id}">
    <h2>${title}</h2>
    ${lines.map((line) => html`<p>${line}</p>`)} ${charts[id]?.(report)}
    ${rows.length > 0 && table(part, rows.slice(0, rowsInView))}
    ${
      rest.length > 0 &&
      html`<details>
        <summary>Show ${rest.length} more</summary>
        ${table(part, rest)}
      </details>`
    }
    ${moreRows(rows, mostRows).map((line) => html`<p>${line}</p>`)}
  </section>`;
}

/** One file that loads nothing and runs no script, so that it can be mailed or attached to a ticket. */
export async function reportPage(report: Report): Promise<string> {
  const { Period: period, ...facts } = summaryOf(report);
  const sections = sectionsOf(report);
  const cards = Object.entries(facts).map(
    ([name, value]) =>
      html`<div>
        <dt>${name}</dt>
        <dd>${value}</dd>
      </div>`,
  );
  const page = await html`<!doctype html>
    <html lang="en">
      <head>
        <meta charset="utf-8" />
        <meta name="viewport" content="width=device-width, initial-scale=1" />
        <meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'" />
        <title>rollcall report, ${formatTime(report.untilMs).slice(0, 10)}</title>
        ${raw(`<style>${style}</style>`)}
      </head>
      <body>
        <main>
          <h1>rollcall report</h1>
          <p class="period">${period}</p>
          <dl>${cards}</dl>
          ${downOverTime(report)}
          <nav>${sections.map(({ id, title }) => html`<a href="#${id}">${title}</a>`)}</nav>
          ${sections.map((part) => section(part, report))}
        </main>
      </body>
    </html>`;
  return page.toString();
}
