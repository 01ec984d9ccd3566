#!/usr/bin/env bash
# Installs the packed tarball and the git URL outside the checkout, and uses each as a user would.
set -euo pipefail

checkout=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export KUBECONFIG=/dev/null

use() {
  local name=$1 source=$2 example=node_modules/kube-berth/examples/harbour status=0
  mkdir "$scratch/$name" && cd "$scratch/$name"
  echo '{ "private": true, "type": "module" }' >package.json
  npm install --no-audit --no-fund --loglevel=error "$source"

  node_modules/.bin/berth check "$example/manifests" --snapshot "$example/cluster.yaml" >check.txt || status=$?
  [[ $status == 1 ]]
  grep -q 'error\[selector-matches-no-node\]' check.txt
  node_modules/.bin/kubectl-berth rules no-room | grep -c 'Repair' >/dev/null

  cat >use.ts <<TS
import { check, explain, type CheckReport } from "kube-berth";
const options = { manifests: ["$example/manifests"], snapshots: ["$example/cluster.yaml"] };
const report: CheckReport = await check(options);
const { workloads } = await explain({ ...options, target: "deploy/tolls" });
if (report.findings.length === 0 || workloads[0]?.verdict !== "unschedulable") throw new Error("wrong answer");
TS
  "$checkout/node_modules/.bin/tsc" --strict --target es2023 --module nodenext \
    --types node --typeRoots "$checkout/node_modules/@types" use.ts
  node use.js
  echo "the $name install works"
}

cd "$checkout"
npm pack --loglevel=error --pack-destination "$scratch" >/dev/null
npx publint run "$scratch"/*.tgz --strict
use tarball "$scratch"/*.tgz
use git "git+file://$checkout#$(git -C "$checkout" rev-parse HEAD)"
