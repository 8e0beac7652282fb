#!/bin/sh
# Stands in for OpenTofu. It starts no other program unless a unit is to take time.
# $STUB/UNIT/ may hold `fails` and `seconds`; $STUB/fresh hides outputs until a unit is applied.
unit=${PWD%%/.terragrunt-cache/*}
unit=${unit#"$STUB_TOP"/}
case "$1" in
  *version) echo "OpenTofu v1.11.5" ;;
  init) echo "OpenTofu has been successfully initialized!" ;;
  output)
    if [ -f "$STUB/fresh" ] && [ ! -f "$STUB/$unit/applied" ]; then
      echo '{}'
    else
      echo '{"id": {"sensitive": false, "type": "string", "value": "real"}}'
    fi ;;
  *)
    echo "start $unit" >>"$STUB/events"
    echo "Running $1..."
    if [ -f "$STUB/$unit/seconds" ]; then
      read -r seconds <"$STUB/$unit/seconds"
      sleep "$seconds"
    fi
    echo "end $unit" >>"$STUB/events"
    if [ -f "$STUB/$unit/fails" ]; then
      echo "Error: the stub engine was told to fail" >&2
      exit 1
    fi
    case "$1" in
      plan) echo "No changes. Your infrastructure matches the configuration." ;;
      destroy) echo "Destroy complete! Resources: 0 destroyed." ;;
      apply)
        [ ! -f "$STUB/fresh" ] || : >"$STUB/$unit/applied"
        echo "Apply complete! Resources: 0 added, 0 changed, 0 destroyed." ;;
    esac ;;
esac
