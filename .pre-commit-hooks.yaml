# Manifests apply as a set, so the hooks take their paths from `args` or berth.yaml and not from the commit.
# --offline keeps them off the current context's cluster. A snapshot is still read.
- id: berth-check
  name: berth check
  description: Find the pods that will not be placed.
  entry: berth check --offline
  language: node
  files: \.(ya?ml|json|tpl)(\.gz)?$
  pass_filenames: false

- id: berth-fix
  name: berth fix
  description: Make the safe fixes, each simulated first.
  entry: berth fix --offline --write
  language: node
  files: \.(ya?ml|json)(\.gz)?$
  pass_filenames: false
