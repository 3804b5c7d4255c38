// Paints the part of a flame graph that is in view. The work follows the pixels, not the frames.

const ROW_HEIGHT = 20;
const AXIS_HEIGHT = 24;
const FONT = "12px system-ui, sans-serif";
const INK_ON_MODULE_COLOUR = "#161a22"; // these colours are light in both themes
const MAX_SCOPES = 6;
const FULL_COLOUR_CHANGE = 0.5;
const SMALL_SHARE = 0.02; // a frame below it is coloured as if it were this large

/**
 * @typedef {object} View
 * @property {number} zoom the call that spans the width
 * @property {number} side whose values give the widths
 * @property {number} selected a call, or -1
 * @property {Uint8Array | null} matches by function, during a search
 * @property {Uint8Array | null} leadsToMatch by call: its subtree holds a match
 * @property {number} scroll in pixels
 */

/**
 * @param {number} change from -1 (better) to 1 (worse)
 * @param {boolean} dark
 */
function changeColour(change, dark) {
  const strength = Math.abs(change);
  if (!strength) return dark ? "#39404e" : "#e1e4eb";
  const lightness = dark ? 30 + 16 * strength : 89 - 23 * strength;
  return `hsl(${change > 0 ? 4 : 212} ${dark ? 30 + 42 * strength : 85}% ${lightness}%)`;
}

class Painter {
  /**
   * @param {Tree} tree
   * @param {HTMLCanvasElement} canvas
   * @param {View} view
   */
  constructor(tree, canvas, view) {
    this.tree = tree;
    this.view = view;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    canvas.width = Math.round(this.width * devicePixelRatio);
    canvas.height = Math.round(this.height * devicePixelRatio);
    this.context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    this.context.scale(devicePixelRatio, devicePixelRatio);
    this.context.font = FONT;
    this.context.textBaseline = "middle";
    const style = getComputedStyle(canvas);
    this.dark = style.colorScheme === "dark";
    this.ink = style.getPropertyValue("--ink");
    this.muted = style.getPropertyValue("--muted");
    this.ground = style.getPropertyValue("--card");
  }

  /** @param {number} call */
  colour(call) {
    const { tree, view, dark } = this;
    if (view.matches) {
      if (view.matches[tree.callee[call]]) return dark ? "#a13fc4" : "#e3a1f7";
      return changeColour(0, dark);
    }
    if (tree.data.sides === 2) {
      const sure = tree.data.changes[call];
      const before = Math.max(tree.total[1][call], tree.total[0][call] - sure);
      const change = sure / Math.max(before, SMALL_SHARE * tree.total[1][0]);
      if (!(Math.abs(change) * 100 > tree.data.threshold)) return changeColour(0, dark);
      return changeColour(Math.max(-1, Math.min(1, change / FULL_COLOUR_CHANGE)), dark);
    }
    if (!call) return changeColour(0, dark);
    const hue = tree.data.functions[tree.callee[call]][2];
    const shade = (hue * 7) % 6;
    return dark ? `hsl(${hue} 58% ${62 + shade}%)` : `hsl(${hue} 78% ${73 + shade}%)`;
  }

  /**
   * @param {string} text
   * @param {number} room in pixels
   */
  fit(text, room) {
    let shown = text.slice(0, Math.ceil(room / 3));
    let width = this.context.measureText(shown).width;
    if (shown === text && width <= room) return text;
    while (shown && width > room - 10) {
      shown = shown.slice(0, Math.min(shown.length - 1, (shown.length * (room - 10)) / width));
      width = this.context.measureText(shown).width;
    }
    return shown && `${shown}…`;
  }

  /**
   * The whole name, else its brief form, else that without its scope.
   * @param {number} call
   * @param {number} room in pixels
   */
  label(call, room) {
    const name = this.tree.name(call);
    if (this.fit(name, room) === name) return name;
    let parts = this.tree.briefName(call).split("::").slice(-MAX_SCOPES);
    while (parts.length > 1 && this.fit(parts.join("::"), room) !== parts.join("::")) {
      parts = parts.slice(1);
    }
    return this.fit(parts.join("::"), room);
  }

  /**
   * @param {number} call
   * @param {number} x
   * @param {number} width
   */
  box(call, x, width) {
    const { context, tree, view } = this;
    const y = AXIS_HEIGHT + tree.depth[call] * ROW_HEIGHT - view.scroll;
    if (y + ROW_HEIGHT < AXIS_HEIGHT) return;
    context.fillStyle = this.colour(call);
    context.globalAlpha = call < view.zoom ? 0.65 : 1; // callers of the zoomed frame are faded
    context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    context.globalAlpha = 1;
    if (width > 28) {
      const byModule = call && !view.matches && tree.data.sides === 1;
      context.fillStyle = byModule ? INK_ON_MODULE_COLOUR : this.ink;
      context.fillText(this.label(call, width - 9), x + 5, y + ROW_HEIGHT / 2);
    }
    if (call === view.selected) {
      context.strokeStyle = this.ink;
      context.strokeRect(x + 0.5, y + 0.5, Math.max(width - 2, 1), ROW_HEIGHT - 2);
    }
  }

  frames() {
    const { tree, view } = this;
    const [total, start] = [tree.total[view.side], tree.start[view.side]];
    const scale = this.width / total[view.zoom];
    const rows = Math.ceil((view.scroll + this.height - AXIS_HEIGHT) / ROW_HEIGHT);

    for (let call = view.zoom; call; ) {
      call = tree.parent[call];
      if (tree.depth[call] < rows) this.box(call, 0, this.width);
    }

    // Of the frames that share a pixel only one is painted: the first, or the first to a match.
    const painted = new Float64Array(rows).fill(-1);
    for (let call = view.zoom; call < tree.end[view.zoom]; ) {
      const depth = tree.depth[call];
      const x = (start[call] - start[view.zoom]) * scale;
      const width = total[call] * scale;
      const claim = Math.floor(x) + (view.leadsToMatch?.[call] ? 0.5 : 0);
      if (depth >= rows || !width || (width < 1 && claim <= painted[depth])) {
        call = tree.end[call];
        continue;
      }
      if (width < 1) {
        painted[depth] = claim;
        this.box(call, Math.floor(x), 1);
      } else {
        this.box(call, x, width);
      }
      call++;
    }
  }

  axis() {
    const { context, tree, view } = this;
    const span = tree.total[view.side][view.zoom];
    const [symbol, size] = scaleUnit(tree.data.unit, span);
    const rough = span / size / Math.max(2, this.width / 150);
    const power = 10 ** Math.floor(Math.log10(rough));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
    context.fillStyle = this.ground;
    context.fillRect(0, 0, this.width, AXIS_HEIGHT);
    context.fillStyle = this.muted;
    for (let tick = 0; tick * step * size < span; tick++) {
      const x = Math.round(((tick * step * size) / span) * this.width);
      const label = `${formatNumber(tick * step)} ${symbol || (tick ? "" : tree.data.metric)}`;
      context.fillRect(x, 6, 1, AXIS_HEIGHT - 9);
      if (x + 5 + context.measureText(label).width < this.width) context.fillText(label, x + 5, 12);
    }
  }
}
