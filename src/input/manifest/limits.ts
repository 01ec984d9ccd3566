/** Input past these is refused. docs/input.md states them. */
export const MAX_FILE_BYTES = 64 * 2 ** 20;
export const MAX_DEPTH = 200;
export const MAX_ALIAS_VALUES = 500_000;

export const SIZE_LIMIT = `the limit of ${MAX_FILE_BYTES / 2 ** 20} MiB`;
export const TOO_DEEP = `nested deeper than the limit of ${MAX_DEPTH} levels`;
