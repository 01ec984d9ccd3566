import { removeItem } from "../../util/remove-item.js";
import { NONE } from "../../util/those.js";
import type { Pod } from "./pod.js";

/** The pods that are bound and yet weigh on no node: they have finished, or their node does not exist. */
export class WeightlessPods {
  private readonly byNode = new Map<string, Pod[]>();

  on(nodeName: string): readonly Pod[] {
    return this.byNode.get(nodeName) ?? NONE;
  }

  set(nodeName: string, pods: Pod[]): void {
    if (pods.length > 0) this.byNode.set(nodeName, pods);
    else this.byNode.delete(nodeName);
  }

  update(pod: Pod, delta: 1 | -1): void {
    const pods = this.byNode.get(pod.nodeName!) ?? [];
    if (delta > 0) pods.push(pod);
    else removeItem(pods, pod);
    if (pods.length <= 1) this.set(pod.nodeName!, pods);
  }
}
