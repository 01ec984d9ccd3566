// OpenShift's DeploymentConfig, simulated as a Deployment whose revisions are ReplicationControllers.
import type { Cluster } from "../cluster/cluster.js";
import type { KubeObject, Labels } from "../../kube/meta.js";
import { withEachContainer, type PodTemplate } from "../../kube/pod-spec.js";
import type { Deployment, ReplicaSet } from "../../kube/workloads.js";
import type { Controller } from "./controller.js";
import { deploymentController } from "./deployment.js";

interface DeploymentConfig extends KubeObject {
  spec: {
    replicas?: number;
    paused?: boolean;
    selector?: Labels;
    template: PodTemplate;
    strategy?: { type?: string; rollingParams?: { maxSurge?: number | string; maxUnavailable?: number | string } };
    triggers?: { imageChangeParams?: { containerNames?: string[] } }[];
  };
  status?: { latestVersion?: number };
}

/** The template of the revision that its status calls current. It has labels and defaults that the object's own lacks. */
function latestTemplate(cluster: Cluster, { metadata, status }: DeploymentConfig): PodTemplate | undefined {
  const name = `${metadata.name}-${status?.latestVersion}`;
  return cluster.objects.get<ReplicaSet>("ReplicationController", metadata.namespace, name)?.spec.template;
}

/** An image trigger fills in the image. */
function ownTemplate({ spec: { template, triggers } }: DeploymentConfig): PodTemplate {
  if (!Array.isArray(triggers)) return template;
  const filled = triggers.flatMap((trigger) => trigger?.imageChangeParams?.containerNames ?? []);
  const spec = withEachContainer(template.spec, (it) =>
    filled.includes(it.name) && !it.image?.trim() ? { ...it, image: "from-trigger" } : it,
  );
  return { ...template, spec };
}

const views = new WeakMap<DeploymentConfig, { latest: PodTemplate | undefined; view: Deployment }>();

function asDeployment(cluster: Cluster, config: DeploymentConfig): Deployment {
  const latest = latestTemplate(cluster, config);
  const known = views.get(config);
  if (known && known.latest === latest) return known.view;
  const { replicas, paused, selector, strategy = {} } = config.spec;
  const template = latest ?? ownTemplate(config);
  const spec = {
    replicas: Number.isInteger(replicas) ? Math.max(0, replicas!) : 1,
    paused,
    selector: { matchLabels: selector ?? template.metadata?.labels },
    strategy: { type: strategy.type, rollingUpdate: strategy.rollingParams },
    template,
  };
  const view = { ...config, spec };
  views.set(config, { latest, view });
  return view;
}

export const deploymentConfigController: Controller<DeploymentConfig> = {
  desired: (cluster, config) => deploymentController.desired(cluster, asDeployment(cluster, config)),
  currentPods: (cluster, config) => deploymentController.currentPods(cluster, asDeployment(cluster, config)),
  nextOrder: (cluster, config) => deploymentController.nextOrder(cluster, asDeployment(cluster, config)),
  mustSurge: (cluster, config) => deploymentController.mustSurge!(cluster, asDeployment(cluster, config)),
  sync: (cluster, config) => deploymentController.sync(cluster, asDeployment(cluster, config)),
};
