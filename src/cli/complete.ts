import type { Argument, Command, Option } from "commander";

/** What may come next on a command line. */
export interface Completion {
  words: string[];
  /** A path may too. The shell completes those itself. */
  files: boolean;
}

const NOTHING: Completion = { words: [], files: false };

function valuesOf(part: Option | Argument): Completion {
  const placeholder = "flags" in part ? part.flags.replace(/^[^<[]*/, "") : part.name();
  const words = part.argChoices ?? [];
  return { words, files: words.length === 0 && /path|file|dir|folder|chart/i.test(placeholder) };
}

/**
 * Reads the program's own definitions, so that it cannot fall behind them.
 * @param line The words after the program's name. The last is the one being typed, and may be empty.
 * @param firstOperands Values for the command's first operand that the definitions do not list.
 */
export function complete(program: Command, line: readonly string[], firstOperands: readonly string[] = []): Completion {
  const help = program.createHelp();
  const typed = line.at(-1) ?? "";
  let command = program;
  let awaited: Option | undefined;
  let operands = 0;
  const optionNamed = (word: string | undefined): Option | undefined =>
    command.options.find((it) => it.required && word !== undefined && [it.short, it.long].includes(word));

  for (const word of line.slice(0, -1)) {
    const inner = operands === 0 && command.commands.find((it) => it.name() === word);
    if (awaited) awaited = undefined;
    else if (word.startsWith("-")) awaited = optionNamed(word);
    else if (inner) command = inner;
    else operands++;
  }

  const offer = ({ words, files }: Completion, lead = ""): Completion => ({
    words: words.map((word) => lead + word).filter((word) => word.startsWith(typed)),
    files,
  });
  if (awaited)
    return typed.includes("=") && awaited.flags.includes("=file")
      ? { words: [], files: true }
      : offer(valuesOf(awaited));
  const joined = optionNamed(/^(--[^=]+)=/.exec(typed)?.[1]);
  if (joined) return offer(valuesOf(joined), `${joined.long}=`);
  if (typed.startsWith("-"))
    return offer({ words: help.visibleOptions(command).flatMap(({ long }) => long ?? []), files: false });
  if (operands === 0 && command.commands.length > 0)
    return offer({ words: help.visibleCommands(command).map((it) => it.name()), files: false });
  const last = command.registeredArguments.at(-1);
  const argument = command.registeredArguments[operands] ?? (last?.variadic ? last : undefined);
  const listed = argument ? valuesOf(argument) : NOTHING;
  return offer({ ...listed, words: [...listed.words, ...(argument && operands === 0 ? firstOperands : [])] });
}
