import type { Json, JsonClient, KubeObject } from "../support/client.js";

const encode = (text: string): string => Buffer.from(text).toString("base64");
const decode = (text: string): string => Buffer.from(text, "base64").toString();
const OPERATIONS_PER_TRANSACTION = 100;

/** Works on etcd itself, where removing an object takes no finalizer, grace period or second admission. */
export class Store {
  private baseline = new Set<string>();

  constructor(private readonly etcd: JsonClient) {}

  /** What exists now survives every `wipe`. */
  async markBaseline(): Promise<void> {
    this.baseline = new Set(await this.keys(""));
  }

  async wipe(resource = ""): Promise<void> {
    await this.remove((await this.keys(resource)).filter((key) => !this.baseline.has(key)));
  }

  /** Takes pods out of the cluster. Each returned function puts one back, byte for byte. */
  async shelve(pods: KubeObject[]): Promise<Map<KubeObject, () => Promise<unknown>>> {
    const removed = await this.remove(
      pods.map(({ metadata }) => `/registry/pods/${metadata.namespace}/${metadata.name}`),
    );
    return new Map(
      pods.map((pod, index) => {
        const { key, value } = removed[index].response_delete_range.prev_kvs[0];
        return [pod, () => this.etcd.request("POST", "/v3/kv/put", { key, value })];
      }),
    );
  }

  private async keys(resource: string): Promise<string[]> {
    const prefix = `/registry/${resource}`;
    const range = { key: encode(prefix), range_end: encode(`${prefix}~`), keys_only: true };
    const { kvs = [] } = await this.etcd.request("POST", "/v3/kv/range", range);
    return kvs.map((entry: Json) => decode(entry.key));
  }

  private async remove(keys: string[]): Promise<Json[]> {
    const responses = [];
    for (let start = 0; start < keys.length; start += OPERATIONS_PER_TRANSACTION) {
      const success = keys
        .slice(start, start + OPERATIONS_PER_TRANSACTION)
        .map((key) => ({ request_delete_range: { key: encode(key), prev_kv: true } }));
      responses.push(...(await this.etcd.request("POST", "/v3/kv/txn", { success })).responses);
    }
    return responses;
  }
}
