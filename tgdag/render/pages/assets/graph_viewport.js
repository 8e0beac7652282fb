// Panning and zooming, by mouse, touch and keys.

const MARGIN = 28;
const READABLE_SCALE = 0.7;

class Viewport {
  x = 0;
  y = 0;
  scale = 1;
  #pointers = new Map();
  #dragged = 0;

  constructor(canvas, scene) {
    Object.assign(this, { canvas, scene });
    new ResizeObserver(() => this.measure()).observe(canvas);
    canvas.addEventListener("wheel", (event) => this.#wheel(event), { passive: false });
    canvas.addEventListener("pointerdown", (event) => {
      if (event.button === 0) this.#pointers.set(event.pointerId, event);
      this.#dragged = 0;
    });
    addEventListener("pointermove", (event) => this.#drag(event));
    for (const type of ["pointerup", "pointercancel"]) {
      addEventListener(type, (event) => this.#pointers.delete(event.pointerId));
    }
    // The end of a drag is no click.
    canvas.addEventListener("click", (event) => this.#dragged > 4 && event.stopPropagation(), true);
  }

  /** The frame is kept, since asking for it after each change would lay the scene out each time. */
  measure() {
    this.frame = this.canvas.getBoundingClientRect();
  }

  pan(right, down) {
    this.x += right;
    this.y += down;
    this.scene.setAttribute("transform", `translate(${this.x} ${this.y}) scale(${this.scale})`);
  }

  /** Zooms around a point of the canvas, by default its middle. */
  zoom(factor, x = this.frame.width / 2, y = this.frame.height / 2) {
    const change = Math.min(Math.max(this.scale * factor, 0.001), 4) / this.scale;
    this.scale *= change;
    this.pan((this.x - x) * (change - 1), (this.y - y) * (change - 1));
  }

  /** Shows all of the `area`, or its top left if all of it would be smaller than `least`. */
  fit({ x = 0, y = 0, width, height }, least = 0) {
    const room = { width: this.frame.width - 2 * MARGIN, height: this.frame.height - 2 * MARGIN };
    this.scale = Math.max(Math.min(room.width / width, room.height / height, 1.15), least, 0.001);
    this.x = MARGIN + Math.max(0, room.width - width * this.scale) / 2 - x * this.scale;
    this.y = MARGIN + Math.max(0, room.height - height * this.scale) / 2 - y * this.scale;
    this.pan(0, 0);
  }

  /** Brings a box to the middle, unless it can be read where it is. */
  reveal(box, least = READABLE_SCALE) {
    const { width, height } = this.frame;
    const [x, y] = [this.x + box.x * this.scale, this.y + box.y * this.scale];
    const inside = x > 0 && x + box.width * this.scale < width && y > MARGIN && y < height - MARGIN;
    if (inside && this.scale >= least) return;
    this.scale = Math.max(this.scale, least);
    this.x = width / 2 - (box.x + box.width / 2) * this.scale;
    this.y = height / 2 - box.y * this.scale;
    this.pan(0, 0);
  }

  #wheel(event) {
    event.preventDefault();
    // A pinch on a trackpad arrives as small turns of the wheel with Ctrl held.
    const rate = event.deltaMode ? 0.05 : event.ctrlKey ? 0.01 : 0.002;
    this.#zoomAt(Math.exp(-event.deltaY * rate), event);
  }

  #drag(event) {
    const before = this.#pointers.get(event.pointerId);
    if (!before) return;
    this.#pointers.set(event.pointerId, event);
    const apart = (one, other) => Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
    this.#dragged += apart(event, before);
    const other = [...this.#pointers.values()].find((pointer) => pointer !== event);
    if (other) this.#zoomAt(apart(event, other) / (apart(before, other) || 1), other);
    else this.pan(event.clientX - before.clientX, event.clientY - before.clientY);
  }

  #zoomAt(factor, { clientX, clientY }) {
    this.zoom(factor, clientX - this.frame.left, clientY - this.frame.top);
  }
}

function areaOf(boxes) {
  const least = (value) => boxes.reduce((found, box) => Math.min(found, value(box)), Infinity);
  const [x, y] = [least((box) => box.x), least((box) => box.y - BOX_HEIGHT / 2)];
  const width = -least((box) => x - box.x - box.width);
  return { x, y, width, height: -least((box) => y - box.y - BOX_HEIGHT / 2) };
}

/** The box that an arrow key leads to: the nearest that way, with sideways distance counting more. */
function nextBox(boxes, from, [right, down]) {
  let [nearest, least] = [from, Infinity];
  for (const box of boxes) {
    const [dx, dy] = [box.x - from.x, box.y - from.y];
    const ahead = dx * right + dy * down;
    const distance = ahead + 3 * Math.abs(dx * down + dy * right);
    if (ahead > 1 && distance < least) [nearest, least] = [box, distance];
  }
  return nearest;
}
