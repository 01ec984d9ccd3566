import { setTimeout as sleep } from "node:timers/promises";
import { ApiError, type ApiClient, type KubeObject } from "../support/client.js";

/** The API server's reason for refusing an object. Any other error is thrown on. */
export function refusal(error: unknown): string {
  if (error instanceof ApiError && [400, 403, 422].includes(error.status)) return error.message;
  throw error;
}

// Limits and quotas come last, so that they bind the probes and not the pods that already run.
const WAVES = [
  ["Namespace", "PriorityClass", "RuntimeClass", "StorageClass"],
  [],
  ["Pod"],
  ["LimitRange", "ResourceQuota"],
];
const waveOf = (kind: string): number => WAVES.findIndex((kinds) => kinds.includes(kind));
const OTHER_KINDS = 1;

async function store(api: ApiClient, { status, ...object }: KubeObject): Promise<void> {
  const { deletionTimestamp, ...metadata } = object.metadata;
  if (object.kind === "Node") return void (await api.create({ ...object, status }));
  const create = () => api.create({ ...object, metadata });
  // Admission learns of a new class a moment after it is stored.
  await create().catch(async (error) => (refusal(error), await sleep(100), create()));
  if (status) await api.patch(object, { status }, "status");
  if (deletionTimestamp) await api.delete(object, 3600);
}

/** Creates the objects, and returns the reasons for those that the API server refused. */
export async function loadCluster(api: ApiClient, objects: KubeObject[]): Promise<string[]> {
  const refusals: string[] = [];
  for (let wave = 0; wave < WAVES.length; wave++) {
    const due = objects.filter(({ kind }) => (waveOf(kind) < 0 ? OTHER_KINDS : waveOf(kind)) === wave);
    await Promise.all(due.map((object) => store(api, object).catch((error) => refusals.push(refusal(error)))));
  }
  return refusals;
}

export function withoutBookkeeping(object: KubeObject): KubeObject {
  const { managedFields, resourceVersion, ...metadata } = object.metadata;
  return { ...object, metadata };
}

/** Everything that the server holds of these objects' kinds, as `kubectl get` would dump it. */
export async function dumpCluster(api: ApiClient, objects: KubeObject[]): Promise<KubeObject[]> {
  const kinds = new Map(objects.map(({ kind, apiVersion }) => [kind, apiVersion]));
  const lists = await Promise.all([...kinds].map(([kind, apiVersion]) => api.list(apiVersion, kind)));
  return lists.flat().map(withoutBookkeeping);
}
