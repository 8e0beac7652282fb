"""Small trees for the lint tests."""

RESOURCE = 'resource "terraform_data" "this" {}\nvariable "v" { default = null }\n'
VPC = {"vpc/terragrunt.hcl": "", "vpc/main.tf": 'output "id" { value = "real" }\n'}
READ_ID = "inputs = { v = dependency.vpc.outputs.id }\n"
READ_NAME = "inputs = { v = dependency.vpc.outputs.name }\n"
PLAN_ONLY = 'mock_outputs_allowed_terraform_commands = ["plan"]'
MERGED = 'mock_outputs_merge_strategy_with_state = "shallow"'


def block(head, *lines):
    return f"{head} {{\n" + "".join(f"  {line}\n" for line in lines) + "}\n"


def dependency(*lines, name="vpc", path="../vpc"):
    return block(f'dependency "{name}"', f'config_path = "{path}"', *lines)


def include(*lines, path="../root.hcl", name="root"):
    return block(f'include "{name}"', f'path = "{path}"', *lines)


def source(path):
    return block("terraform", f'source = "{path}"')


def generate(contents, *lines, path="extra.tf", if_exists="overwrite"):
    settings = (f'path = "{path}"', f'if_exists = "{if_exists}"', *lines)
    return block(f'generate "{path}"', *settings, f"contents = <<-EOT\n{contents}\nEOT")


def remote_state(backend, *settings):
    config = "config = {\n" + "".join(f"    {setting}\n" for setting in settings) + "  }"
    generated = 'generate = { path = "backend.tf", if_exists = "overwrite" }'
    return block("remote_state", f'backend = "{backend}"', config, generated)


def unit(path, *parts, code=RESOURCE):
    return {f"{path}/terragrunt.hcl": "".join(parts), f"{path}/main.tf": code}


def app(*parts, code=RESOURCE):
    """The unit `app`, beside a `vpc` that has the one output `id`."""
    return VPC | unit("app", *parts, code=code)


def places(report):
    return [f"{finding['file']}:{finding['line']}" for finding in report["findings"]]
