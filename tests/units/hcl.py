"""Short ways to write configuration in tests."""


def dependency(name, path, *lines):
    body = "".join(f"  {line}\n" for line in (f"config_path = {path}", *lines))
    return f'dependency "{name}" {{\n{body}}}\n'


def include(path, *lines, name="root"):
    body = "".join(f"  {line}\n" for line in (f'path = "{path}"', *lines))
    return f'include "{name}" {{\n{body}}}\n'


def local(**expressions):
    return (
        "locals {\n" + "".join(f"  {name} = {text}\n" for name, text in expressions.items()) + "}\n"
    )


def member(kind, name, source, *lines):
    body = "".join(f"  {line}\n" for line in (f'source = "{source}"', f'path = "{name}"', *lines))
    return f'{kind} "{name}" {{\n{body}}}\n'


def edges(result):
    return {unit["path"]: unit.get("dependencies", []) for unit in result.json}


FIND = ("find", "--dag", "--dependencies", "--json")
