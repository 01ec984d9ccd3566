import { formatPath, type Path } from "../../../kube/meta.js";
import { UsageError } from "../../../util/usage-error.js";

/** A configuration that kube-scheduler would refuse to start with. The caller adds the file and line of `path`. */
export class ConfigError extends UsageError {
  constructor(
    readonly path: Path,
    problem: string,
  ) {
    super(`${path.length > 0 ? formatPath(path) : "the scheduler configuration"} ${problem}`);
  }
}

/** A value of the configuration that knows its place, so that each complaint can name it. Null counts as absent. */
export class Field {
  readonly value: unknown;

  constructor(
    value: unknown,
    readonly path: Path = [],
  ) {
    this.value = value ?? undefined;
  }

  get present(): boolean {
    return this.value !== undefined;
  }

  fail(problem: string): never {
    throw new ConfigError(this.path, problem);
  }

  get(key: string): Field {
    return new Field(this.entries()[key], [...this.path, key]);
  }

  /** The scheduler decodes strictly, so a misspelt key stops it. */
  only(...keys: readonly string[]): this {
    const stray = Object.keys(this.entries()).find((key) => !keys.includes(key));
    if (stray !== undefined) this.get(stray).fail(`is not a known field; expected one of ${keys.join(", ")}`);
    return this;
  }

  items(): Field[] {
    if (!this.present) return [];
    if (!Array.isArray(this.value)) this.fail("must be a list");
    return this.value.map((item, index) => new Field(item, [...this.path, index]));
  }

  text(fallback?: string): string {
    const value = this.value === "" ? fallback : (this.value ?? fallback);
    return typeof value === "string" ? value : this.fail(value === undefined ? "is required" : "must be a string");
  }

  oneOf<T extends string>(choices: readonly T[], fallback?: T): T {
    const value = this.text(fallback);
    return choices.find((choice) => choice === value) ?? this.fail(`is "${value}"; expected ${choices.join(" or ")}`);
  }

  integer(min: number, max: number, fallback?: number): number {
    const value = this.value ?? fallback ?? this.fail("is required");
    if (typeof value === "number" && Number.isInteger(value) && value >= min && value <= max) return value;
    return this.fail(`must be a whole number ${max === Infinity ? `of ${min} or more` : `from ${min} to ${max}`}`);
  }

  flag(): boolean {
    const value = this.value ?? false;
    return typeof value === "boolean" ? value : this.fail("must be true or false");
  }

  private entries(): Record<string, unknown> {
    if (!this.present) return {};
    if (typeof this.value !== "object" || Array.isArray(this.value)) this.fail("must be a mapping");
    return this.value as Record<string, unknown>;
  }
}

export function refuseRepeats(fields: readonly Field[], keyOf: (field: Field) => string): void {
  const seen = new Set<string>();
  for (const field of fields) {
    const key = keyOf(field);
    if (seen.has(key)) field.fail(`repeats ${key}`);
    seen.add(key);
  }
}
