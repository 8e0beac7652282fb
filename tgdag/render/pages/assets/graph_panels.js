// The outline on the left and the details on the right.

const MOST_RESULTS = 200;
const MOST_OPEN_MOCKS = 3;

function outlineList(directory, view) {
  const row = (entry) => {
    const name = entry.path.slice(directory.path.length);
    if (!entry.children) return html("li", {}, unitButton(entry, name, view));
    const open = view.isOpen(entry);
    const button = html(
      "button",
      { class: "path", "data-path": entry.path, "aria-expanded": open, onclick: () => view.toggle(entry) },
      name,
      html("span", { class: "muted" }, ` ${entry.size.toLocaleString("en")}`),
    );
    return html("li", {}, button, open && outlineList(entry, view));
  };
  return html("ul", {}, [...directory.children].map(row));
}

function unitButton(unit, text, view) {
  return filled(
    pathButton(text, () => view.select(unit)),
    { title: unit.path, "data-path": unit.path, "aria-current": unit === view.unit },
    [],
  );
}

function resultList(found, view) {
  const rows = found.slice(0, MOST_RESULTS).map((unit) => html("li", {}, unitButton(unit, unit.path, view)));
  const cut = found.length > MOST_RESULTS ? `; the first ${MOST_RESULTS} are listed` : "";
  return [
    html("p", { class: "muted", role: "status" }, `${counted(found.length, "unit")} found${cut}`),
    html("ul", {}, rows),
  ];
}

const tag = (text) => html("span", { class: "tag" }, text);

function mocksBlock({ outputs, allowed_commands: commands, merge_strategy: strategy }) {
  const allowed = commands ? commands.join(", ") || "every command" : "commands that cannot be told";
  const merged = strategy && strategy !== "no_merge" ? `, merged with real outputs (${strategy})` : "";
  const lines = Object.entries(outputs ?? {}).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  return html(
    "details",
    lines.length <= MOST_OPEN_MOCKS ? { open: "" } : {},
    html("summary", {}, `${outputs ? counted(lines.length, "mock output") : "Mocks"} for ${allowed}${merged}`),
    html("pre", {}, outputs ? lines.join("\n") || "{}" : "(cannot be worked out)"),
  );
}

function edgeItem(edge, other, view) {
  const declared = ({ name, ...at }) =>
    html("code", {}, `${name === null ? "dependencies.paths" : `dependency "${name}"`}\n${place(at)}`);
  return html(
    "li",
    {},
    pathButton(other.path, () => view.select(other)),
    edge.kind === "order-only" && tag("order only"),
    edge.cycle && tag("cycle"),
    edge.implied && tag("implied"),
    edge.declarations.map(declared),
    edge.outputs.length > 0 && html("code", {}, `for ${edge.outputs.map((name) => (name === "*" ? "all outputs" : name)).join(", ")}`),
    edge.mocks.map(mocksBlock),
  );
}

const findingsOf = (path) =>
  data.findings.filter((finding) => finding.unit === path || finding.other_units.includes(path));

function unitDetails(chains, view) {
  const { unit } = chains;
  const directory = unit.directories.at(-1);
  const findings = findingsOf(unit.path);
  const heading = (look, title, direct, all) =>
    html("h3", { class: look }, `${title}: ${direct.length} direct, ${all.size - 1} in all`);
  return [
    closeButton(() => view.select(null)),
    html("h2", {}, unit.path),
    html("p", {}, unit.marks.map((mark) => tag(data.meanings[mark]))),
    unit.notes.map((note) => html("p", { class: "muted" }, note)),
    directory && html("button", { onclick: () => view.toggle(directory) }, `Fold ${directory.path}`),
    findings.length > 0 && [html("h3", {}, "Findings"), findings.map(findingBlock)],
    heading("dependency", "Dependencies", unit.dependencies, chains.dependencies),
    html("ul", {}, unit.dependencies.map((edge) => edgeItem(edge, edge.to, view))),
    heading("dependent", "Dependents", unit.dependents, chains.dependents),
    html("ul", {}, unit.dependents.map((edge) => edgeItem(edge, edge.from, view))),
  ];
}
