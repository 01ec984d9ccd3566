import fc from "fast-check";
import { expect, test } from "vitest";
import { smallestConflict } from "./matrix.js";

test("the cited constraints alone rule out every node, and none of them can be dropped", () => {
  const constraints = ["a", "b", "c", "d", "e", "f"];
  fc.assert(
    fc.property(
      fc.array(fc.subarray(constraints, { minLength: 1, maxLength: 3 }), { minLength: 1, maxLength: 12 }),
      (failures) => {
        const conflict = smallestConflict(
          failures.map((failed) => ({ blockers: failed.map((constraint) => ({ constraint })) })),
        );
        const rulesOutAll = (chosen) => failures.every((failed) => failed.some((it) => chosen.includes(it)));
        expect(rulesOutAll(conflict)).toBe(true);
        for (const dropped of conflict) expect(rulesOutAll(conflict.filter((it) => it !== dropped))).toBe(false);
      },
    ),
  );
});
