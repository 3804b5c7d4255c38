// Paints the part of a flame graph that is in view. The work follows the pixels, not the frames.

const ROW_HEIGHT = 20;
const FONT = "12px system-ui, sans-serif";
const INK_ON_MODULE_COLOUR = "#161a22"; // these colours are light in both themes
const MOST_SCOPES = 6;
const FULL_COLOUR_CHANGE = 0.5;
const SMALL_SHARE = 0.02; // a frame below it is coloured as if it were this large

/**
 * @typedef {object} Scene
 * @property {Tree} tree
 * @property {number} zoom the call that spans the width
 * @property {number} side whose values give the widths
 * @property {number} marked the function whose frames are outlined, or 0
 * @property {Uint8Array | null} matches by function, during a search
 * @property {Uint8Array | null} leadsToMatch by call: its subtree holds a match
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

/**
 * @param {Profile} profile
 * @param {number} id
 * @param {boolean} dark
 */
function functionColour({ functions }, id, dark) {
  if (functions.wait[id]) return "#aebbd0";
  const hue = functions.hue[id];
  const shade = (hue * 7) % 6;
  return dark ? `hsl(${hue} 58% ${62 + shade}%)` : `hsl(${hue} 78% ${73 + shade}%)`;
}

class Painter {
  /**
   * @param {Profile} profile
   * @param {Scene} scene
   * @param {HTMLCanvasElement} canvas
   * @param {number} scroll in pixels
   * @param {number} pointedAt a call, or -1
   */
  constructor(profile, scene, canvas, scroll, pointedAt) {
    this.profile = profile;
    this.scene = scene;
    this.scroll = scroll;
    this.pointedAt = pointedAt;
    this.width = canvas.clientWidth;
    this.height = canvas.clientHeight;
    this.context = startPainting(canvas);
    this.context.font = FONT;
    this.context.textBaseline = "middle";
    const style = getComputedStyle(canvas);
    this.dark = style.colorScheme === "dark";
    /** @type {string[][]} */
    this.coloursByHue = [];
    this.ink = style.getPropertyValue("--ink");
  }

  /**
   * @param {number} call
   * @param {ComparisonData} comparison
   */
  colourOfChange(call, { threshold, totalChange }) {
    const { total } = this.scene.tree;
    const sure = call ? total[SURE_CHANGE][call] : totalChange;
    const before = Math.max(total[BASELINE][call], total[CANDIDATE][call] - sure);
    const change = sure / Math.max(before, SMALL_SHARE * total[BASELINE][0]);
    if (!(Math.abs(change) * 100 > Math.max(threshold, 1e-4))) return changeColour(0, this.dark);
    return changeColour(Math.max(-1, Math.min(1, change / FULL_COLOUR_CHANGE)), this.dark);
  }

  /**
   * The colours of a frame and of its text.
   * @param {number} call
   */
  colours(call) {
    const { profile, scene, dark, ink } = this;
    const id = scene.tree.callee[call];
    if (scene.matches?.[id]) return [dark ? "#a13fc4" : "#e3a1f7", ink];
    if (profile.comparison && !scene.matches) {
      return [this.colourOfChange(call, profile.comparison), ink];
    }
    if (scene.matches || call < Math.max(scene.zoom, 1)) return [changeColour(0, dark), ink];
    const kind = profile.functions.wait[id] ? 0 : profile.functions.hue[id] + 1;
    return (this.coloursByHue[kind] ??= [functionColour(profile, id, dark), INK_ON_MODULE_COLOUR]);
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
   * The whole name, else its brief form, else that without its return type and outer scopes.
   * @param {number} id a function
   * @param {number} room in pixels
   */
  label(id, room) {
    const name = this.profile.functions.name[id];
    if (this.fit(name, room) === name) return name;
    const brief = this.profile.data.functions.brief[id] ?? name;
    const forms = [0, ...scopeEnds(brief).slice(-MOST_SCOPES)].map((start) => brief.slice(start));
    const whole = forms.find((form) => this.fit(form, room) === form);
    return whole ?? this.fit(forms[forms.length - 1], room);
  }

  /**
   * @param {number} call
   * @param {number} x
   * @param {number} width
   */
  box(call, x, width) {
    const { context, scene } = this;
    const id = scene.tree.callee[call];
    const y = scene.tree.depth[call] * ROW_HEIGHT - this.scroll;
    if (y + ROW_HEIGHT < 0) return;
    const [ground, ink] = this.colours(call);
    context.fillStyle = ground;
    context.fillRect(x, y, width > 3 ? width - 1 : width, ROW_HEIGHT - 1);
    if (width > 28) {
      context.fillStyle = ink;
      context.fillText(this.label(id, width - 9), x + 5, y + ROW_HEIGHT / 2);
    }
    const marked = id > 0 && id === scene.marked;
    if (marked || call === this.pointedAt) {
      const line = marked ? 2 : 1;
      context.strokeStyle = this.ink;
      context.lineWidth = line;
      const [across, down] = [Math.max(width - 1 - line, 0), ROW_HEIGHT - 1 - line];
      context.strokeRect(x + line / 2, y + line / 2, across, down);
    }
  }

  frames() {
    const { tree, side, zoom, leadsToMatch } = this.scene;
    const [total, start] = [tree.total[side], tree.start[side]];
    const scale = this.width / total[zoom];
    const rows = Math.ceil((this.scroll + this.height) / ROW_HEIGHT);

    for (let call = zoom; call;) {
      call = tree.parent[call];
      if (tree.depth[call] < rows) this.box(call, 0, this.width);
    }

    // Of the frames that share a pixel only one is painted: the first, or the first to a match.
    const painted = new Float64Array(rows).fill(-1);
    for (let call = zoom; call < tree.end[zoom];) {
      const depth = tree.depth[call];
      const x = (start[call] - start[zoom]) * scale;
      const width = total[call] * scale;
      const claim = Math.floor(x) + (leadsToMatch?.[call] ? 0.5 : 0);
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
}
