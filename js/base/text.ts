// Text for terminals.

/** Spells out the characters with which a model's text could steer a terminal or reorder a line. */
export function printable(text: string): string {
  return text.replace(
    /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`,
  );
}

/** Lines of aligned columns. `alignments` has an `l` or an `r` for each. */
export function table(rows: readonly (readonly string[])[], alignments: string): string[] {
  const cells = rows.map((row) => row.map(printable));
  const widths = [...alignments].map((_, column) =>
    cells.reduce((width, row) => Math.max(width, row[column].length), 0),
  );
  const pad = (cell: string, column: number): string =>
    alignments[column] === 'r' ? cell.padStart(widths[column]) : cell.padEnd(widths[column]);
  return cells.map((row) => row.map(pad).join('  ').trimEnd());
}
