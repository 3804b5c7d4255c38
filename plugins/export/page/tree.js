// The call trees that a flame graph shows: from the callers down, or from the callees up.

const NARROWEST_SHARE = 1 / 3000; // of the zoomed frame: less than a pixel

/** Flat arrays, by call: depth first, and among siblings the largest first. Call 0 is the root. */
class Tree {
  /**
   * @param {Uint32Array} parent by node; a parent comes before its child
   * @param {Uint32Array} callee by node
   * @param {Float64Array[]} selfs by side (one, or a comparison's three) and node
   */
  constructor(parent, callee, selfs) {
    const totals = selfs.map((self) => sumUpwards(parent, self));
    const [after, before = after] = totals;
    const nodes = numbersBelow(parent.length).subarray(1);
    const shown = keepIf(nodes, (node) => after[node] > 0 || before[node] > 0);
    const { nodeAt, place, size } = depthFirst(parent, largestSiblingsFirst(shown, parent, after));

    this.count = nodeAt.length;
    this.callee = new Uint32Array(this.count);
    this.parent = new Uint32Array(this.count);
    this.depth = new Uint32Array(this.count);
    /** A call's subtree is the calls from it up to its `end`. */
    this.end = new Uint32Array(this.count).fill(this.count);
    for (let call = 1; call < this.count; call++) {
      const node = nodeAt[call];
      this.callee[call] = callee[node];
      this.parent[call] = place[parent[node]];
      this.depth[call] = this.depth[this.parent[call]] + 1;
      this.end[call] = call + size[node];
    }
    this.self = selfs.map((values) => lookUpValues(values, nodeAt));
    this.total = totals.map((values) => lookUpValues(values, nodeAt));
    this.start = this.total.slice(0, SURE_CHANGE).map((total) => this.findStarts(total));
  }

  /** @param {Float64Array} total */
  findStarts(total) {
    const start = new Float64Array(this.count);
    const next = new Float64Array(this.count); // where each call's next child starts
    for (let call = 1; call < this.count; call++) {
      start[call] = next[call] = next[this.parent[call]];
      next[this.parent[call]] += total[call];
    }
    return start;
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

  /**
   * The functions from the root to a call. They name it in the trees of other parts too.
   * @param {number} call
   */
  pathTo(call) {
    const path = [];
    for (let outer = call; outer; outer = this.parent[outer]) path.push(this.callee[outer]);
    return path.reverse();
  }

  /**
   * The call at the end of a path, or as far along it as this tree goes.
   * @param {number[]} path
   * @param {number} side
   */
  follow(path, side) {
    let call = 0;
    for (const id of path) {
      const child = this.children(call, side).find((child) => this.callee[child] === id);
      if (!child) break;
      call = child;
    }
    return call;
  }

  /**
   * A function's widest call within a subtree, or 0.
   * @param {number} id
   * @param {number} within
   * @param {number} side
   */
  widestCall(id, within, side) {
    const total = this.total[side];
    let widest = 0;
    for (let call = within; call < this.end[within]; call++) {
      if (this.callee[call] === id && total[call] > (widest ? total[widest] : 0)) widest = call;
    }
    return widest;
  }
}

/**
 * A frame cannot be less than nothing wide, so negative values count as 0.
 * @param {Part} part
 * @param {number} metric
 */
function topDownTree(part, metric) {
  const { ofStack, parent, callee } = part.stacks.calls;
  const { comparison } = part.profile;
  const selfs = (comparison ? [CANDIDATE, BASELINE, SURE_CHANGE] : [metric]).map((source, side) => {
    const { self } = part.byStack(source);
    const least = side === SURE_CHANGE ? -Infinity : 0;
    const byCall = new Float64Array(parent.length);
    for (let stack = 1; stack < self.length; stack++) {
      byCall[ofStack[stack]] += Math.max(self[stack], least);
    }
    return byCall;
  });
  return new Tree(parent, callee, selfs);
}

/**
 * Under each function, its callers. The whole of such a tree would have a node for each frame of
 * each stack, so it has callers only where they can be seen when `zoom` spans the width.
 * @param {Tree} tree
 * @param {number[]} zoom a path
 * @param {number} side whose values give the widths
 * @param {number} functionCount
 */
function bottomUpTree(tree, zoom, side, functionCount) {
  // Each call with a cost of its own climbs towards the root, and is in one node's list at a time.
  const reached = numbersBelow(tree.count);
  const nextInList = new Uint32Array(tree.count);
  const lastParent = new Int32Array(functionCount).fill(-1);
  const lastNode = new Uint32Array(functionCount);
  const [parent, callee, firstInList, width] = [[0], [0], [0], [tree.total[side][0]]];
  const [after, before = after] = tree.self;
  for (let call = 1; call < tree.count; call++) {
    if (!after[call] && !before[call]) continue;
    nextInList[call] = firstInList[0];
    firstInList[0] = call;
  }

  /** @param {number} node gets its children, and keeps the calls that have reached the root */
  function addCallers(node) {
    let call = firstInList[node];
    firstInList[node] = 0;
    while (call) {
      const next = nextInList[call];
      const id = tree.callee[reached[call]];
      if (id && lastParent[id] !== node) {
        lastParent[id] = node;
        lastNode[id] = parent.length;
        parent.push(node);
        callee.push(id);
        firstInList.push(0);
        width.push(0);
      }
      const target = id ? lastNode[id] : node;
      if (id) width[target] += tree.self[side][call];
      reached[call] = tree.parent[reached[call]];
      nextInList[call] = firstInList[target];
      firstInList[target] = call;
      call = next;
    }
  }

  let zoomed = 0;
  let firstBelow = 1;
  addCallers(0);
  for (const id of zoom) {
    if (lastParent[id] !== zoomed || !width[lastNode[id]]) break;
    [zoomed, firstBelow] = [lastNode[id], parent.length];
    addCallers(zoomed);
  }
  for (let node = firstBelow; node < parent.length; node++) {
    if (width[node] >= NARROWEST_SHARE * width[zoomed]) addCallers(node);
  }

  const selfs = tree.self.map((self) => {
    const byNode = new Float64Array(parent.length);
    for (let node = 1; node < parent.length; node++) {
      for (let call = firstInList[node]; call; call = nextInList[call]) byNode[node] += self[call];
    }
    return byNode;
  });
  return new Tree(new Uint32Array(parent), new Uint32Array(callee), selfs);
}
