import type { VNode } from "preact";
import { dollars, plural } from "../../src/analysis/wording.js";
import type { KeptNode, NodeSet, Sizing } from "../../src/documents/sizing.js";
import { amountSaved, sizingHeadline } from "../../src/render/sizing-text.js";
import { groupBy } from "../../src/util/group-by.js";
import { count, price, someNames } from "../format.js";
import { Headings, Notes, ObjectName, Table, usePaged } from "../parts/common.js";
import { Icon } from "../parts/icon.js";
import { linkTo } from "../route.js";
import { Unchecked } from "../views/unchecked.js";
import { APPLY_GIVEN } from "../what-if/steps.js";

function Nodes({ title, set, kept }: { title: string; set: NodeSet; kept: KeptNode[] }): VNode {
  const { nodes, monthlyCost, groups } = set;
  const keptPrices = kept.flatMap((it) => it.monthlyCost ?? []);
  const byZone = (zones: Record<string, number>): string =>
    Object.entries(zones)
      .flatMap(([zone, inZone]) => (zone ? `${inZone} in ${zone}` : []))
      .join(", ");
  return (
    <section aria-label={title}>
      <h2>
        {title}: {plural(nodes, "node")}
        {monthlyCost !== null && `, ${dollars(monthlyCost)}`}
      </h2>
      <Table label={`${title}, by machine`}>
        <Headings titles={["Machine", "Nodes", "A month"]} />
        <tbody>
          {groups.map((it) => (
            <tr key={`${it.pool} ${it.machine}`}>
              <th scope="row">
                {it.machine} <small>{it.spot ? `${it.pool}, spot` : it.pool}</small>
              </th>
              <td>
                {count(it.nodes)} <small>{byZone(it.zones)}</small>
              </td>
              <td>{price(it.monthlyCost)}</td>
            </tr>
          ))}
          {kept.length > 0 && (
            <tr>
              <th scope="row">left alone</th>
              <td>{count(kept.length)}</td>
              <td>{price(keptPrices.length > 0 ? keptPrices.reduce((a, b) => a + b) : null)}</td>
            </tr>
          )}
        </tbody>
      </Table>
    </section>
  );
}

/** The pods that no set of nodes helps. */
function Exceptions({ sizing: { unplaceable, exposed } }: { sizing: Sizing }): VNode {
  const [shown, more] = usePaged([...unplaceable.map((it) => ({ ...it, during: undefined })), ...exposed], 8);
  const occasions = {
    node: "without a node",
    zone: "without a zone",
    spot: "without spot nodes",
    rollout: "in a rollout",
  };
  return (
    <>
      {shown.map(({ workload, pods, reason, during }) => (
        <p>
          {during ? <Icon name="warn" tone="warn" /> : <Icon name="error" tone="bad" />}{" "}
          <ObjectName id={workload} href={linkTo("placement", { workload })} />{" "}
          {during ? `${plural(pods, "pod waits", "pods wait")} ${occasions[during]}` : "nothing can run it"}: {reason}
        </p>
      ))}
      {more}
    </>
  );
}

export function SizingAnswer({ sizing }: { sizing: Sizing }): VNode {
  const { current, proposed, kept, costDrivers, assumptions, interrupted, unchecked, unplaceable } = sizing;
  // A what-if starts without the manifests, which the proposal has room for.
  const steps = [...(proposed?.steps ?? []), ...(sizing.input.manifests > 0 ? [APPLY_GIVEN] : [])];
  const notes = [
    ...[...groupBy(kept, ({ reason }) => reason)].map(
      ([reason, same]) => `left alone: ${someNames(same.map(({ node }) => node))}: ${reason}`,
    ),
    ...assumptions,
  ];
  return (
    <>
      <section class={`verdict ${proposed && unplaceable.length === 0 ? "info" : "bad"}`} aria-label="Verdict">
        <p class="cause">{sizingHeadline(sizing)}</p>
        {interrupted && <p class="note">The search was stopped at the time limit, so cheaper nodes may exist.</p>}
        <Exceptions sizing={sizing} />
      </section>
      <Unchecked items={unchecked} />
      <div class="beside">
        <Nodes title="Today" set={current} kept={kept} />
        {proposed && <Nodes title="Proposed" set={proposed} kept={kept} />}
      </div>
      {proposed && proposed.steps.length > 0 && (
        <p>
          <a href={linkTo("what-if", { steps: steps.join("\n") })}>Simulate the steps that get there</a>
        </p>
      )}
      {costDrivers.length > 0 && (
        <Table label="What costs most">
          <Headings titles={["What costs most", "Saved without it"]} />
          <tbody>
            {costDrivers.map((it) => (
              <tr>
                <td>{it.description}</td>
                <td>{amountSaved(it)}</td>
              </tr>
            ))}
          </tbody>
        </Table>
      )}
      <Notes notes={notes} />
    </>
  );
}
