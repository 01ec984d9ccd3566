const NOTHING = {};

/**
 * `{ ...base, ...more }`, for objects that are made by the thousand. On Node 20, a literal that starts with a spread
 * and adds a field gives every result a hidden class of its own, which slows all code that ever reads it.
 */
export function extended<Base extends object, More extends object>(
  base: Base | undefined,
  more: More,
): Omit<Base, keyof More> & More {
  return { ...NOTHING, ...base!, ...more };
}
