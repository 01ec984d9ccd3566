export const NO_ITEMS: ReadonlySet<never> = new Set();

/** A map from a key to a set, which forgets a key when its set empties. */
export class SetIndex<Key, Value> {
  private readonly sets = new Map<Key, Set<Value>>();

  get(key: Key): ReadonlySet<Value> {
    return this.sets.get(key) ?? NO_ITEMS;
  }

  keys(): Iterable<Key> {
    return this.sets.keys();
  }

  get size(): number {
    return this.sets.size;
  }

  /** Adds or removes. True if the key itself came or went. */
  update(key: Key, value: Value, delta: 1 | -1): boolean {
    const set = this.sets.get(key);
    if (delta > 0) {
      if (set) set.add(value);
      else this.sets.set(key, new Set<Value>().add(value));
      return !set;
    }
    set?.delete(value);
    return set?.size === 0 && this.sets.delete(key);
  }
}
