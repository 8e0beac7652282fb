// Columns of boxes, with what is awaited on the left. Folding changes the graph, so unlike the
// SVG file's layout this one has to run in the page.

const BOX_HEIGHT = 38;
const ROW = BOX_HEIGHT + 14;
const LANE = 12;
const COLUMN_GAP = 64;
const PART_GAP = 32;
const MOST_LANES = 30000; // past this many, long arrows go straight instead of around the boxes
const SWEEPS = 6;

/** Gives each box `x` and `y` and each arrow `lanes`. Returns the size of the sheet. */
function layOut(boxes, arrows, aspect) {
  for (const box of boxes) Object.assign(box, { room: ROW, neighbours: [], left: [], right: [] });
  const between = arrows.filter(({ from, to }) => from !== to);
  for (const { from, to } of between) {
    from.neighbours.push(to);
    to.neighbours.push(from);
  }
  assignColumns(boxes);
  const parts = connectedParts(boxes);
  addLanes(between);
  return pack(parts.map(arrange), aspect);
}

/** Dependencies first. An arrow that closes a cycle is passed over, and so points backwards. */
function dependenciesFirst(boxes) {
  const order = [];
  const seen = new Set();
  const stack = [{ next: boxes.values() }];
  while (stack.length) {
    const { value: box, done } = stack.at(-1).next.next();
    if (done) order.push(stack.pop().box);
    else if (!seen.has(box)) {
      seen.add(box);
      stack.push({ box, next: box.arrows.keys() });
    }
  }
  return order.slice(0, -1);
}

function assignColumns(boxes) {
  const order = dependenciesFirst(boxes);
  order.forEach((box, rank) => Object.assign(box, { rank }));
  const before = (box) => box.neighbours.filter((other) => other.rank < box.rank);
  const after = (box) => box.neighbours.filter((other) => other.rank > box.rank);
  for (const box of order) {
    box.column = before(box).reduce((most, other) => Math.max(most, other.column + 1), 0);
  }
  // A box with more arrows on its right than on its left shortens them by moving right.
  for (const box of order.reverse()) {
    if (after(box).length <= before(box).length) continue;
    box.column = after(box).reduce((least, other) => Math.min(least, other.column - 1), Infinity);
  }
}

function connectedParts(boxes) {
  const parts = [];
  for (const box of boxes) box.part = null;
  for (const box of boxes) {
    if (!box.part) {
      const members = new Set([box]);
      for (const member of members) for (const other of member.neighbours) members.add(other);
      parts.push([]);
      for (const member of members) member.part = parts.at(-1);
    }
    box.part.push(box);
  }
  return parts;
}

/** Arrows of one look to one box share their lanes, which thins out a hub's bundle. */
function addLanes(arrows) {
  const span = ({ from, to }) => Math.abs(from.column - to.column);
  let spare = MOST_LANES;
  for (const arrow of arrows.sort((one, other) => span(one) - span(other))) {
    const step = Math.sign(arrow.from.column - arrow.to.column);
    const shared = ((arrow.to.lanes ??= {})[`${arrow.look} ${step}`] ??= []);
    const wanted = span(arrow) - 1;
    spare -= wanted;
    if (spare < 0) return;
    while (shared.length < wanted) {
      const previous = shared.at(-1) ?? arrow.to;
      const lane = { column: previous.column + step, width: 0, room: LANE, left: [], right: [] };
      join(previous, lane);
      shared.push(lane);
      arrow.to.part.push(lane);
    }
    join(shared[wanted - 1] ?? arrow.to, arrow.from);
    arrow.lanes = { shared, count: wanted };
  }
}

function join(one, other) {
  const [left, right] = one.column < other.column ? [one, other] : [other, one];
  left.right.push(right);
  right.left.push(left);
}

/** Sweeps to and fro, moving each item to the mean height of its neighbours. */
function arrange(items) {
  const sparse = [];
  for (const item of items) (sparse[item.column] ??= []).push(item);
  const columns = sparse.filter(Boolean);
  for (const item of items) item.y = 0;
  columns.forEach((column) => settle(column, () => []));
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) settle(column, (item) => item.left);
    for (const column of columns.toReversed()) settle(column, (item) => item.right);
  }
  for (let sweep = 0; sweep < SWEEPS; sweep++) {
    for (const column of columns) settle(column, (item) => item.left.concat(item.right));
  }
  const top = items.reduce((least, item) => Math.min(least, item.y), Infinity) - BOX_HEIGHT / 2;
  for (const item of items) item.y -= top;
  const height = items.reduce((most, item) => Math.max(most, item.y), 0) + BOX_HEIGHT / 2;
  // In a tall part, wider gaps keep the arrows from running nearly upright.
  const gap = Math.min(Math.max(height / 12, COLUMN_GAP), 3 * COLUMN_GAP);
  let x = 0;
  for (const column of columns) {
    const width = column.reduce((most, item) => Math.max(most, item.width), 0);
    for (const item of column) Object.assign(item, { x, width });
    x += width + gap;
  }
  return { items, width: x - gap, height };
}

/** Items that would overlap form a run, which sits where its members want to be on average. */
function settle(column, neighboursOf) {
  for (const item of column) {
    const around = neighboursOf(item);
    if (around.length) item.y = around.reduce((sum, other) => sum + other.y, 0) / around.length;
  }
  column.sort((one, other) => one.y - other.y);
  const runs = [];
  let stacked = 0;
  for (const item of column) {
    item.offset = stacked + item.room / 2;
    stacked += item.room;
    const run = { sum: item.y - item.offset, count: 1 };
    while (runs.length && runs.at(-1).sum / runs.at(-1).count >= run.sum / run.count) {
      const { sum, count } = runs.pop();
      Object.assign(run, { sum: run.sum + sum, count: run.count + count });
    }
    runs.push(run);
  }
  let index = 0;
  for (const { sum, count } of runs) {
    for (const item of column.slice(index, (index += count))) item.y = sum / count + item.offset;
  }
}

/** Shelves of parts, lone boxes last, on a sheet about `aspect` times as wide as it is high. */
function pack(parts, aspect) {
  parts.sort((one, other) => (one.items.length === 1) - (other.items.length === 1));
  const area = parts.reduce((sum, part) => sum + (part.width + PART_GAP) * (part.height + PART_GAP), 0);
  const room = parts.reduce((most, part) => Math.max(most, part.width), Math.sqrt(area * aspect));
  const sheet = { width: 0, height: 0 };
  let [x, y] = [0, 0];
  for (const part of parts) {
    if (x + part.width > room) [x, y] = [0, sheet.height + PART_GAP];
    for (const item of part.items) Object.assign(item, { x: item.x + x, y: item.y + y });
    sheet.width = Math.max(sheet.width, x + part.width);
    sheet.height = Math.max(sheet.height, y + part.height);
    x += part.width + PART_GAP;
  }
  return sheet;
}
