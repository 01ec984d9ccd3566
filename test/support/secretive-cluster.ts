import { containers, deployment, node, object, pod, running } from "./objects.js";

export const SECRET = "hunter2-planted";

/** A Deployment with the secret in each place where people put one. */
export function secretive(secret = SECRET, replicas = 2) {
  const more = {
    env: [{ name: "PASSWORD", value: secret }],
    command: ["run", `--token=${secret}`],
    args: [secret],
    workingDir: `/${secret}`,
    livenessProbe: { exec: { command: ["check", secret] } },
    readinessProbe: { httpGet: { port: 80, path: `/?key=${secret}`, httpHeaders: [{ name: "Auth", value: secret }] } },
    lifecycle: { preStop: { exec: { command: [secret] } } },
  };
  const volumes = [
    { name: "vault", csi: { driver: "vault.acme.example", volumeAttributes: { token: secret } } },
    { name: "flex", flexVolume: { driver: "acme/flex", options: { password: secret } } },
  ];
  const manifest = deployment("billing", replicas, { containers: containers({ cpu: "3" }, more), volumes });
  manifest.metadata.annotations = { note: secret };
  manifest.spec.template.metadata.annotations = { "acme.example/dsn": secret };
  return manifest;
}

/** The same for the other kinds. Its names hold the words acme, billing and frankfurt. */
export function secretiveCluster() {
  const crashed = pod(
    "billing-once",
    { ...secretive().spec.template.spec, nodeName: "frankfurt-3" },
    { annotations: { a: SECRET } },
  );
  const state = { terminated: { reason: "StartError", exitCode: 1, message: `exec: ${SECRET}` } };
  const pulling = {
    waiting: { reason: "ErrImagePull", message: `Get "https://u:${SECRET}@r.example/v2?sig=${SECRET}": 403` },
  };
  crashed.status = { phase: "Failed", containerStatuses: [{ name: "app", state: pulling, lastState: state }] };
  const event = (reason, message) =>
    object("v1", "Event", `billing.${reason.toLowerCase()}`, {
      type: "Warning",
      reason,
      message,
      involvedObject: { kind: "Pod", name: "billing-once" },
    });
  const filters = [
    { type: "RequestHeaderModifier", requestHeaderModifier: { set: [{ name: "Auth", value: SECRET }] } },
  ];
  const nodes = [1, 2, 3].map((at) => node(`frankfurt-${at}`, { "acme.example/team": "billing" }));
  nodes[0].metadata.annotations = { bootstrap: SECRET };
  nodes[0].spec.providerID = "acme://frankfurt";
  nodes[0].status.addresses = [{ type: "ExternalIP", address: "203.0.113.77" }];
  return [
    ...nodes,
    ...running(secretive(), ["frankfurt-1", "frankfurt-2"]),
    crashed,
    event("Unhealthy", `Readiness probe failed: ${SECRET}`),
    event("FailedPostStartHook", `Exec lifecycle hook ([${SECRET}]) failed`),
    event("FailedMount", `mount failed: -o password=${SECRET}\nOutput: ${SECRET}`),
    object("v1", "Secret", "billing", { stringData: { key: SECRET } }),
    object("v1", "ConfigMap", "billing", { data: { key: SECRET } }),
    object("v1", "Service", "billing", { spec: { selector: { app: "billing" }, ports: [{ name: "acme", port: 80 }] } }),
    object("storage.k8s.io/v1", "StorageClass", "acme", {
      provisioner: "acme.example/disk",
      parameters: { key: SECRET },
    }),
    object("v1", "PersistentVolume", "acme", {
      spec: {
        mountOptions: [SECRET],
        csi: { driver: "acme", volumeHandle: "billing", volumeAttributes: { key: SECRET } },
      },
    }),
    object("resource.k8s.io/v1", "DeviceClass", "acme", {
      spec: { config: [{ opaque: { driver: "d", parameters: { key: SECRET } } }] },
    }),
    object("gateway.networking.k8s.io/v1", "HTTPRoute", "billing", {
      spec: { hostnames: ["billing.acme.example"], rules: [{ filters }] },
    }),
    object("acme.example/v1", "Database", "billing", { spec: { password: SECRET }, status: { dsn: SECRET } }),
  ];
}
