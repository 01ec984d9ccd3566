/** Insertions, deletions, substitutions and swaps of neighbours. */
export function editDistance(a: string, b: string): number {
  let before: number[] = [];
  let previous = Array.from({ length: b.length + 1 }, (_, index) => index);
  for (let i = 1; i <= a.length; i++) {
    const row = [i];
    for (let j = 1; j <= b.length; j++) {
      row[j] = Math.min(previous[j]! + 1, row[j - 1]! + 1, previous[j - 1]! + (a[i - 1] === b[j - 1] ? 0 : 1));
      if (i > 1 && j > 1 && a[i - 1] === b[j - 2] && a[i - 2] === b[j - 1]) {
        row[j] = Math.min(row[j]!, before[j - 2]! + 1);
      }
    }
    [before, previous] = [previous, row];
  }
  return previous[b.length]!;
}

const normalise = (word: string): string => word.toLowerCase().replace(/[-_\s]/g, "");

/** The one candidate that the word is most likely a slip for. Letter case and separators cost nothing. */
export function closestWord(word: string, candidates: Iterable<string>): string | undefined {
  const wanted = normalise(word);
  let limit = wanted.length < 3 ? 0 : wanted.length < 7 ? 1 : wanted.length < 20 ? 2 : 4;
  let best: string[] = [];
  for (const candidate of candidates) {
    if (Math.abs(candidate.length - wanted.length) > limit + 2) continue;
    const distance = editDistance(wanted, normalise(candidate));
    if (distance < limit) [limit, best] = [distance, []];
    if (distance === limit) best.push(candidate);
  }
  return best.length === 1 ? best[0] : undefined;
}
