/** Markdown, as Prettier lays it out. The first row's keys are the headings. */
export function table(rows) {
  const headings = Object.keys(rows[0]);
  const cells = rows.map((row) => headings.map((heading) => String(row[heading])));
  const widths = headings.map((heading, at) =>
    Math.max(3, heading.length, ...cells.map((row) => row[at].length)),
  );
  return [headings, widths.map((width) => '-'.repeat(width)), ...cells]
    .map((row) => `| ${row.map((cell, at) => cell.padEnd(widths[at])).join(' | ')} |`)
    .join('\n');
}
