import { it } from "vitest";
import { container, expectFindings, requests, web } from "../../../test/support/scenes.js";

it("is one error for a request and a limit in millibytes", async () => {
  await expectFindings(
    {
      cluster: false,
      manifests: [web(container({ resources: { requests: { memory: "400m" }, limits: { memory: "800m" } } }))],
    },
    /^error suspicious-quantity .*800m; did you mean 800Mi/,
  );
});

it("warns about a request without a unit", async () => {
  await expectFindings(
    { manifests: [web(requests({ memory: 512 }))] },
    /^warning suspicious-quantity .*512 bytes.*fix: write 512Mi/,
  );
});

it("accepts what the API server makes of 1.1Gi, and plain bytes", async () => {
  await expectFindings({
    manifests: [
      web(requests({ memory: "1181116006400m", "ephemeral-storage": 0 })),
      web(requests({ memory: 134217728 }), { name: "bytes" }),
    ],
  });
});
