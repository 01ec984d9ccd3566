import type { Labels } from "../engine/kube/meta.js";
import { selects, type Requirement } from "../engine/kube/selector.js";

/** Which of the cluster's objects the user asks about: `-n`, `-A` and `-l`. */
export interface Scope {
  namespace: string;
  all: boolean;
  selector: readonly Requirement[];
}

export function isInScope(scope: Scope, namespace: string | undefined, labels: Labels | undefined): boolean {
  return (scope.all || namespace === undefined || namespace === scope.namespace) && selects(scope.selector, labels);
}
