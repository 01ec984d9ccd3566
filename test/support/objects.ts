// Small Kubernetes objects for tests. The last parameter is merged in at the level that is most often wanted.

export function node(name, labels = {}, { taints = undefined, unschedulable = undefined, ...allocatable } = {}) {
  return {
    apiVersion: "v1",
    kind: "Node",
    metadata: { name, labels: { "kubernetes.io/hostname": name, ...labels } },
    spec: { taints, unschedulable },
    status: { allocatable: { cpu: "4", memory: "16Gi", pods: "110", ...allocatable } },
  };
}

export function containers(requests = { cpu: "100m" }, more = {}) {
  return [{ name: "app", image: "example.com/app:1", resources: { requests }, ...more }];
}

export function object(apiVersion, kind, name, fields = {}, namespace = "default") {
  return { apiVersion, kind, metadata: { name, namespace }, ...fields };
}

/** Running and ready if the spec names a node. */
export function pod(name, spec = {}, metadata = {}) {
  const status = spec.nodeName ? { phase: "Running", conditions: [{ type: "Ready", status: "True" }] } : undefined;
  return {
    apiVersion: "v1",
    kind: "Pod",
    metadata: { name, namespace: "default", labels: { app: name }, ...metadata },
    spec: { containers: containers(), ...spec },
    status,
  };
}

export function workload(kind, name, podSpec = {}, spec = {}) {
  const labels = { app: name };
  const template = { metadata: { labels }, spec: { containers: containers(), ...podSpec } };
  return object("apps/v1", kind, name, { spec: { selector: { matchLabels: labels }, template, ...spec } });
}

export function deployment(name, replicas = 1, podSpec = {}, spec = {}) {
  return workload("Deployment", name, podSpec, { replicas, ...spec });
}

/** With the record that `kubectl apply` leaves. */
export function applied(manifest) {
  const record = { "kubectl.kubernetes.io/last-applied-configuration": JSON.stringify(manifest) };
  return {
    ...manifest,
    metadata: { ...manifest.metadata, annotations: { ...manifest.metadata.annotations, ...record } },
  };
}

/** A Deployment as a dump shows it: applied by kubectl, with its ReplicaSet and one running pod on each of `nodeNames`. */
export function running(manifest, nodeNames) {
  const { name, namespace } = manifest.metadata;
  const { template } = manifest.spec;
  const labels = { ...template.metadata.labels, "pod-template-hash": "abc" };
  const ownedBy = (kind, owner) => [{ apiVersion: "apps/v1", kind, name: owner, controller: true }];
  const replicaSet = {
    apiVersion: "apps/v1",
    kind: "ReplicaSet",
    metadata: { name: `${name}-abc`, namespace, ownerReferences: ownedBy("Deployment", name) },
    spec: {
      replicas: nodeNames.length,
      selector: { matchLabels: labels },
      template: { ...template, metadata: { ...template.metadata, labels } },
    },
  };
  const pods = nodeNames.map((nodeName, index) =>
    pod(
      `${name}-abc-${index}`,
      { ...template.spec, nodeName },
      { namespace, labels, ownerReferences: ownedBy("ReplicaSet", `${name}-abc`) },
    ),
  );
  return [applied(manifest), replicaSet, ...pods];
}

/** Options for the library's functions. */
export function given(cluster, manifests = undefined, more = {}) {
  return { snapshots: [{ objects: cluster }], manifests: manifests && [{ objects: manifests }], ...more };
}
