/** Takes an item out of a short list and keeps the order. For a node's pods that is much quicker than a Set. */
export function removeItem<T>(list: T[], item: T): void {
  if (list.at(-1) === item) return void list.pop();
  const at = list.indexOf(item);
  if (at >= 0) list.splice(at, 1);
}
