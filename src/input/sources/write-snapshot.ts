import { pipeline, Readable } from "node:stream";
import { createGzip } from "node:zlib";
import { writeAtomically } from "./write-file.js";

/** Zipped if the name ends in `.gz`. */
export function writeSnapshotFile(path: string, text: Iterable<string>): Promise<void> {
  // A failure on either side destroys the zipper, so reading it throws.
  return writeAtomically(
    path,
    /\.gz$/i.test(path) ? pipeline(Readable.from(text), createGzip(), () => undefined) : text,
  );
}
