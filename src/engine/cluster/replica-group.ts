import type { ShapeSource } from "./pod-shape.js";
import type { Pod } from "./pod.js";

/** What is one pod's own. Unless it says otherwise, the pod is running and ready. */
export type Replica = Pick<Pod, "name"> & Partial<Omit<Pod, "id" | "shape" | "simulated">>;

/** Pods that differ only in their names, places and states, as a snapshot holds them. */
export interface ReplicaGroup extends ShapeSource {
  replicas: Replica[];
}
