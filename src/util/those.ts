/** Shared, since each empty list takes memory of its own. */
export const NONE: readonly never[] = [];

/** As `filter`, for a result that is held long: `filter` leaves spare room, which dwarfs a list of one. */
export function those<T>(all: readonly T[], test: (item: T) => unknown): readonly T[] {
  const passed = all.filter(test);
  return passed.length === 0 ? NONE : passed.length === all.length ? all : passed.slice();
}
