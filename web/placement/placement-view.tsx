import type { VNode } from "preact";
import { Await, Empty, Heading } from "../parts/common.js";
import { WorkloadList, type ViewProps } from "../parts/workload-list.js";
import { Matrix } from "./matrix.js";
import { Scores } from "./scores.js";
import { useExplanation, Verdict } from "./verdict.js";

export function PlacementView(props: ViewProps): VNode {
  const { workload } = props.params;
  const explained = useExplanation(workload);
  return (
    <div class="split">
      <WorkloadList {...props} />
      <main tabIndex={-1}>
        <Heading title="Placement" lead="Where a workload's next pod can go, why not elsewhere, and which node wins." />
        {workload ? (
          <Await loaded={explained}>
            {(explanation) => (
              <>
                <Verdict explanation={explanation} report={props.report} map={props.map} />
                <Scores explanation={explanation} />
                <Matrix explanation={explanation} />
              </>
            )}
          </Await>
        ) : (
          <Empty>Pick a workload from the list.</Empty>
        )}
      </main>
    </div>
  );
}
