#!/bin/sh
# Records the captures in this directory again. Needs terragrunt 1.0 and tofu on PATH.
# The runs take place in a temporary copy, so they leave no state or cache in the tree.
set -eu

captures=$(cd "$(dirname "$0")" && pwd)
scratch=$(cd "$(mktemp -d)" && pwd -P)
trap 'rm -rf "$scratch"' EXIT

mkdir "$scratch/live" "$scratch/out"
(cd "$captures/.." && tar -cf - --exclude .state --exclude .terragrunt-cache .) |
  tar -xf - -C "$scratch/live"
cd "$scratch/live"
export SAMPLE_PACE=1 CHECKPOINT_DISABLE=1 TZ=UTC
# An empty CLI configuration keeps this machine's own out of the logs.
export TF_CLI_CONFIG_FILE="$scratch/empty.tfrc"
: >"$TF_CLI_CONFIG_FILE"

capture() {
  log=$scratch/out/$1
  shift
  echo "terragrunt run --all $*"
  terragrunt run --all --non-interactive "$@" >"$log" 2>&1 || { cat "$log" >&2 && exit 1; }
}

capture plan.log --parallelism 1 -- plan
capture apply.log --parallelism 3 --report-file "$scratch/out/apply-report.json" -- apply
# dev's network is replaced while the units on top of it are applied.
capture broken-order.log --queue-ignore-dag-order --filter './dev/**' \
  -- apply -replace=terraform_data.network
capture destroy.log --parallelism 3 -- destroy

for file in "$scratch"/out/*; do
  sed "s|$scratch|/ci|g" "$file" >"$captures/${file##*/}"
done
