// The annotations of a pod or a template that the API server reads.
import { valueAt, type Labels } from "../../../kube/meta.js";
import { containersOf, type PodSpec } from "../../../kube/pod-spec.js";
import { WITHHELD_FIELD } from "../../../kube/redaction/kept-pod-fields.js";
import { all, fail, format, refuse, visit, type Check, type Value } from "./checks.js";

const APPARMOR = "container.apparmor.security.beta.kubernetes.io/";
const SECCOMP = "container.seccomp.security.alpha.kubernetes.io/";

const containerNamed = (pod: PodSpec, name: string): unknown =>
  containersOf(pod).find(({ container }) => container.name === name)?.container;

const profileIn = (holder: unknown, field: string): Value => valueAt(holder, ["securityContext", field]);

/** The annotation must say what the field that replaces it says, if that is set. */
const agreesWith = (field: string, profileOf: (pod: PodSpec) => Value): Check =>
  refuse("", `the annotation and ${field} name different profiles`, (text: string, { pod }) => {
    // A snapshot may have withheld the profile's name.
    const { type, localhostProfile } = WITHHELD_FIELD in pod! ? ({} as Value) : (profileOf(pod!) ?? {});
    if (type === "Localhost") return text !== `localhost/${localhostProfile}`;
    return type === "Unconfined" ? text !== "unconfined" : type && !/^(runtime|docker)\/default$/.test(text);
  });

const seccomp = (holderOf: (pod: PodSpec) => unknown): Check =>
  all(
    format("one of runtime/default, unconfined, localhost/PATH", (text) =>
      text.startsWith("localhost/")
        ? !/^localhost\/\/|\/\.\.(\/|$)/.test(text)
        : /^((runtime|docker)\/default|unconfined)$/.test(text),
    ),
    agreesWith("seccompProfile", (pod) => profileIn(holderOf(pod), "seccompProfile")),
  );

const appArmor = (name: string): Check =>
  all(
    (_, site) => containerNamed(site.pod!, name) ?? fail(site, `the pod has no container named ${name}`),
    format("one of runtime/default, unconfined, localhost/NAME", (text) =>
      /^(|runtime\/default|unconfined|localhost\/.*)$/.test(text),
    ),
    // A Pod's container takes its field from the annotation, so the pod's own profile is left aside.
    agreesWith("appArmorProfile", (pod) => profileIn(containerNamed(pod, name), "appArmorProfile")),
  );

const BY_KEY = new Map<string, Check>([
  [
    "controller.kubernetes.io/pod-deletion-cost",
    format("a whole number of 32 bits", (text) => /^(0|-\d+|[1-9]\d*)$/.test(text) && (Number(text) | 0) === +text),
  ],
  ["kubernetes.io/config.mirror", refuse("", "a mirror pod needs a nodeName", (_, { pod }) => !pod!.nodeName)],
  ["seccomp.security.alpha.kubernetes.io/pod", seccomp((pod) => pod)],
]);

function checkOf(key: string): Check | undefined {
  if (key.startsWith(APPARMOR)) return appArmor(key.slice(APPARMOR.length));
  return key.startsWith(SECCOMP) ? seccomp((pod) => containerNamed(pod, key.slice(SECCOMP.length))) : BY_KEY.get(key);
}

export const POD_ANNOTATIONS: Check = (entries: Labels = {}, site) => {
  for (const [key, value] of Object.entries(entries)) {
    const check = checkOf(key);
    if (check) visit(site, key, value, check);
  }
};
