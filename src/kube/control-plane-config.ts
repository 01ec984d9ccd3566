import type { Declarations } from "./declarations.js";
import type { Profile } from "./profile.js";
import type { SnapshotKey } from "./redaction/withheld.js";
import type { Release } from "./release.js";
import { serves, type BerthPlugin } from "./team-plugin.js";

/** A release, its gates and its scheduler profiles: all that makes one control plane decide unlike another. */
export interface ControlPlaneConfig extends Release {
  profiles: readonly Profile[];
  /** No configuration was given, so the default profile is an assumption. */
  defaultProfileAssumed: boolean;
  declarations?: Declarations;
  /** Lets a manifest be compared with the fields that a snapshot withholds. */
  snapshotKey?: SnapshotKey;
  /** A team's own, which the profiles name. */
  plugins?: readonly BerthPlugin[];
}

/** The plugins run after the default ones. One that a configuration names is no longer a doubt, and has its weight. */
export function withPlugins(controlPlane: ControlPlaneConfig, plugins: readonly BerthPlugin[]): ControlPlaneConfig {
  if (plugins.length === 0) return controlPlane;
  const profiles = controlPlane.profiles.map((profile): Profile => {
    const own = plugins.filter((plugin) => serves(plugin, profile.schedulerName));
    const weightOf = ({ name, weight = 1 }: BerthPlugin): number =>
      profile.foreign.find(({ plugin }) => plugin?.name === name)?.plugin?.weight || weight;
    return {
      ...profile,
      filters: [...profile.filters, ...own.filter(({ filter }) => filter).map(({ name }) => name)],
      scorers: [
        ...profile.scorers,
        ...own.filter(({ score }) => score).map((plugin) => ({ name: plugin.name, weight: weightOf(plugin) })),
      ],
      foreign: profile.foreign.filter(({ plugin }) => !own.some(({ name }) => name === plugin?.name)),
    };
  });
  return { ...controlPlane, profiles, plugins };
}
