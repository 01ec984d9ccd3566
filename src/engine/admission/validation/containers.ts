import type { Path } from "../../../kube/meta.js";
import { isDnsLabel, isPortName, isQualifiedName } from "../../../kube/names.js";
import { containersOf, type Container, type PodSpec, type ResourceRequirements } from "../../../kube/pod-spec.js";
import { formatMilli, milliOf, parseQuantity } from "../../../kube/quantity.js";
import { containerTotals, isExtended, isHugePages, isPodLevelResource, totalsOf } from "../../../kube/resources.js";
import { invalid, invalidIf, unlessOneOf, type Problem } from "../problem.js";
import { memoized } from "../../../util/memo.js";

const STANDARD_RESOURCES = ["cpu", "memory", "ephemeral-storage"];

/** Names, resources and ports. */
export function validateContainers(spec: PodSpec): Problem[] {
  const all = containersOf(spec);
  const own = all.flatMap(({ container, path }, index) => [
    ...invalidIf(
      !isDnsLabel(container.name ?? ""),
      [...path, "name"],
      `"${container.name ?? ""}" is not a valid container name`,
    ),
    ...invalidIf(
      all.findIndex((it) => it.container.name === container.name) < index,
      [...path, "name"],
      `two containers are named ${container.name}`,
    ),
    ...invalidIf(!container.image, [...path, "image"], `container ${container.name} has no image`),
    ...unlessOneOf(
      container.imagePullPolicy || "Always",
      ["Always", "IfNotPresent", "Never"],
      [...path, "imagePullPolicy"],
    ),
    ...validateResources(container.resources, [...path, "resources"]),
    ...validatePorts(container, path, Boolean(spec.hostNetwork)),
  ]);
  return [
    ...invalidIf(spec.containers.length === 0, ["spec", "containers"], "a pod needs at least one container"),
    ...own,
    ...duplicateHostPorts(spec),
    ...validatePodLevel(spec),
  ];
}

function validateQuantity(name: string, quantity: string | number, path: Path): Problem[] {
  const milli = parseQuantity(quantity);
  if (milli === undefined)
    return [invalid(path, `"${quantity}" is not a quantity; write it like 500m, 2, 512Mi or 1G`)];
  const known = name.includes("/")
    ? !name.startsWith("requests.")
    : STANDARD_RESOURCES.includes(name) || isHugePages(name);
  const pageSize = isHugePages(name) ? milliOf(name.slice("hugepages-".length)) : undefined;
  return [
    ...invalidIf(
      !known || !isQualifiedName(name),
      path,
      `"${name}" is no resource: use ${STANDARD_RESOURCES.join(", ")}, hugepages-SIZE or a name with a prefix`,
    ),
    ...invalidIf(milli < 0n, path, `${name} is negative`),
    ...invalidIf(isExtended(name) && milli % 1000n !== 0n, path, `${name} must be a whole number`),
    ...invalidIf(
      pageSize !== undefined && (pageSize <= 0n || milli % pageSize !== 0n),
      path,
      `${quantity} is not a whole number of ${name}`,
    ),
  ];
}

/** Thousands of containers ask for the same few amounts. */
const isSound = memoized(
  (name: string) => memoized((quantity: string | number) => validateQuantity(name, quantity, []).length === 0),
  64,
);

export function validateResources(resources: ResourceRequirements | undefined, path: Path): Problem[] {
  const { requests = {}, limits = {} } = resources ?? {};
  const problems = (["limits", "requests"] as const).flatMap((side) =>
    Object.entries(resources?.[side] ?? {}).flatMap(([name, value]) =>
      isSound(name)(value) ? [] : validateQuantity(name, value, [...path, side, name]),
    ),
  );
  if (problems.length > 0) return problems;
  for (const [name, request] of Object.entries(requests)) {
    const limit = limits[name];
    const at = [...path, "requests", name];
    if (isExtended(name) || isHugePages(name)) {
      if (limit === undefined || milliOf(limit) !== milliOf(request)) {
        problems.push(
          invalid(at, `${name} cannot be overcommitted, so it needs a limit equal to its request of ${request}`),
        );
      }
    } else if (limit !== undefined && milliOf(request) > milliOf(limit)) {
      problems.push(invalid(at, `the ${name} request of ${request} is above the limit of ${limit}`));
    }
  }
  const names = Object.keys({ ...requests, ...limits });
  const onlyHugePages = names.some(isHugePages) && !names.includes("cpu") && !names.includes("memory");
  return [...problems, ...invalidIf(onlyHugePages, path, "huge pages need a cpu or memory request beside them")];
}

function validatePodLevel(spec: PodSpec): Problem[] {
  if (!spec.resources) return [];
  const path = ["spec", "resources"];
  const problems = validateResources(spec.resources, path);
  for (const side of ["requests", "limits"] as const) {
    const sums = containerTotals(spec, side);
    for (const [name, milli] of totalsOf(spec.resources[side])) {
      const at = [...path, side, name];
      const each = spec.containers.map((container) => milliOf(container.resources?.limits?.[name]));
      const needed =
        side === "requests" || isHugePages(name) ? (sums.get(name) ?? 0n) : each.reduce((a, b) => (a > b ? a : b), 0n);
      problems.push(
        ...invalidIf(!isPodLevelResource(name), at, `only cpu, memory and huge pages can be set for the whole pod`),
        ...invalidIf(
          needed > milli,
          at,
          `the pod's ${name} of ${formatMilli(name, milli)} is below its containers' ${formatMilli(name, needed)}`,
        ),
      );
    }
  }
  return problems;
}

function validatePorts(container: Container, path: Path, hostNetwork: boolean): Problem[] {
  const inRange = (port: number): boolean => port >= 1 && port <= 65_535;
  return (container.ports ?? []).flatMap(({ name, containerPort, hostPort, protocol }, index, all) => {
    const at = (field: string): Path => [...path, "ports", index, field];
    return [
      ...invalidIf(
        name && !isPortName(name),
        at("name"),
        `"${name}" is not a valid port name: up to 15 lower-case letters, digits and single "-", with at least one letter`,
      ),
      ...invalidIf(
        name && all.findIndex((port) => port.name === name) < index,
        at("name"),
        `two ports are named ${name}`,
      ),
      ...invalidIf(!inRange(containerPort), at("containerPort"), "containerPort must be from 1 to 65535"),
      ...invalidIf(hostPort && !inRange(hostPort), at("hostPort"), "hostPort must be from 1 to 65535"),
      ...unlessOneOf(protocol || "TCP", ["TCP", "UDP", "SCTP"], at("protocol")),
      ...invalidIf(
        hostNetwork && path[1] === "containers" && hostPort && hostPort !== containerPort,
        at("hostPort"),
        "with hostNetwork, hostPort must equal containerPort",
      ),
    ];
  });
}

/** Init containers run one at a time, so each is checked alone. */
function duplicateHostPorts(spec: PodSpec): Problem[] {
  const seen = new Set<string>();
  return containersOf(spec).flatMap(({ container, path }) =>
    (container.ports ?? []).flatMap(({ hostPort, hostIP = "", protocol }, index) => {
      const key = [path[1] === "containers" ? "" : path[2], protocol || "TCP", hostIP, hostPort].join(" ");
      const repeated = hostPort && seen.has(key);
      seen.add(key);
      return invalidIf(repeated, [...path, "ports", index, "hostPort"], `host port ${hostPort} is used twice`);
    }),
  );
}
