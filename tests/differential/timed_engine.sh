#!/bin/bash
# Stands in for the tool, and for hooks as `tofu hook NAME`. It writes down when each call
# began and ended. With ENGINE_REAL it runs OpenTofu, and otherwise replays OpenTofu's output.
case $1 in -version | --version | version) echo "OpenTofu v1.11.5" && exit ;; esac
unit=${PWD#"$ENGINE_TOP"/live/}
unit=${unit%%/.terragrunt-cache*}
own=$ENGINE_TOP/units/${unit//\//+}
began=$EPOCHREALTIME call=$1 fault=none
. "$own.sh"

# `TF_VAR_turn` is the command that Terragrunt has in hand: `output` or nothing in a fetch.
whose=own
[ "${TF_VAR_turn:-output}" = output ] && whose=fetch
[ "$1" = hook ] && call=$2
[ "$1" = "$ENGINE_VERB" ] || { [ "$1" = apply ] && [ "$ENGINE_VERB" = destroy ]; } && call=main
[ $whose = fetch ] && [ "$call" = main ] && call=$1
if [ "$whose $call" = "$FAILS" ] && [ ! -e "$own.failed" ]; then
    fault=$FAULT
    [ -z "$ONCE" ] || : >"$own.failed"
fi
finish() {
    printf '%s\t%s\t%s\t%s\t%s\t%s\n' "$unit" $whose "$call" "$began" "$EPOCHREALTIME" "$1" \
        >>"$ENGINE_TOP/calls.tsv"
    exit "$1"
}

if [ "$1" = hook ]; then
    [ "$HOOK_PAUSE" = 0 ] || sleep "$HOOK_PAUSE"
    [ $fault = none ] && echo "hook $2 is done" && finish 0
    echo "Error: hook $2 is out of luck" >&2
    finish 1
fi

[ "$call" = main ] || PAUSE=0
if [ -n "$ENGINE_REAL" ]; then
    [ $fault = early ] && export TF_VAR_broken=true
    [ $fault != none ] && [ "$1" = init ] && set -- "$@" -backend-config=missing.tfbackend
    PAUSE=$PAUSE FAULT=$fault tofu "$@"
    finish $?
fi

state=fresh words=$1
[ -s "$own.tfstate" ] && state=applied
for word in "$@"; do
    case $word in -destroy | -json) words=$words$word ;; esac
done
tape=$ENGINE_TAPES/$words.$state.$fault${TF_IN_AUTOMATION:+.automation}
mapfile -t lines <"$tape.out"
# An apply waits after its plan; the other commands wait before they print.
shown=0
case $1 in apply | destroy) shown=$((${#lines[@]} / 2)) ;; esac
[ $shown = 0 ] || printf '%s\n' "${lines[@]:0:shown}"
[ "$PAUSE" = 0 ] || sleep "$PAUSE"
[ ${#lines[@]} = 0 ] || printf '%s\n' "${lines[@]:shown}"
if [ -s "$tape.err" ] || [ $fault != none ]; then
    cat "$tape.err" >&2
    finish 1
fi
case $1 in
init) [ -z "$WARM" ] || { mkdir -p .terraform/providers && : >.terraform.lock.hcl; } ;;
apply) echo applied >"$own.tfstate" ;;
destroy) : >"$own.tfstate" ;;
esac
finish 0
