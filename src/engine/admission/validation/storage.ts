// PersistentVolumes, StorageClasses and CSIDrivers.
import {
  all,
  between,
  each,
  exactlyOneOf,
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
  using,
  type Value,
} from "./checks.js";
import {
  anyCaseKey,
  dnsLabel,
  namedReference,
  noBacksteps,
  objectName,
  positiveAmount,
  qualifiedName,
} from "./formats.js";
import { validateNodeTerm } from "./placement.js";
import { ACCESS_MODES, driverName, STORAGE_SOURCES, VOLUME_MODE } from "./volumes.js";

const SECRET_HAS_NAMESPACE = object({ secretRef: object({ namespace: required() }) });

const SOURCES = {
  ...STORAGE_SOURCES,
  // A volume lies in no namespace, so its secret must name one.
  cinder: all(STORAGE_SOURCES.cinder!, SECRET_HAS_NAMESPACE),
  storageos: all(STORAGE_SOURCES.storageos!, SECRET_HAS_NAMESPACE),
  iscsi: all(STORAGE_SOURCES.iscsi!, object({ secretRef: namedReference })),
  local: object({ path: required(noBacksteps) }),
  csi: object({
    driver: driverName,
    volumeHandle: required(),
    ...each(
      "controllerPublishSecretRef controllerExpandSecretRef nodePublishSecretRef nodeExpandSecretRef",
      object({ name: required(objectName), namespace: required(dnsLabel) }),
    ),
  }),
};

export const VOLUME_SOURCE_FIELDS = Object.keys(SOURCES);

export const PERSISTENT_VOLUME = struct(
  {
    ...SOURCES,
    accessModes: ACCESS_MODES,
    capacity: struct({ storage: required(positiveAmount) }, map(oneOf("storage"))),
    persistentVolumeReclaimPolicy: unlessZero(oneOf("Retain Delete Recycle")),
    storageClassName: unlessZero(objectName),
    volumeAttributesClassName: gated("VolumeAttributesClass", objectName),
    volumeMode: VOLUME_MODE,
    nodeAffinity: object({
      required: required(
        object({
          nodeSelectorTerms: required(
            list(
              using((term, path, { release }) => validateNodeTerm(term, path, release.requiredAffinityValuesValidated)),
            ),
          ),
        }),
      ),
    }),
  },
  exactlyOneOf(VOLUME_SOURCE_FIELDS.join(" ")),
  refuse("nodeAffinity", "a local volume needs nodeAffinity", (spec) => spec.local && !spec.nodeAffinity),
  gated(
    "VolumeAttributesClass",
    refuse("volumeAttributesClassName", "only a CSI volume has a volumeAttributesClassName", (spec) => {
      return spec.volumeAttributesClassName && !spec.csi;
    }),
  ),
  refuse("persistentVolumeReclaimPolicy", "the host's root cannot be recycled", (spec) => {
    return /^(\/\.?)+$/.test(spec.hostPath?.path) && spec.persistentVolumeReclaimPolicy === "Recycle";
  }),
);

export const STORAGE_CLASS = object({
  provisioner: required(anyCaseKey),
  parameters: map(required()),
  reclaimPolicy: unlessZero(oneOf("Delete Retain")),
  volumeBindingMode: oneOf("Immediate WaitForFirstConsumer"),
  allowedTopologies: list(
    object({
      matchLabelExpressions: list(object({ key: required(qualifiedName), values: required(unique()) }), unique("key")),
    }),
    refuse("", "a term needs matchLabelExpressions", (terms: Value[]) =>
      terms.some((it) => !it.matchLabelExpressions?.length),
    ),
    refuse("", "a term is listed twice", (terms: Value[]) => {
      const textOf = ({ key, values = [] }: Value): string => JSON.stringify([key, values.toSorted()]);
      return new Set(terms.map((term) => term.matchLabelExpressions?.map(textOf).sort().join())).size < terms.length;
    }),
  ),
});

export const CSI_DRIVER = object({
  fsGroupPolicy: oneOf("ReadWriteOnceWithFSType File None"),
  tokenRequests: list(
    object({ expirationSeconds: between(600, 2 ** 32) }),
    refuse("", "an audience is listed twice", (requests: Value[]) => {
      return new Set(requests.map(({ audience = "" }) => audience)).size < requests.length;
    }),
  ),
  nodeAllocatableUpdatePeriodSeconds: gated("MutableCSINodeAllocatableCount", between(10)),
  volumeLifecycleModes: list(oneOf("Persistent Ephemeral")),
});
