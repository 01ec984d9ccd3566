import { useEffect, useState } from "preact/hooks";

export type Params = Record<string, string | undefined>;

/** All that a view shows is in the address, so that any of it can be linked to. */
export interface Route {
  view: string;
  params: Params;
}

export function queryOf(params: Params): string {
  const entries = Object.entries(params).filter((entry): entry is [string, string] => Boolean(entry[1]));
  return entries.length > 0 ? `?${new URLSearchParams(entries).toString().replaceAll("%2F", "/")}` : "";
}

export const linkTo = (view: string, params: Params = {}): string => `#/${view}${queryOf(params)}`;

function currentRoute(): Route {
  const [, view, query] = /^#?\/?([\w-]*)\??(.*)/.exec(location.hash)!;
  return { view: view || "map", params: Object.fromEntries(new URLSearchParams(query)) };
}

/** A link to this view with some of its parameters changed. */
export function linkWith(changes: Params): string {
  const { view, params } = currentRoute();
  return linkTo(view, { ...params, ...changes });
}

/** For typing and filtering, which the back button should not retrace. */
export function setParams(changes: Params): void {
  history.replaceState(null, "", linkWith(changes));
  dispatchEvent(new HashChangeEvent("hashchange"));
}

export function useRoute(): Route {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = (): void => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
