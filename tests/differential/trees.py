"""From a seed to a tree, using only what a given release understands."""

import json
import posixpath

from tests.differential.model import LIVE, Config, Dependency, Exclude, Include, Member, Tree

MODULE = 'variable "id" {\n  default = ""\n}\noutput "id" {\n  value = var.id\n}\n'
FEATURES = ("blue", "green")
_NAMES = ("vpc", "db", "app", "dns", "iam", "web", "a-b", "B", "a10", "a9")
_FOLDERS = ("", "", "dev/", "dev/", "prod/", "prod/eu/")
_ACTIONS = (["all"], ["plan"], ["apply", "destroy"], ["all_except_output"], ["destroy"], ["apply"])
_TOP = '${dirname(find_in_parent_folders("root.hcl"))}'


def tree(random, release):
    return _Builder(random, release).build()


class _Builder:
    def __init__(self, random, release):
        self.random, self.release = random, release
        self.tree = Tree(other={"modules/m/main.tf": MODULE, "modules/n/main.tf": MODULE})
        self.defaults = {name: self.truth() for name in FEATURES}
        self.targets = []
        """What a new unit may depend on. It grows with the units, so there is no cycle."""

    def chance(self, share):
        return self.random.random() < share

    def some(self, items, most):
        return self.random.sample(items, min(len(items), self.random.randint(0, most)))

    def build(self):
        tree, random = self.tree, self.random
        tree.shared[f"{LIVE}/root.hcl"] = root = Config(locals={"on": "true"})
        self.switches(root, 0.3)
        tree.shared[f"{LIVE}/settings.hcl"] = Config(locals={"on": self.truth()})
        if self.chance(0.3):
            self.external_units()
        places = [f"{LIVE}/{random.choice(_FOLDERS)}{name}" for name in random.sample(_NAMES, 8)]
        for place in places[:2]:
            self.unit(place, [])
        common = [self.common(name) for name in ("one", "two")]
        for place in places[2 : random.randint(4, 8)]:
            if self.release.since(0, 78) and not tree.stacks and self.chance(0.12):
                self.stack(f"{LIVE}/{random.choice(_FOLDERS)}stack", common)
            self.unit(place, self.some(common, 2))
        return tree

    def external_units(self):
        for place in ("outside/base", "outside/edge"):
            paths = ['"../base"'] if place == "outside/edge" and self.chance(0.6) else []
            self.tree.units[place] = Config(paths=paths)
            self.tree.other[f"{place}/main.tf"] = MODULE
            self.targets.append(place)

    def truth(self):
        return self.random.choice(("true", "false"))

    def default(self, name):
        """Mostly the same in the whole tree, as a release before 1.1.2 leaks it between units."""
        return self.truth() if self.chance(0.15) else self.defaults[name]

    def condition(self, config):
        """An expression for a bool. What it needs is added to `config`."""
        kind = self.random.choice(("literal", "variable", "read", "feature", "feature"))
        # The older releases forget a unit's features when another unit reads its outputs.
        if kind == "feature" and self.release.since(1):
            name = self.random.choice(FEATURES)
            config.features.setdefault(name, self.default(name))
            return self.random.choice(("", "!")) + f"feature.{name}.value"
        if kind == "variable":
            return f'get_env("X_STAGE", "dev") {self.random.choice(("==", "!="))} "prod"'
        if kind == "read":
            config.locals["read"] = 'read_terragrunt_config(find_in_parent_folders("settings.hcl"))'
            return "local.read.locals.on"
        return self.truth()

    def path_to(self, target, start):
        """From a file that units at any depth use, `start` is None."""
        if start is None or self.chance(0.15):
            return f'"{_TOP}/{posixpath.relpath(target, LIVE)}"'
        spelling = self.random.choice(("{}", "{}", "{}/", "./{}", "${{get_terragrunt_dir()}}/{}"))
        return f'"{spelling.format(posixpath.relpath(target, start))}"'

    def edges(self, config, start):
        # Few labels, so that a unit often overrides a block of its include.
        for name in self.some(["x", "y", "z"], 3) if self.targets else ():
            target = self.random.choice(self.targets)
            block = Dependency(name, self.path_to(target, start), mocks=self.chance(0.8))
            if self.chance(0.3):
                block.enabled = self.condition(config)
            block.skip_outputs = self.chance(0.3)
            if block.mocks and self.chance(0.2):
                block.mocks_for = self.random.choice((["plan"], ["apply", "destroy"]))
            if block.mocks and not block.mocks_for and start and self.chance(0.4):
                config.inputs["id"] = f"dependency.{name}.outputs.id"
            config.dependencies.append(block)
        if self.chance(0.4):
            config.paths = [self.path_to(target, start) for target in self.some(self.targets, 2)]

    def switches(self, config, weight=1.0):
        """What can keep a unit from running."""
        if self.release.since(0, 69):
            if self.chance(0.25 * weight):
                dependencies = self.random.choice((None, None, True, False))
                actions = self.random.choice(_ACTIONS)
                config.exclude = Exclude(self.condition(config), actions, dependencies)
            if self.chance(0.25):
                name = self.random.choice(FEATURES)
                config.features.setdefault(name, self.default(name))
        if self.chance(0.1 * weight):
            config.attributes["prevent_destroy"] = self.condition(config)
        if not self.release.since(1) and self.chance(0.1 * weight):
            config.attributes["skip"] = self.condition(config)

    def common(self, name):
        config = self.tree.shared[f"{LIVE}/_common/{name}.hcl"] = Config()
        self.edges(config, None)
        self.switches(config)
        return name

    def config(self, start, common):
        config = Config()
        if self.chance(0.7):
            config.includes.append(Include("root", 'find_in_parent_folders("root.hcl")'))
        for name in common:
            strategy = self.random.choice((None, "shallow", "deep", "deep", "no_merge"))
            path = f'"{_TOP}/_common/{name}.hcl"'
            config.includes.append(Include(name, path, strategy, self.chance(0.15)))
        self.edges(config, start)
        self.switches(config)
        self.keep_features_shallow(config)
        return config

    def keep_features_shallow(self, config):
        """Terragrunt refuses to merge two defaults deeply unless both are maps."""
        named = set(config.features)
        for include in reversed(config.includes):
            folder = "" if include.label == "root" else "_common/"
            own = self.tree.shared[f"{LIVE}/{folder}{include.label}.hcl"].features
            if include.strategy == "deep" and named & set(own):
                include.strategy = "shallow"
            named |= set(own)

    def unit(self, place, common):
        config = self.tree.units[place] = self.config(place, common)
        if self.chance(0.3):
            module = posixpath.relpath(f"modules/{self.random.choice('mn')}", place)
            config.source = json.dumps(module)
        else:
            self.tree.other[f"{place}/main.tf"] = MODULE
        self.targets.append(place)

    def stack(self, place, common):
        members = self.tree.stacks[place] = self.members(place, "s", common)
        if self.chance(0.4):
            inner = f"{place}/.terragrunt-stack/inner"
            self.tree.stacks["catalog/stacks/inner"] = self.members(inner, "n", common)
            source = json.dumps(posixpath.relpath("catalog/stacks/inner", place))
            members.append(Member("stack", "inner", source, "inner"))
        # 1.0.6 fails a unit that reaches a stack through another one's dependency block.
        if "stack-dependencies" in self.release.experiments and self.chance(0.7):
            block = Dependency("all", self.path_to(place, f"{LIVE}/smoke"), mocks=self.chance(0.8))
            self.tree.units[f"{LIVE}/smoke"] = Config(dependencies=[block])
            self.tree.other[f"{LIVE}/smoke/main.tf"] = MODULE

    def members(self, place, prefix, common):
        members, places = [], []
        for number in range(self.random.randint(1, 3)):
            name = f"{prefix}{number}"
            template = f"catalog/units/{name}"
            config = self.tree.units[template] = self.config(None, self.some(common, 1))
            self.tree.other[f"{template}/main.tf"] = MODULE
            source = json.dumps(posixpath.relpath(template, place))
            if ".terragrunt-stack" in place:  # where a relative one starts differs by release
                relative = self.release.experiments and self.chance(0.5)
                source = (
                    f'"../../units/{name}"' if relative else f'"${{get_repo_root()}}/{template}"'
                )
            member = Member("unit", name, source, name, beside=self.chance(0.2))
            here = f"{place}/{name}" if member.beside else f"{place}/.terragrunt-stack/{name}"
            if places and self.chance(0.6):
                needed = posixpath.relpath(self.random.choice(places), here)
                member.values = {"needs": json.dumps(needed), "on": self.truth()}
                enabled = self.random.choice((None, "values.on", "try(values.absent, true)"))
                config.dependencies.append(Dependency("v", "values.needs", enabled))
            # In a nested stack, 1.0.6 gives unit.NAME.path in the catalog, and fails.
            linked = members and prefix == "s" and "stack-dependencies" in self.release.experiments
            if linked and self.chance(0.6):
                path = f"unit.{self.random.choice(members).name}.path"
                block = Dependency(self.random.choice("xw"), path)
                member.autoinclude = Config(dependencies=[block])
            members.append(member)
            places.append(here)
        self.tree.generated += places
        self.targets += places
        return members
