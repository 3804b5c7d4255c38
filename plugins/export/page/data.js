// The JSON that html.c writes, and the helpers that the other scripts share.

/**
 * @typedef {object} TreeData
 * @property {string} metric
 * @property {string} unit
 * @property {number} sides 2 in a comparison
 * @property {number} threshold a comparison's, in percent
 * @property {[string, string, number, string?][]} functions name, module, hue and brief name
 * @property {number[]} calls depth first: depth, function, own value, and the baseline's if any
 * @property {number[]} changes a comparison's, by call: the change that the evidence supports
 */

/**
 * @typedef {object} Column
 * @property {string} name
 * @property {string} title
 * @property {string} unit
 * @property {"prose" | "name" | "numeral" | "amount" | "share" | "change"} kind
 * @property {(string | number | null)[]} cells
 * @property {Record<number, string>} brief by row: what to show for a long name
 */

/** @typedef {{name: string, title: string, fullHeight: number, columns: Column[]}} SheetData */

/** @typedef {((text: string) => boolean) | null} Query null while nothing is searched for */

/** @type {Record<string, [string, number][]>} */
const MULTIPLES = {
  seconds: [["ns", 1e-9], ["µs", 1e-6], ["ms", 1e-3], ["s", 1]],
  bytes: [["B", 1], ["KiB", 2 ** 10], ["MiB", 2 ** 20], ["GiB", 2 ** 30], ["TiB", 2 ** 40]],
};

/**
 * The symbol and size of the multiple of a unit that suits an amount.
 * @param {string} unit
 * @param {number} amount
 * @returns {[string, number]}
 */
function scaleUnit(unit, amount) {
  if (unit !== "seconds" && unit !== "bytes") return [unit === "count" ? "" : unit, 1];
  const within = MULTIPLES[unit].filter(([, size]) => size <= Math.abs(amount || 1));
  return within.pop() ?? MULTIPLES[unit][0];
}

/** @param {number} number */
function formatNumber(number) {
  if (Math.abs(number) >= 1000) return Math.round(number).toLocaleString("en-US");
  return String(Number(number.toPrecision(4)));
}

/**
 * @param {number} amount
 * @param {string} unit
 */
function formatAmount(amount, unit) {
  if (unit === "percent") return `${amount.toFixed(1)}%`;
  const [symbol, size] = scaleUnit(unit, amount);
  return `${formatNumber(amount / size)} ${symbol}`.trim();
}

/** @param {number} percent */
function formatChange(percent) {
  if (percent === Infinity) return "+∞";
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent).toFixed(1)}%`;
}

/**
 * Makes an element. Strings become text nodes: no name is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function makeButton(label, action) {
  const button = make("button", "", label);
  button.addEventListener("click", action);
  return button;
}

/** A call tree in flat arrays, by call. A call's subtree is the calls from it up to its `end`. */
class Tree {
  /** @param {TreeData} data */
  constructor(data) {
    const stride = 2 + data.sides;
    const count = data.calls.length / stride;
    const sides = () => Array.from({ length: data.sides }, () => new Float64Array(count));
    this.data = data;
    this.count = count;
    this.depth = new Uint32Array(count);
    this.callee = new Uint32Array(count);
    this.parent = new Uint32Array(count);
    this.end = new Uint32Array(count);
    // By side: 0 is the result or the candidate, 1 the baseline.
    this.self = sides();
    this.total = sides();
    this.start = sides();

    /** @type {number[]} */
    const path = [];
    for (let call = 0; call < count; call++) {
      const depth = (this.depth[call] = data.calls[call * stride]);
      this.callee[call] = data.calls[call * stride + 1];
      this.parent[call] = depth ? path[depth - 1] : 0;
      this.end[call] = call + 1;
      path[depth] = call;
    }
    for (let call = count - 1; call > 0; call--) {
      this.end[this.parent[call]] = Math.max(this.end[this.parent[call]], this.end[call]);
    }
    for (let side = 0; side < data.sides; side++) {
      const [self, total, start] = [this.self[side], this.total[side], this.start[side]];
      for (let call = count - 1; call > 0; call--) {
        self[call] = data.calls[call * stride + 2 + side];
        total[call] += self[call];
        total[this.parent[call]] += total[call];
      }
      const next = new Float64Array(count); // where each call's next child starts
      for (let call = 1; call < count; call++) {
        start[call] = next[call] = next[this.parent[call]];
        next[this.parent[call]] += total[call];
      }
    }
  }

  /** @param {number} call */
  name(call) {
    return this.data.functions[this.callee[call]][0];
  }

  /** @param {number} call */
  briefName(call) {
    return this.data.functions[this.callee[call]][3] ?? this.name(call);
  }

  /** @param {number} call */
  module(call) {
    return this.data.functions[this.callee[call]][1];
  }

  /**
   * The children that have a value on a side.
   * @param {number} call
   * @param {number} side
   */
  children(call, side) {
    const children = [];
    for (let child = call + 1; child < this.end[call]; child = this.end[child]) {
      if (this.total[side][child] > 0) children.push(child);
    }
    return children;
  }

  /**
   * How many levels have a value on a side, from the root down through a call's subtree.
   * @param {number} call
   * @param {number} side
   */
  levels(call, side) {
    let deepest = this.depth[call];
    for (let inner = call; inner < this.end[call]; inner++) {
      if (this.depth[inner] > deepest && this.total[side][inner] > 0) deepest = this.depth[inner];
    }
    return deepest + 1;
  }
}
