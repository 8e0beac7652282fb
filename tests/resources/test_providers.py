import json
import re

import pytest

from tests.plan_files import RECORDED, expected

CRASH = RECORDED / "provider-crash-kill-tofu"
AWS, DNS = "terraform-provider-aws_v6.0.0", "terraform-provider-dns_v3.0.0"


@pytest.fixture
def providers(tgdag):
    return lambda log: tgdag("tf", "providers", "-", "--format", "json", stdin=log.encode())


def trace(*messages):
    return "".join(f"2026-01-01T10:00:00.000Z [DEBUG] {message}\n" for message in messages)


def start(binary, pid):
    return (
        f"provider: plugin started: pid={pid} path=my plugins/{binary}",
        "provider: using plugin: version=6",
    )


def stop(binary, pid, error=None):
    cause = f' error="{error}"' if error else ""
    return f"provider: plugin process exited: plugin=my plugins/{binary} id={pid}{cause}"


@pytest.mark.parametrize("case", ["trace-handshake-terraform", CRASH.name])
def test_starts_protocols_and_crashes_are_the_recorded_ones(providers, case):
    result, want = providers((RECORDED / case / "trace.log").read_text()), expected(case)
    plugins = result.json["plugins"]
    assert [{"binary": x["binary"], "pid": x["pid"]} for x in plugins] == want["started"]
    assert [str(x["protocol"]) for x in plugins] == want["protocol_versions"]
    assert all(x["exited"] and x["network"] == "unix" and x["socket"] for x in plugins)
    assert [x["crashed"] for x in plugins] == [x["pid"] == want.get("killed_pid") for x in plugins]
    assert result.code == want["exit_code"]


def test_a_crash_names_its_call_and_resource_once(providers):
    log = (CRASH / "trace.log").read_text() + (CRASH / "apply.txt").read_text()
    (finding,) = providers(log).json["findings"]
    assert finding["message"].endswith("crashed during ApplyResourceChange: signal: killed")
    assert finding["details"] == ["no response for local_file.stuck"]


def test_the_error_alone_shows_a_crash(providers):
    result = providers((CRASH / "apply.txt").read_text())
    assert result.code == 1
    assert "the plugin of local_file.stuck did not respond" in result.stderr


def test_of_two_crashes_each_gets_its_own_providers_resource(providers):
    log = trace(
        *start(AWS, 1),
        *start(DNS, 2),
        stop(AWS, 1, "exit status 2"),
        'vertex "module.m["a:b"].dns_record.x" error: Plugin did not respond',
        'vertex "aws_vpc.main (destroy)" error: Plugin did not respond',
        stop(DNS, 2, "exit status 2"),
    )
    hit = [plugin["resources"] for plugin in providers(log).json["plugins"]]
    assert hit == [["aws_vpc.main"], ['module.m["a:b"].dns_record.x']]


def test_a_plugin_that_the_tool_itself_kills_has_not_crashed(providers):
    forced = "provider: plugin failed to exit gracefully"
    assert providers(trace(*start(AWS, 1), forced, stop(AWS, 1, "signal: killed"))).code == 0


def test_calls_go_to_a_plugin_only_where_the_trace_shows_which(providers):
    answer = providers(
        trace(
            *start(AWS, 1),
            "GRPCProvider.v6: ConfigureProvider",
            "GRPCProvider.v6: GetProviderSchema",
            "GRPCProvider.v6: returning cached schema: EXTRA_VALUE_AT_END=aws",
            *start(DNS, 2),
            "GRPCProvider.v6: ReadResource",
        )
    ).json
    assert [x["calls"] for x in answer["plugins"]] == [{"ConfigureProvider": 1}, {}]
    assert answer["unattributed_calls"] == 1


def test_requests_that_a_plugin_logs_are_its_own(providers):
    request = f"provider.{AWS}: Received request: @module=sdk.proto tf_rpc=ReadResource tf_req_id=1"
    answer = providers(trace(*start(AWS, 1), *start(DNS, 2), request, request)).json
    assert [x["calls"] for x in answer["plugins"]] == [{"ReadResource": 2}, {}]


def test_overrides_are_found_in_the_warning_and_in_the_trace(providers):
    warned = (RECORDED / "dev-overrides-terraform" / "plan.txt").read_text()
    traced = trace("Provider registry.opentofu.org/me/dns is overridden to load from /opt/dns")
    assert providers(traced + warned).json["dev_overrides"] == [
        {"provider": "hashicorp/random", "directory": "/usr/local/bin"},
        {"provider": "me/dns", "directory": "/opt/dns"},
    ]


def test_units_interleaved_by_terragrunt_are_kept_apart(providers):
    lines = [("a", start(AWS, 1)[0]), ("b", start(AWS, 2)[0]), ("b", start(AWS, 2)[1])]
    log = "".join(f"10:00:00.000 DEBUG  [{unit}] tofu: TF_LOG: {text}\n" for unit, text in lines)
    plugins = providers(log).json["plugins"]
    assert [(x["unit"], x["protocol"]) for x in plugins] == [("a", None), ("b", 6)]


def test_terragrunts_json_log_reads_like_the_plain_trace(providers):
    plain = (CRASH / "trace.log").read_text()
    wrapped = "".join(json.dumps({"msg": line}) + "\n" for line in plain.splitlines(keepends=True))
    assert providers(wrapped) == providers(plain)


def test_tf_log_json_is_read(providers):
    path = f"C:\\plugins\\{AWS}"
    record = {"@level": "debug", "@message": "plugin started", "@module": "provider"}
    (plugin,) = providers(json.dumps(record | {"path": path, "pid": 7})).json["plugins"]
    assert (plugin["binary"], plugin["path"], plugin["pid"]) == (AWS, path, 7)


def test_a_trace_at_info_level_still_shows_the_crash(providers):
    log = re.sub(r".*\[(DEBUG|TRACE)\].*\n", "", (CRASH / "trace.log").read_text())
    rules = [finding["rule"] for finding in providers(log).json["findings"]]
    assert rules == ["provider-crash", "trace-level"]


def test_other_text_is_refused(providers):
    result = providers("Apply complete!\n")
    assert result.code == 2
    assert "this is not a TF_LOG trace" in result.stderr
