import { stockProfile, type Profile } from "./profile.js";
import { releaseOf, type Release } from "./release.js";

/** A release, its gates and its scheduler profiles: all that makes one control plane decide unlike another. */
export interface Behaviour extends Release {
  profiles: readonly Profile[];
  /** No configuration was given, so the stock profile is an assumption. */
  stockAssumed: boolean;
}

export function behaviourOf(release: Release = releaseOf(), profiles?: readonly Profile[]): Behaviour {
  return { ...release, profiles: profiles ?? [stockProfile(release)], stockAssumed: !profiles };
}
