"""Real `run --all`s of seeded trees, each kept with the true times of its calls.

A run's folder holds `live/` (the tree with all its edges), `run.log` or a report, `calls.tsv`
(written by `timed_engine.sh`) and `scenario.json`. `verdicts.py` holds `check` against them.
"""

import json
import os
import random
import shutil
import subprocess
import tempfile
import threading
from pathlib import Path

from tests.support import write_files

ENGINE = Path(__file__).with_name("timed_engine.sh")
_RECORDING = threading.Lock()
NAMES = ["app", "app-db", "db", "dev/vpc", "dev/web", "edge", "my queue", "prod/vpc", "zone"]
COMMANDS = ["apply"] * 6 + ["plan"] * 3 + ["destroy"] * 3 + ["plan -destroy"] * 2
COMMANDS += ["init", "validate"]
FORMATS = ["pretty"] * 7 + ["json", "key-value", "bare", "custom", "debug", "forward", "-json"]
FORMATS += ["stdout", "stderr", "report.json", "report.csv"]
FLAGS = {
    "json": ["--log-format", "json"],
    "key-value": ["--log-format", "key-value"],
    "bare": ["--log-format", "bare"],
    "custom": ["--log-custom-format", "%time %level %prefix(prefix='[',suffix='] ')%msg"],
    "debug": ["--log-level", "debug"],
    "forward": ["--tf-forward-stdout"],
    "report.json": ["--report-file", "../report.json"],
    "report.csv": ["--report-file", "../report.csv"],
}
FLAGS_OF_0_67 = {
    "json": ["--terragrunt-json-log"],
    "key-value": ["--terragrunt-disable-log-formatting"],
    "debug": ["--terragrunt-log-level", "debug"],
    "forward": ["--terragrunt-forward-tf-stdout"],
}
MODULE = """
variable "broken" {
  default = false
  validation {
    condition     = !var.broken
    error_message = "This unit is out of luck."
  }
}
resource "terraform_data" "it" {
  provisioner "local-exec" { command = "sleep $PAUSE; test $FAULT != late" }
  provisioner "local-exec" {
    when    = destroy
    command = "sleep $PAUSE; test $FAULT != late"
  }
}
output "id" { value = terraform_data.it.id }
"""
STATE = {
    "version": 4,
    "terraform_version": "1.11.5",
    "serial": 1,
    "lineage": "1",
    "outputs": {"id": {"value": "1", "type": "string"}},
    "resources": [
        {
            "mode": "managed",
            "type": "terraform_data",
            "name": "it",
            "provider": 'provider["terraform.io/builtin/terraform"]',
            "instances": [{"schema_version": 0, "attributes": {"id": "1"}}],
        }
    ],
}


def scenario(seed, releases):
    """Every third seed runs without one of its edges, or now and then without any."""
    rng = random.Random(seed)
    release, command = rng.choice(releases), rng.choice(COMMANDS)
    old, verb = release.startswith("0.67"), command.split()[0]
    format = rng.choice([each for each in FORMATS if _writes(release, verb, each)])
    names = rng.sample(NAMES, rng.randint(2, 5))
    applied = "destroy" in command or rng.random() < 0.25
    units = {
        name: _unit(rng, names[:index], verb, applied=applied) for index, name in enumerate(names)
    }
    edges = [[name, target] for name, unit in units.items() for target in unit["needs"]]
    removed = [] if seed % 3 else edges if rng.random() < 0.25 else [rng.choice(edges)]
    spare = [name for name in names if not any(name in edge for edge in removed)]
    return {
        "seed": seed,
        "release": release,
        "command": command,
        "format": format,
        "real": rng.random() < 0.06,
        "applied": applied,
        "automation": rng.random() < 0.4,
        "parallelism": rng.choice([None, None, 1, 2]),
        "ignore_errors": rng.random() < 0.1,
        "ignore_order": removed is edges,
        "excluded": [rng.choice(spare)] if spare and len(names) > 3 and rng.random() < 0.2 else [],
        "removed": removed,
        "units": units,
        "old": old,
    }


def _writes(release, verb, format):
    if format.startswith("report"):
        return not release.startswith(("0.67", "0.79"))
    if format == "-json":
        return verb in ("plan", "apply", "destroy")
    return not (release.startswith("0.67") and format in ("bare", "custom"))


def _unit(rng, earlier, verb, *, applied):
    targets = [name for name in earlier if rng.random() < 0.4] or earlier[-1:]
    kinds = ["order", "mocks", "outputs" if applied or verb == "apply" else "mocks"]
    hooks = [hook for hook in ("before", "after", "show", "workspace") if rng.random() < 0.2]
    places = ["own main", "own main", "own init", "fetch init", "own before", "own after"]
    fails = rng.choice(places) if rng.random() < 0.22 else ""
    if verb in ("init", "validate") and fails in ("own main", "own init"):
        fails = "own main" if verb == "init" else "own init"
    if fails in ("own before", "own after"):
        hooks = sorted({*hooks, fails.split()[1]})
    changes = verb == "destroy" or (verb == "apply" and not applied)
    return {
        "needs": {target: rng.choice(kinds) for target in targets},
        "hooks": hooks,
        "fails": fails,
        "fault": "late" if fails == "own main" and changes and rng.random() < 0.6 else "early",
        "retried": fails.startswith("own") and rng.random() < 0.5,
        "pause": rng.choice([0, 0.05, 0.15, 0.3]),
        "hook_pause": rng.choice([0, 0, 0.1]),
        "source": rng.random() < 0.4,
        "remote_state": rng.random() < 0.3,
        "warm": rng.random() < 0.4,
    }


def _configuration(plan, name, top, removed):
    unit, verb = plan["units"][name], plan["command"].split()[0]
    way = "../" * (name.count("/") + 1)
    needs = {key: kind for key, kind in unit["needs"].items() if [name, key] not in removed}
    blocks, inputs = [], ["turn = get_terraform_command()"]
    for number, (target, kind) in enumerate(needs.items()):
        if kind != "order":
            mocks = '  mock_outputs = { id = "mock" }\n' if kind == "mocks" else ""
            blocks.append(f'dependency "d{number}" {{\n  config_path = "{way}{target}"\n{mocks}}}')
            if (plan["seed"] + number) % 4:
                inputs.append(f"d{number} = dependency.d{number}.outputs.id")
    if paths := [way + target for target, kind in needs.items() if kind == "order"]:
        blocks.append(f"dependencies {{\n  paths = {json.dumps(paths)}\n}}")
    hooks = {
        "before": ("before", [verb], ["hook", "before"]),
        "after": ("after", [verb], ["hook", "after"]),
        "show": ("after", [verb, "output"], ["show"]),
        "workspace": ("after", ["init"], ["workspace", "show"]),
    }
    inner = ['  source = "."'] if unit["source"] else []
    for hook in unit["hooks"]:
        when, commands, words = hooks[hook]
        inner.append(
            f'  {when}_hook "{hook}" {{\n    commands = {json.dumps(commands)}\n'
            f"    execute = {json.dumps([str(top / 'tofu'), *words])}\n  }}"
        )
    blocks.append("\n".join(["terraform {", *inner, "}"]))
    if unit["remote_state"]:
        state = f'  config = {{ path = "{_own(top, name)}.tfstate" }}'
        blocks.append(f'remote_state {{\n  backend = "local"\n{state}\n}}')
    if unit["retried"] and plan["old"]:
        blocks.append('retryable_errors = ["(?s).*"]\nretry_sleep_interval_sec = 0')
    elif unit["retried"]:
        rule = '    retryable_errors = [".*"]\n    max_attempts = 2\n    sleep_interval_sec = 0'
        blocks.append(f'errors {{\n  retry "any" {{\n{rule}\n  }}\n}}')
    return "\n".join([*blocks, "inputs = {", *(f"  {each}" for each in inputs), "}", ""])


def _own(top, name):
    return top / "units" / name.replace("/", "+")


def _write_tree(plan, top, removed):
    for name, unit in plan["units"].items():
        path = "" if unit["remote_state"] else f'path = "{_own(top, name)}.tfstate"'
        files = {
            "terragrunt.hcl": _configuration(plan, name, top, removed),
            "main.tf": f'terraform {{\n  backend "local" {{ {path} }}\n}}{MODULE}',
        }
        write_files(top / "live" / name, files)


def _record(tapes, words, state, fault, *, automation):
    """What OpenTofu prints for one call, for the engine to replay."""
    name = f"{''.join(words).removesuffix('show') or 'show'}.{state}.{fault}"
    name += ".automation" if automation else ""
    if (tapes / f"{name}.err").exists():
        return
    env = os.environ | {"PAUSE": "0", "FAULT": fault, "TF_IN_AUTOMATION": "1" * automation}
    env["TF_VAR_broken"] = str(fault == "early").lower()
    extra = ["-auto-approve"] if words[0] in ("apply", "destroy") else []
    extra += ["-backend-config=missing.tfbackend"] if words[0] == "init" and fault != "none" else []
    with tempfile.TemporaryDirectory() as folder:
        files = {"terraform.tfstate": json.dumps(STATE)} if state == "applied" else {}
        backend = 'terraform {\n  backend "local" {}\n}' if words[0] == "init" else ""
        write_files(folder, {"main.tf": backend + MODULE, **files})
        said = subprocess.run(["tofu", *words, *extra], cwd=folder, env=env, capture_output=True)
    (tapes / f"{name}.out").write_bytes(said.stdout)
    (tapes / f"{name}.err").write_bytes(said.stderr if said.returncode else b"")


def _record_tapes(plan, words, tapes):
    tapes.mkdir(parents=True, exist_ok=True)
    calls = {(("init",), "none"), (("output", "-json"), "none"), (words, "none")}
    for unit in plan["units"].values():
        calls |= {(("show",), "none")} if "show" in unit["hooks"] else set()
        calls |= {(("workspace", "show"), "none")} if "workspace" in unit["hooks"] else set()
        if unit["fails"].endswith(("main", "init")):
            calls.add((words if unit["fails"] == "own main" else ("init",), unit["fault"]))
    for call, fault in calls:
        for state in ("fresh", "applied"):
            _record(tapes, call, state, fault, automation=plan["automation"])


def _command_line(plan, terragrunt, top, words):
    options = ["--non-interactive"]
    options += ["--parallelism", str(plan["parallelism"])] if plan["parallelism"] else []
    options += ["--queue-ignore-errors"] if plan["ignore_errors"] else []
    options += ["--queue-ignore-dag-order"] if plan["ignore_order"] else []
    options += [word for name in plan["excluded"] for word in ("--queue-exclude-dir", name)]
    if plan["old"]:
        renamed = {
            "--queue-ignore-errors": "--ignore-dependency-errors",
            "--queue-ignore-dag-order": "--ignore-dependency-order",
            "--queue-exclude-dir": "--exclude-dir",
        }
        options = [renamed.get(word, word).replace("--", "--terragrunt-") for word in options]
        options += ["--terragrunt-tfpath", top / "tofu", *FLAGS_OF_0_67.get(plan["format"], [])]
        return [terragrunt, "run-all", *words, *options]
    if plan["format"].startswith("report") and plan["release"].startswith("0."):
        options += ["--experiment", "report"]
    options += ["--tf-path", top / "tofu", *FLAGS.get(plan["format"], [])]
    return [terragrunt, "run", "--all", *options, "--", *words]


def make_run(plan, terragrunt, top, tapes):
    """Run the scenario in the new folder `top`."""
    words = (*plan["command"].split(), *(["-json"] if plan["format"] == "-json" else []))
    shutil.rmtree(top, ignore_errors=True)
    (top / "units").mkdir(parents=True)
    (top / "tofu").symlink_to(ENGINE)
    (top / "calls.tsv").touch()
    _write_tree(plan, top, [] if plan["ignore_order"] else plan["removed"])
    for name, unit in plan["units"].items():
        Path(f"{_own(top, name)}.sh").write_text(
            f"FAILS='{unit['fails']}' FAULT={unit['fault']} ONCE={'1' * unit['retried']} "
            f"PAUSE={unit['pause']} HOOK_PAUSE={unit['hook_pause']} WARM={'1' * unit['warm']}\n"
        )
        if plan["applied"]:
            Path(f"{_own(top, name)}.tfstate").write_text(json.dumps(STATE))
    if not plan["real"]:
        with _RECORDING:
            _record_tapes(plan, words, tapes)
    env = os.environ | {
        "ENGINE_TOP": str(top),
        "ENGINE_TAPES": str(tapes),
        "ENGINE_VERB": words[0],
        "ENGINE_REAL": "1" * plan["real"],
        "TF_IN_AUTOMATION": "1" * plan["automation"],
        "CHECKPOINT_DISABLE": "1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "LC_NUMERIC": "C",
    }
    with open(top / "run.log", "wb") as log:
        subprocess.run(
            _command_line(plan, terragrunt, top, words),
            cwd=top / "live",
            env=env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL if plan["format"] == "stderr" else log,
            stderr=subprocess.DEVNULL if plan["format"] == "stdout" else log,
            timeout=600,
        )
    shutil.rmtree(top / "live")
    _write_tree(plan, top, [])
    (top / "scenario.json").write_text(json.dumps(plan))
