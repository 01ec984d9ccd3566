import { createHash } from "node:crypto";
import type { Context } from "hono";

const STYLE = `html{color-scheme:light dark;font:15px/1.5 system-ui,sans-serif}
form{display:grid;gap:10px;max-width:320px;margin:22vh auto}h1,p{margin:0}input,button{font:inherit;padding:8px}`;
const HASH = createHash("sha256").update(STYLE).digest("base64");

export function signInPage(c: Context, refused: boolean): Response {
  const policy = `default-src 'none'; style-src 'sha256-${HASH}'; form-action 'self'; frame-ancestors 'none'`;
  const page = `<!doctype html><html lang="en"><meta charset="utf-8"><title>berth</title>
<meta name="viewport" content="width=device-width,initial-scale=1"><style>${STYLE}</style>
<form method="post"><h1>berth</h1><label for="token">The token that this server was started with</label>
<input id="token" name="token" type="password" required autofocus>
${refused ? '<p role="alert">That is not the token.</p>' : ""}<button>Sign in</button></form></html>`;
  return c.html(page, 401, { "Content-Security-Policy": policy });
}
