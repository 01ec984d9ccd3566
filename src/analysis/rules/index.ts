import type { Rule } from "../check/rule.js";
import affinityTargetMissing from "./affinity-target-missing.js";
import antiAffinityBlocks from "./anti-affinity-blocks.js";
import cannotComeBack from "./cannot-come-back.js";
import claimBlocks from "./claim-blocks.js";
import constraintsConflict from "./constraints-conflict.js";
import daemonPodsRemoved from "./daemon-pods-removed.js";
import daemonsetMissesNodes from "./daemonset-misses-nodes.js";
import downtime from "./downtime.js";
import drainBlocked from "./drain-blocked.js";
import duplicateDefinition from "./duplicate-definition.js";
import expectationBroken from "./expectation-broken.js";
import expectationMatchesNothing from "./expectation-matches-nothing.js";
import hostPortTaken from "./host-port-taken.js";
import ignoreWithoutEffect from "./ignore-without-effect.js";
import immutableField from "./immutable-field.js";
import invalidManifest from "./invalid-manifest.js";
import labelsLeaveSelector from "./labels-leave-selector.js";
import localDataLost from "./local-data-lost.js";
import localTrafficHasNoEndpoint from "./local-traffic-has-no-endpoint.js";
import minDomainsUnreachable from "./min-domains-unreachable.js";
import neverSettles from "./never-settles.js";
import noRoom from "./no-room.js";
import nodeNameCannotWork from "./node-name-cannot-work.js";
import nodesUnavailable from "./nodes-unavailable.js";
import outcomeDependsOnTies from "./outcome-depends-on-ties.js";
import placementUnknown from "./placement-unknown.js";
import podLost from "./pod-lost.js";
import podOnWrongNode from "./pod-on-wrong-node.js";
import podRefused from "./pod-refused.js";
import podTooLarge from "./pod-too-large.js";
import policyBlocksDns from "./policy-blocks-dns.js";
import policySelectsNothing from "./policy-selects-nothing.js";
import preferenceNotMet from "./preference-not-met.js";
import replicasMissing from "./replicas-missing.js";
import rolloutDeadlock from "./rollout-deadlock.js";
import routeBackendMissing from "./route-backend-missing.js";
import selectorMatchesNoNode from "./selector-matches-no-node.js";
import serviceSelectsNothing from "./service-selects-nothing.js";
import spreadDomainUnusable from "./spread-domain-unusable.js";
import spreadKeyMissing from "./spread-key-missing.js";
import survivalNotMet from "./survival-not-met.js";
import tolerationMissesTaint from "./toleration-misses-taint.js";

export const RULES: readonly Rule[] = [
  affinityTargetMissing,
  antiAffinityBlocks,
  cannotComeBack,
  claimBlocks,
  constraintsConflict,
  daemonPodsRemoved,
  daemonsetMissesNodes,
  downtime,
  drainBlocked,
  duplicateDefinition,
  expectationBroken,
  expectationMatchesNothing,
  hostPortTaken,
  ignoreWithoutEffect,
  immutableField,
  invalidManifest,
  labelsLeaveSelector,
  localDataLost,
  localTrafficHasNoEndpoint,
  minDomainsUnreachable,
  neverSettles,
  noRoom,
  nodeNameCannotWork,
  nodesUnavailable,
  outcomeDependsOnTies,
  placementUnknown,
  podLost,
  podOnWrongNode,
  podRefused,
  podTooLarge,
  policyBlocksDns,
  policySelectsNothing,
  preferenceNotMet,
  replicasMissing,
  rolloutDeadlock,
  routeBackendMissing,
  selectorMatchesNoNode,
  serviceSelectsNothing,
  spreadDomainUnusable,
  spreadKeyMissing,
  survivalNotMet,
  tolerationMissesTaint,
];
