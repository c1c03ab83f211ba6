// Laying out text for a terminal.

const WIDTH = 100;

/** File names and contents come from the host, and must not reach a terminal as control codes. */
export function printable(text: string): string {
  return text
    .replace(/\r(?=\n|$)/g, '')
    .replace(
      /[^\P{Cc}\n\t]|\p{Bidi_Control}/gu,
      (code) => `\\u${code.charCodeAt(0).toString(16).padStart(4, '0')}`,
    );
}

export function wrap(text: string, indent: string): string {
  const line = new RegExp(String.raw`\S(?:.{0,${WIDTH - indent.length - 1}}(?=\s|$)|\S*)`, 'g');
  return (text.match(line) ?? []).map((each) => indent + each.trimEnd()).join('\n');
}

export function table(rows: readonly (readonly string[])[]): string {
  const widths = (rows[0] ?? []).map((_, column) => Math.max(...rows.map((row) => row[column]?.length ?? 0)));
  return rows
    .map(
      (row) =>
        `${row
          .map((cell, column) => cell.padEnd(widths[column] ?? 0))
          .join('  ')
          .trimEnd()}\n`,
    )
    .join('');
}
