"""Seeded modules that use every way to make an edge, and that OpenTofu can apply offline."""

from random import Random

PAUSE = 'provisioner "local-exec" {\n command = "sleep 0.0%d"\n}'


def random_module(seed, *, size=14, pauses=False):
    """The files of a root module with local modules up to two deep."""
    files = {}
    _Writer(Random(seed), files, "", pauses).write(size, depth=2)
    return files


class _Writer:
    """Each block may use those written before it, and the blocks are shuffled over two files."""

    def __init__(self, random, files, directory, pauses):
        self.random, self.files, self.directory, self.pauses = random, files, directory, pauses
        self.values = ["var.a", "var.b"]
        self.addresses = []
        self.single = []
        self.blocks = ['variable "a" {\n default = 1\n}', 'variable "b" {\n default = 2\n}']

    def write(self, size, depth):
        for number in range(size):
            kinds = [self.resource] * 4 + [self.local] + [self.call] * (depth > 0)
            self.random.choice(kinds)(f"n{number}", depth)
        for name in "xy":
            self.block(f'output "{name}"', f"value = {self.expression()}", self.depends_on())
        self.random.shuffle(self.blocks)
        self.files[f"{self.directory}main.tf"] = "\n".join(self.blocks[::2]) + "\n"
        self.files[f"{self.directory}more.tofu"] = "\n".join(self.blocks[1::2]) + "\n"

    def block(self, head, *lines):
        self.blocks.append("\n".join([head + " {", *filter(None, lines), "}"]))

    def value(self):
        return self.random.choice(self.values[-12:])

    def expression(self):
        one, other = (f"md5(jsonencode({self.value()}))" for _ in range(2))
        return self.random.choice(
            [
                '"fixed"',
                one,
                f'"${{{one}}}-${{{other}}}"',
                f'false ? {one} : "fixed"',
                f"[for terraform_data in [{{ n0 = {one} }}] : terraform_data.n0]",
                f"{{ ({one}) = try({other}, null) }}",
                f"<<-EOT\n  %{{ if {one} != 0 }}$${{terraform_data.n0.id}}%{{ endif }}\n  EOT",
            ]
        )

    def depends_on(self):
        if not self.addresses or self.random.random() > 0.25:
            return ""
        chosen = self.random.sample(self.addresses, min(2, len(self.addresses)))
        return f"depends_on = [{', '.join(chosen)}]"

    def repetition(self):
        """The meta-argument, and a subscript for one instance."""
        mention = f"length(jsonencode({self.value()}))"
        return self.random.choice(
            [
                *[("", "")] * 4,
                ("count = 2", "[1]"),
                (f"count = true ? 2 : {mention}", "[0]"),
                (f"for_each = {{ k = 1, l = {mention} }}", '["k"]'),
            ]
        )

    def resource(self, name, depth):
        address = f"terraform_data.{name}"
        repetition, key = self.repetition()
        mention = f"jsonencode({self.value()})"
        check = f'condition = {mention} != ""\nerror_message = "Empty."'
        extras = [
            *[""] * 4,
            f'provisioner "local-exec" {{\n command = "echo ${{md5({mention})}}"\n}}',
            f"lifecycle {{\n precondition {{\n{check}\n}}\n ignore_changes = [input]\n}}",
            "lifecycle {\n create_before_destroy = true\n}",
            *(f"lifecycle {{\n replace_triggered_by = [{one}]\n}}" for one in self.single[-1:]),
        ]
        self.block(
            f'resource "terraform_data" "{name}"',
            repetition,
            f"{self.random.choice(['input', 'triggers_replace'])} = {self.expression()}",
            self.depends_on(),
            self.random.choice(extras),
            PAUSE % self.random.randrange(10) if self.pauses else "",
        )
        self.addresses.append(address)
        self.single += [] if key else [address]
        self.values += [f"{address}{key}.id", self.random.choice([address, f"resource.{address}"])]

    def local(self, name, depth):
        self.block("locals", f"{name} = {self.expression()}")
        self.values.append(f"local.{name}")

    def call(self, name, depth):
        inner = _Writer(self.random, self.files, f"{self.directory}{name}/", self.pauses)
        inner.write(self.random.randrange(5), depth - 1)
        repetition, key = self.repetition()
        inputs = [f"{input} = {self.expression()}" for input in "ab" if self.random.random() < 0.8]
        source = f'source = "./{name}"'
        self.block(f'module "{name}"', source, repetition, *inputs, self.depends_on())
        call = f"module.{name}"
        whole = [call, f"{call}[*]", f"({call}{key}).x", f"{call}{key}"]
        self.addresses.append(call)
        self.values += [f"{call}{key}.x", f"{call}{key}.y", self.random.choice(whole)]
