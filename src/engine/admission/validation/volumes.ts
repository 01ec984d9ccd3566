// The sources of a pod's volumes and of PersistentVolumes, and the spec of a claim.
import { isDnsSubdomain } from "../../../kube/names.js";
import {
  all,
  atMost,
  atMostOneOf,
  between,
  each,
  exactlyOneOf,
  fail,
  format,
  gated,
  list,
  map,
  object,
  oneOf,
  refuse,
  required,
  struct,
  unique,
  unlessZero,
  when,
  type Check,
  type Value,
} from "./checks.js";
import { isDroppedVolume } from "../defaults.js";
import { fieldRef, RESOURCE_FIELD_REF } from "./container-fields.js";
import {
  amount,
  annotations,
  dnsLabel,
  labels,
  labelSelector,
  namedReference,
  noBacksteps,
  objectName,
  positiveAmount,
  quantity,
  relativePath,
} from "./formats.js";

export const ACCESS_MODES = required(
  list(oneOf("ReadWriteOnce ReadOnlyMany ReadWriteMany ReadWriteOncePod")),
  refuse("", "ReadWriteOncePod cannot be combined with another access mode", (modes: string[]) => {
    return modes.includes("ReadWriteOncePod") && new Set(modes).size > 1;
  }),
);

export const VOLUME_MODE = oneOf("Filesystem Block");

const dataSource = (more: Record<string, Check>): Check =>
  object(
    { ...each("name kind", required()), apiGroup: unlessZero(objectName), ...more },
    refuse("kind", "without an apiGroup the kind must be PersistentVolumeClaim", (it) => {
      return it.kind && !it.apiGroup && it.kind !== "PersistentVolumeClaim";
    }),
  );

export const CLAIM_SPEC = struct(
  {
    accessModes: ACCESS_MODES,
    selector: labelSelector,
    resources: struct({
      requests: all(
        struct({ storage: required(positiveAmount) }),
        map(() => {}, quantity),
      ),
      limits: map(() => {}, quantity),
    }),
    storageClassName: unlessZero(objectName),
    volumeAttributesClassName: gated("VolumeAttributesClass", unlessZero(objectName)),
    volumeMode: VOLUME_MODE,
    dataSource: dataSource({}),
    dataSourceRef: dataSource({ namespace: unlessZero(dnsLabel) }),
  },
  refuse(
    "dataSource",
    "dataSource and dataSourceRef must name the same object",
    ({ dataSource: a, dataSourceRef: b }) => {
      return a && b && ["apiGroup", "kind", "name"].some((field) => a[field] !== b[field]);
    },
  ),
);

/** Of a claim itself, unlike a template for one, the server drops the data sources that it cannot use. */
export const CLAIM: Check = (spec = {}, site) => {
  const { dataSource: source, dataSourceRef: written } = spec;
  const dataSourceRef = written?.namespace ? undefined : written;
  const isKnown =
    source?.kind ===
    (source?.apiGroup === "snapshot.storage.k8s.io" ? "VolumeSnapshot" : !source?.apiGroup && "PersistentVolumeClaim");
  CLAIM_SPEC({ ...spec, dataSourceRef, dataSource: dataSourceRef || isKnown ? source : undefined }, site);
};

const needs = (fields: string, more: Record<string, Check> = {}, ...whole: Check[]): Check =>
  object({ ...each(fields, required()), ...more }, ...whole);

const byte = between(0, 255);

export const driverName = required(
  format("a valid driver name", (text) => text.length <= 63 && isDnsSubdomain(text.toLowerCase())),
);

const iscsiName = format("an iSCSI name", (text) =>
  /^(iqn\.\d{4}-\d{2}\.[-.a-zA-Z0-9]+:[^,;*&$|\s]+|eui.[a-zA-Z0-9]{16}|naa.[a-zA-Z0-9]{32})$/.test(text),
);

const hostPorts = format("a list of host:port", (text) =>
  text.split(",").every((it) => /^(\[[^[\]]*\]|[^:[\]]*):[^:[\]]*$/.test(it)),
);

/** What pods and PersistentVolumes have alike. */
export const STORAGE_SOURCES: Record<string, Check> = {
  hostPath: object({
    path: required(noBacksteps),
    type: unlessZero(oneOf("DirectoryOrCreate Directory FileOrCreate File Socket CharDevice BlockDevice")),
  }),
  nfs: needs("server", { path: required(format("an absolute path", (text) => text.startsWith("/"))) }),
  awsElasticBlockStore: needs("volumeID", { partition: byte }),
  gcePersistentDisk: needs("pdName", { partition: byte }),
  azureDisk: needs(
    "diskName diskURI",
    { cachingMode: oneOf("None ReadOnly ReadWrite"), kind: oneOf("Shared Dedicated Managed") },
    refuse("diskURI", "diskURI starts with /subscriptions/ for kind Managed, and otherwise with https://", (it) => {
      return it.diskURI && !it.diskURI.startsWith(it.kind === "Managed" ? "/subscriptions/" : "https://");
    }),
  ),
  azureFile: needs("secretName shareName", { secretNamespace: format("a namespace", Boolean) }),
  cephfs: needs("monitors"),
  cinder: needs("volumeID", { secretRef: namedReference }),
  fc: object(
    {},
    when(({ targetWWNs }) => targetWWNs?.length, object({ lun: byte })),
    refuse("", "fc needs either targetWWNs and lun, or wwids", ({ targetWWNs, wwids, lun }) =>
      targetWWNs?.length ? wwids?.length || lun === undefined : !wwids?.length,
    ),
  ),
  flexVolume: needs("driver", {
    options: map(
      format(
        "an option outside kubernetes.io and k8s.io",
        (key) => !/^([^/]*\.)?(kubernetes|k8s)\.io(\/|$)/i.test(key),
      ),
    ),
  }),
  flocker: object(
    { datasetName: format('a name without "/"', (text) => !text.includes("/")) },
    refuse("", "flocker needs either datasetName or datasetUUID", (it) => !it.datasetName === !it.datasetUUID),
  ),
  glusterfs: needs("endpoints path", { endpointsNamespace: dnsLabel }),
  iscsi: needs(
    "targetPortal",
    { iqn: required(iscsiName), initiatorName: iscsiName, lun: byte },
    refuse(
      "secretRef",
      "CHAP needs a secretRef",
      (it) => (it.chapAuthDiscovery || it.chapAuthSession) && !it.secretRef,
    ),
  ),
  photonPersistentDisk: needs("pdID"),
  portworxVolume: needs("volumeID"),
  quobyte: needs("volume", { registry: required(hostPorts), tenant: atMost(64) }),
  rbd: needs("monitors image"),
  scaleIO: needs("gateway system volumeName"),
  storageos: object({
    volumeName: required(dnsLabel),
    volumeNamespace: unlessZero(dnsLabel),
    secretRef: namedReference,
  }),
  vsphereVolume: needs("volumePath"),
};

const mode = between(0, 0o777);
const filePath = required(
  relativePath,
  format('a path that does not start with ".."', (text) => !/^\.\.[^/]/.test(text)),
);
const items = list(object({ key: required(), path: filePath, mode }));

const downwardItems = list(
  object(
    {
      path: filePath,
      mode,
      fieldRef: fieldRef("metadata.name metadata.namespace metadata.labels metadata.annotations metadata.uid"),
      resourceFieldRef: all(RESOURCE_FIELD_REF, needs("containerName")),
    },
    exactlyOneOf("fieldRef resourceFieldRef"),
  ),
);

const PROJECTION = object(
  {
    ...each("secret configMap", needs("name", { items })),
    downwardAPI: object({ items: downwardItems }),
    serviceAccountToken: object({ path: filePath, expirationSeconds: between(600, 2 ** 32) }),
  },
  atMostOneOf("secret configMap downwardAPI serviceAccountToken"),
);

function projectsOnePathTwice(sources: Value[]): boolean {
  const files = sources.flatMap((it) => (it.secret ?? it.configMap ?? it.downwardAPI)?.items ?? []);
  return new Set(files.map(({ path }) => path)).size < files.length;
}

const onlyLabelsAndAnnotations: Check = (metadata, site) => {
  for (const [field, value] of Object.entries(metadata))
    if (value && !["labels", "annotations"].includes(field)) fail(site, `a claim's template takes no ${field}`, field);
};

const POD_SOURCES: Record<string, Check> = {
  ...STORAGE_SOURCES,
  emptyDir: object({ sizeLimit: amount }),
  secret: needs("secretName", { defaultMode: mode, items }),
  configMap: needs("name", { defaultMode: mode, items }),
  downwardAPI: object({ defaultMode: mode, items: downwardItems }),
  projected: object({
    defaultMode: mode,
    sources: list(PROJECTION, refuse("", "two sources are projected to the same path", projectsOnePathTwice)),
  }),
  persistentVolumeClaim: needs("claimName"),
  ephemeral: object({
    volumeClaimTemplate: required(
      object({ metadata: object({ labels, annotations }, onlyLabelsAndAnnotations), spec: CLAIM_SPEC }),
    ),
  }),
  csi: object({ driver: driverName, nodePublishSecretRef: object({ name: required(objectName) }) }),
  gitRepo: needs("repository", { directory: relativePath }),
  image: object({ pullPolicy: unlessZero(oneOf("Always IfNotPresent Never")) }),
};

const VOLUME = object(
  { name: required(dnsLabel), ...POD_SOURCES },
  atMostOneOf(Object.keys(POD_SOURCES).join(" ")),
  refuse("name", "with an initiatorName, the name and targetPortal have at most 63 characters", ({ name, iscsi }) => {
    return iscsi?.initiatorName !== undefined && `${name}${iscsi.targetPortal}`.length > 63;
  }),
);

export const VOLUMES = list(
  when((volume, { release }) => !isDroppedVolume(volume, release), VOLUME),
  unique("name"),
);
