"""Losses that take something more than the change: a variable of CI's, or a dependency's apply."""

import pytest

import tgdag as api
from tests import plan_files
from tests.reviewing.writing import BACKEND, V, block, call, resource, unit
from tests.support import write_files

pytestmark = pytest.mark.tools("git")
COUNTED = BACKEND + V + resource("t_x.a", "count = var.v")
KEYED = BACKEND + V + resource("t_x.a", "for_each = toset(var.v)")
STAGE = 'get_env("X_STAGE", "dev")'


def doubts(**options):
    """The reasons, by unit and address. The verdict is safe just if there are none."""
    review = api.review(api.load(".", **options))
    lost = [(path, x) for path, resources in review.at_stake for x in resources.lost]
    assert not any(each.certain for _, each in lost)
    assert (review.verdict == "safe") == (not lost)
    return {f"{path}:{each.address}": each.reason for path, each in lost}


def in_prod(address="t_x.a[1]", reason="count is now lower"):
    return {f"u:{address}": f"with X_STAGE=prod, {reason}"}


class TestVariablesOfCI:
    @pytest.mark.parametrize(
        ("old", "new", "expected"),
        [
            ('S == "prod" ? 2 : 1', "1", in_prod()),
            ('S == "prod" ? 2 : 1', 'S == "live" ? 2 : 1', in_prod()),
            ('S == "prod" ? 2 : 1', 'S == "prod" ? 1 : 2', in_prod()),
            ('"x-${S}" == "x-prod" ? 2 : 1', '"x-${S}" == "x-live" ? 2 : 1', in_prod()),
            ("{ dev = 1, prod = 2 }[S]", "{ dev = 2, prod = 1 }[S]", in_prod()),
            ("lookup({ prod = 2 }, S, 1)", "lookup({ live = 2 }, S, 1)", in_prod()),
            ('S == "prod" ? 2 : 1', 'S == "prod" ? 3 : 1', {}),
            ('S == "prod" ? 1 : 0', 'contains(["prod", "qa"], S) ? 1 : 0', {}),
            ("{ dev = 1, prod = 2 }[S]", "{ dev = 1, qa = 1, prod = 3 }[S]", {}),
            ("{ dev = 1, prod = 2 }[S]", "2", {}),
        ],
    )
    def test_a_choice(self, repo, old, new, expected):
        old, new = (unit(inputs=f"v = {x.replace('S', STAGE)}") for x in (old, new))
        repo({"m/main.tf": COUNTED, "u/terragrunt.hcl": old}).edit({"u/terragrunt.hcl": new})
        assert doubts() == expected

    def test_one_that_is_given_is_no_doubt(self, repo):
        old = unit(inputs=f'v = {STAGE} == "prod" ? 2 : 1')
        made = repo({"m/main.tf": COUNTED, "u/terragrunt.hcl": old})
        made.edit({"u/terragrunt.hcl": unit(inputs="v = 1")})
        assert doubts(env={"X_STAGE": "dev"}) == {}

    def test_two_together(self, repo):
        choice = f'v = {STAGE} == "prod" && get_env("X_AREA", "us") == "AREA" ? 1 : 0'
        old, new = (unit(inputs=choice.replace('AREA" ?', f'{x}" ?')) for x in ("eu", "ap"))
        repo({"m/main.tf": COUNTED, "u/terragrunt.hcl": old}).edit({"u/terragrunt.hcl": new})
        assert doubts() == {"u:t_x.a[0]": "with X_AREA=eu and X_STAGE=prod, count is now 0"}

    def test_a_number_that_is_no_longer_read(self, repo):
        old, new = unit(inputs='v = get_env("X_N", "1")'), unit(inputs="v = 1")
        repo({"m/main.tf": COUNTED, "u/terragrunt.hcl": old}).edit({"u/terragrunt.hcl": new})
        assert "u:t_x.a[1]" in doubts()

    @pytest.mark.parametrize("workflow", ["TF_VAR_on: ${{ vars.ON }}", "TF_VAR_other: 1"])
    def test_one_that_a_workflow_exports(self, repo, workflow):
        code = BACKEND + block('variable "on"', "type = bool", "default = false")
        files = {"u/terragrunt.hcl": unit(), ".github/workflows/apply.yml": workflow}
        made = repo({**files, "m/main.tf": code + resource("t_x.a", "count = var.on ? 1 : 0")})
        made.edit({"m/main.tf": code})
        expected = {"u:t_x.a[0]": "with TF_VAR_on=true, its block is gone"}
        assert doubts() == (expected if "_on" in workflow else {})

    @pytest.mark.parametrize("stage", [STAGE, 'get_env("X_STAGE")'])
    @pytest.mark.parametrize(("n", "expected"), [(1, in_prod()), (3, {})])
    @pytest.mark.parametrize("way", ["hcl", "tfvars", "yaml"])
    def test_one_that_chooses_a_file(self, repo, stage, n, expected, way):
        path, code = f"${{get_repo_root()}}/stages/${{{stage}}}.{way}", COUNTED
        text = {"hcl": "locals {{ v = {} }}", "tfvars": "v = {}", "yaml": "v: {}"}[way].format
        config = unit(inputs=f'v = read_terragrunt_config("{path}").locals.v')
        if way == "tfvars":
            flags = block(
                'extra_arguments "x"', 'commands = ["apply"]', f'required_var_files = ["{path}"]'
            )
            config = block("terraform", 'source = "../m"', flags) + unit().partition("\n")[2]
        elif way == "yaml":
            config = unit(inputs=f'v = "{path}"')
            code = code.replace("var.v", "yamldecode(file(var.v)).v").replace("any", "string")
        files = {f"stages/dev.{way}": text(1), f"stages/prod.{way}": text(2)}
        made = repo({**files, "m/main.tf": code, "u/terragrunt.hcl": config})
        made.edit({f"stages/prod.{way}": text(n)})
        found = api.review(api.load(".")).at_stake
        assert {f"{x}:{y.address}": y.reason for x, z in found for y in z.lost} == expected

    @pytest.mark.parametrize("stage", [STAGE, 'get_env("X_STAGE", "d")'])
    def test_one_that_chooses_an_include(self, repo, stage):
        include = f'include {{ path = "../stages/${{{stage}}}/root.hcl" }}\n'
        files = {f"stages/{x}/root.hcl": unit(inputs="v = 2") for x in ("dev", "d", "prod")}
        made = repo({**files, "m/main.tf": COUNTED, "u/terragrunt.hcl": include})
        made.edit({"stages/prod/root.hcl": unit(inputs="v = 1")})
        assert doubts() == in_prod()

    @pytest.mark.parametrize(
        "source", [f'../${{{STAGE} == "prod" ? "prod" : "dev"}}', f"../${{{STAGE}}}"]
    )
    def test_one_that_chooses_the_module(self, repo, source):
        files = {f"{x}/main.tf": BACKEND + resource("t_x.a") for x in ("dev", "prod")}
        repo({**files, "u/terragrunt.hcl": unit(source)}).edit({"prod/main.tf": BACKEND})
        assert doubts() == in_prod("t_x.a", "its block is gone")

    def test_or_a_version_that_is_not_fetched(self, repo):
        source = f'${{{STAGE} == "prod" ? "git::https://example.com/m.git?ref=REF" : "../m"}}'
        old, new = (unit(source.replace("REF", ref)) for ref in ("v1", "v2"))
        repo({"m/main.tf": BACKEND, "u/terragrunt.hcl": old}).edit({"u/terragrunt.hcl": new})
        (unread,) = api.review(api.load(".")).units[0].resources.unread
        assert unread.message == "with X_STAGE=prod, its module is not fetched"

    def test_no_piece_of_a_secret_is_shown(self, repo):
        old = unit(inputs=f'v = strcontains(get_env("X_KEY"), {STAGE}) ? 1 : 0')
        made = repo({"m/main.tf": COUNTED, "u/terragrunt.hcl": old})
        made.edit({"u/terragrunt.hcl": unit(inputs="v = 0")})
        assert doubts(env={"X_KEY": "hunter2-swordfish"}) == {
            "u:t_x.a[0]": "with another X_STAGE, count is now 0"
        }

    def test_a_file_that_a_command_chooses(self, repo):
        config = unit(inputs='v = yamldecode(file("../stages/${run_cmd("stage")}.yaml")).v')
        made = repo({"stages/prod.yaml": "v: 2", "m/main.tf": COUNTED, "u/terragrunt.hcl": config})
        made.edit({"stages/prod.yaml": "v: 1"})
        assert list(doubts()) == ["u:t_x.a[*]"]


@pytest.mark.parametrize("source", ["../m", "git::https://example.com/m.git?ref=v1"])
@pytest.mark.parametrize(("file", "verdict"), [("x/n.yaml", "needs-a-look"), ("x/main.tf", "safe")])
def test_a_path_that_is_wholly_unknown_may_name_data_but_not_code(repo, source, file, verdict):
    config = unit(source, 'v = yamldecode(file(run_cmd("where"))).v')
    repo({file: "", "m/main.tf": COUNTED, "u/terragrunt.hcl": config}).edit({file: "\n"})
    review = api.review(api.load("."))
    assert ([each.path for each in review.units], review.verdict) == (["u"], verdict)


class TestSettings:
    @pytest.mark.parametrize("name", ["X_N", "TF_VAR_v"])
    @pytest.mark.parametrize(("n", "lost"), [(1, ["u:t_x.a[1]"]), (3, [])])
    def test_a_variable_of_the_top_level(self, repo, tgdag, name, n, lost):
        config = unit(inputs='v = get_env("X_N")' * (name == "X_N"))
        settings = f'env = {{{{ {name} = "{{}}" }}}}\n'.format
        made = repo({"tgdag.toml": settings(2), "m/main.tf": COUNTED, "u/terragrunt.hcl": config})
        made.edit({"tgdag.toml": settings(n)})
        assert list(doubts()) == lost
        assert tgdag("review", "--fail-on", "destroy").code == (3 if lost else 0)

    def test_one_that_was_unknown_before(self, repo):
        files = {"m/main.tf": COUNTED, "u/terragrunt.hcl": unit(inputs='v = get_env("X_N")')}
        repo(files).edit({"tgdag.toml": 'env = { X_N = "1" }\n'})
        assert doubts() == {}

    def test_a_feature_reaches_the_jobs_so_its_loss_is_certain(self, repo):
        config = unit(inputs="v = feature.n.value") + 'feature "n" { default = 0 }\n'
        settings = 'features = {{ n = "{}" }}\n'.format
        made = repo({"tgdag.toml": settings(2), "m/main.tf": COUNTED, "u/terragrunt.hcl": config})
        made.edit({"tgdag.toml": settings(1)})
        assert api.review(api.load(".")).units[0].resources.removed == ["t_x.a[1]"]


def dependent(supplier, source="../m", value="dependency.d.outputs.out"):
    return unit(source, f"v = {value}") + block('dependency "d"', f'config_path = "../{supplier}"')


class TestOutputs:
    @pytest.fixture
    def change(self, repo):
        """`net` hands its input on as `value` makes it, and `u` takes that for its keys."""

        def make(old, new, value="var.v", files=()):
            code = BACKEND + V + block('output "out"', f"value = {value}")
            code += resource("terraform_data.t", "input = var.v")
            start = {"pass/main.tf": code, "m/main.tf": KEYED, "u/terragrunt.hcl": dependent("net")}
            made = repo({**start, "net/terragrunt.hcl": unit("../pass", old), **dict(files)})
            made.edit({"net/terragrunt.hcl": unit("../pass", new)})

        return make

    def test_one_that_drops_a_key(self, change, tgdag):
        change('v = ["a", "b"]', 'v = ["a"]')
        why = "once the output out of net changes, for_each no longer has the key (input v changed)"
        assert doubts() == {'u:t_x.a["b"]': why}
        result = tgdag("review", "--fail-on", "destroy", "--format", "json")
        assert [x["address"] for x in result.json["indirect"]["u"]["losses"]] == ['t_x.a["b"]']
        assert (result.code, "1 of 2 units will run" in result.json["summary"]) == (3, True)
        assert tgdag("review", "--fail-on", "destroy", "--allow", "u:*").code == 0
        assert tgdag("review", "--fail-on", "destroy", "--filter", "./u").code == 3
        assert tgdag("review", "--fail-on", "destroy", "--filter", "./net").code == 0

    @pytest.mark.parametrize(
        ("value", "new", "lost"),
        [
            ("var.v", 'v = ["a", "b", "c"]', []),
            ("[terraform_data.t.id]", 'v = ["a"]', []),
            ("terraform_data.t.output", 'v = ["a"]', ["u:t_x.a[*]"]),
        ],
    )
    def test_only_a_loss_counts(self, change, value, new, lost):
        change('v = ["a", "b"]', new, value)
        assert list(doubts()) == lost

    def test_one_that_gives_no_keys(self, change):
        code = BACKEND + V + resource("t_x.a", "names = var.v")
        change('v = ["a", "b"]', 'v = ["a"]', files={"m/main.tf": code})
        assert doubts() == {}

    def test_through_another_unit(self, change):
        files = {"mid/terragrunt.hcl": dependent("net", "../pass")}
        change('v = ["a"]', "v = []", files={**files, "u/terragrunt.hcl": dependent("mid")})
        assert list(doubts()) == ['u:t_x.a["a"]']

    def test_units_that_share_an_include_each_get_their_own(self, change):
        needs = block('dependency "d"', 'config_path = "../net"')
        keys = "[for x in dependency.d.outputs.out : x if x == basename(get_terragrunt_dir())]"
        files = {"common.hcl": unit(inputs=f"v = {keys}") + needs, "u/terragrunt.hcl": unit()}
        files |= {f"{x}/terragrunt.hcl": 'include { path = "../common.hcl" }' for x in "abc"}
        change('v = ["a", "b", "c"]', 'v = ["a", "c"]', files=files)
        assert list(doubts()) == ['b:t_x.a["b"]']

    def test_or_the_outputs_of_their_own_dependency(self, change):
        needs = block('dependency "d"', 'config_path = "${get_terragrunt_dir()}/../net"')
        include = 'include { path = "${get_repo_root()}/common.hcl" }'
        files = {"common.hcl": unit("${get_repo_root()}/m", "v = dependency.d.outputs.out") + needs}
        files |= {"u/terragrunt.hcl": include, "x/u/terragrunt.hcl": include}
        files["x/net/terragrunt.hcl"] = dependent(
            "../net", "../../pass", '[for x in dependency.d.outputs.out : "x${x}"]'
        ).replace('key = "', 'key = "x/')
        change('v = ["a"]', "v = []", files=files)
        assert sorted(doubts()) == ['u:t_x.a["a"]', 'x/u:t_x.a["xa"]']

    def test_through_a_file_that_is_read(self, change):
        links = block('dependency "d"', 'config_path = "${get_repo_root()}/net"')
        config = unit(inputs="v = local.links.dependency.d.outputs.out")
        config += 'locals { links = read_terragrunt_config("../links.hcl") }\n'
        config += 'dependencies { paths = ["../net"] }\n'
        change('v = ["a"]', "v = []", files={"links.hcl": links, "u/terragrunt.hcl": config})
        assert list(doubts()) == ['u:t_x.a["a"]']

    def test_of_a_unit_in_a_stack(self, repo):
        def stack(keys):
            values = f"values = {{ v = {keys} }}"
            return block('unit "net"', 'source = "../catalog"', 'path = "net"', values)

        files = {"catalog/terragrunt.hcl": "inputs = { v = values.v }", "m/main.tf": KEYED}
        files["catalog/main.tf"] = V + block('output "out"', "value = var.v")
        files["u/terragrunt.hcl"] = dependent("live", value="dependency.d.outputs.net.out")
        file = "live/terragrunt.stack.hcl"
        repo({**files, file: stack('["a"]')}).edit({file: stack("[]")})
        assert list(doubts()) == ['u:t_x.a["a"]']

    def test_only_in_another_environment(self, change):
        old, new = (f'v = {STAGE} == "prod" ? {x} : ["a"]' for x in ('["a", "b"]', '["a"]'))
        change(old, new)
        assert list(doubts())

    @pytest.mark.parametrize(
        "files",
        [
            {"u/terragrunt.hcl": dependent("net", "git::https://example.com/m.git?ref=v1")},
            {"m/main.tf": BACKEND + V + call("c", "a/b/c", "names = var.v")},
        ],
    )
    def test_a_module_that_is_not_fetched_cannot_be_compared(self, change, files):
        change('v = ["a", "b"]', 'v = ["a"]', files=files)
        (unread,) = api.review(api.load(".")).indirect["u"].unread
        assert unread.message.startswith("once the output out of net changes, ")

    @pytest.mark.parametrize(("action", "code"), [("update", 3), ("no-op", 0)])
    def test_only_the_suppliers_plan_settles_it(self, change, tgdag, tmp_path, action, code):
        change('v = ["a", "b"]', 'v = ["a"]')
        net = plan_files.plan(output_changes={"out": {"actions": [action]}})
        plans = {"net/tfplan.json": net, "u/tfplan.json": plan_files.plan()}
        write_files(tmp_path / "json", plans)
        assert tgdag("review", "--fail-on", "destroy", "--plans", tmp_path / "json").code == code
