import type { Location, SourceFile } from "./manifest.js";

const lineStarts = new WeakMap<SourceFile, number[]>();

function startsOf(file: SourceFile): number[] {
  let starts = lineStarts.get(file);
  if (!starts) {
    starts = [0];
    for (const match of file.text.matchAll(/\r\n?|\n/g)) starts.push(match.index + match[0].length);
    lineStarts.set(file, starts);
  }
  return starts;
}

/** The place of a range of the file's text, cut off at the end of its first line. */
export function locationAt(file: SourceFile, start: number, end: number = start): Location {
  const starts = startsOf(file);
  let low = 0;
  for (let high = starts.length - 1; low < high;) {
    const middle = (low + high + 1) >> 1;
    if (starts[middle]! <= start) low = middle;
    else high = middle - 1;
  }
  const lineStart = starts[low]!;
  let lineEnd = starts[low + 1] ?? file.text.length;
  while (lineEnd > lineStart && "\r\n".includes(file.text[lineEnd - 1]!)) lineEnd--;
  return {
    file: file.name,
    line: low + 1,
    column: start - lineStart + 1,
    length: Math.max(1, Math.min(end, lineEnd) - start),
    lineText: file.text.slice(lineStart, lineEnd),
  };
}
