import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";
import { afterAll, beforeAll, expect, onTestFinished } from "vitest";

function chromiumPath(): string {
  const folders = process.env.PATH!.split(delimiter);
  const paths = ["chromium", "chromium-browser"].flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = paths.find((path) => existsSync(path));
  if (!found) throw new Error("There is no chromium on PATH. On Debian: apt-get install chromium");
  return found;
}

/** One browser for the file. A page that it opens fails its test by a script error, or by asking another origin. */
export function useBrowser() {
  let browser;
  beforeAll(async () => void (browser = await chromium.launch({ executablePath: chromiumPath() })));
  afterAll(() => browser?.close());
  return async function open(url: string, options = {}) {
    const page = await browser.newPage({ viewport: { width: 1360, height: 800 }, ...options });
    page.setDefaultTimeout(90_000);
    const faults = [];
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("console", (message) => /Content Security/.test(message.text()) && faults.push(message.text()));
    page.on("request", (request) => request.url().startsWith(url.split("#")[0]) || faults.push(request.url()));
    onTestFinished(async () => {
      await page.close();
      expect(faults).toEqual([]);
    });
    await page.goto(url);
    return page;
  };
}

/** Waits until the part's text holds this. */
export const shows = (locator, text: string | RegExp) =>
  expect.poll(async () => (await locator.allInnerTexts()).join(" ").replace(/\s+/g, " ")).toMatch(text);

export const named = (page, role: string, name: string) => page.getByRole(role, { name, exact: true });
