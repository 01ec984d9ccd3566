import { expect, test } from "vitest";
import { given, node, pod } from "../../../test/support/objects.js";
import { check, explain } from "../../api/index.js";

test("pod-level resources are dropped by 1.31, which kubectl does not let happen", async () => {
  const huge = pod("p", { resources: { requests: { cpu: "999" } } });
  const on = (kubeVersion) => given([node("a")], [huge], { kubeVersion });
  const [old] = (await explain(on("1.31.4"))).workloads;
  expect(old).toMatchObject({ verdict: "fits", notes: [expect.stringContaining("kubectl refuses the field")] });
  expect((await check(on("1.31.4"))).findings).toMatchObject([{ rule: "invalid-manifest", severity: "error" }]);
  expect((await explain(on("1.34.3"))).workloads[0].verdict).toBe("unschedulable");
});
