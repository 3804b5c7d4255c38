// Sorting. With 100,000 rows, a sort that calls a function for each comparison is too slow.

const DIGIT_BITS = 16;

/** @param {number} count */
function numbersBelow(count) {
  const numbers = new Uint32Array(count);
  for (let number = 0; number < count; number++) numbers[number] = number;
  return numbers;
}

/**
 * Each value as four digits, the lowest first, that sort like the value, and NaN last.
 * @param {Float64Array} values
 * @param {boolean} descending
 */
function sortableDigits(values, descending) {
  const signed = new Float64Array(values.length);
  const digits = new Uint16Array(signed.buffer);
  for (let item = 0; item < values.length; item++) {
    const value = descending ? -values[item] : values[item];
    signed[item] = value || 0;
    // The bits of a negative number grow as it falls.
    if (Number.isNaN(value)) digits.fill(0xffff, 4 * item, 4 * item + 4);
    else if (value < 0) for (let at = 4 * item; at < 4 * item + 4; at++) digits[at] ^= 0xffff;
    else digits[4 * item + 3] ^= 0x8000;
  }
  return digits;
}

/**
 * A radix sort. Items of equal value keep their order.
 * @param {Uint32Array} items
 * @param {Float64Array} values by item
 * @param {boolean} descending
 */
function orderBy(items, values, descending) {
  const digits = sortableDigits(values, descending);
  let from = items.slice();
  let to = from.slice();
  for (let digit = 0; digit < 4; digit++) {
    const starts = new Uint32Array(2 ** DIGIT_BITS + 1);
    for (let at = 0; at < from.length; at++) starts[digits[4 * from[at] + digit] + 1]++;
    for (let at = 1; at < starts.length; at++) starts[at] += starts[at - 1];
    for (let at = 0; at < from.length; at++) to[starts[digits[4 * from[at] + digit]]++] = from[at];
    [from, to] = [to, from];
  }
  return from;
}

/**
 * The items whose value is above 0, the largest first.
 * @param {Float64Array} values
 */
function largestFirst(values) {
  return orderBy(keepIf(numbersBelow(values.length), (item) => values[item] > 0), values, true);
}

/**
 * As filter(), which is several times slower on a typed array.
 * @param {Uint32Array} items
 * @param {(item: number) => unknown} wanted
 */
function keepIf(items, wanted) {
  const kept = new Uint32Array(items.length);
  let count = 0;
  for (let at = 0; at < items.length; at++) if (wanted(items[at])) kept[count++] = items[at];
  return kept.subarray(0, count);
}

/**
 * Puts a tree in depth-first order, in which a node's subtree is the `size` nodes from its `place`.
 * @param {ArrayLike<number>} parent by node; a parent comes before its child
 * @param {Uint32Array} nodes those to place, without the root; siblings get this order
 */
function depthFirst(parent, nodes) {
  const size = new Uint32Array(parent.length);
  size[0] = 1;
  for (let at = 0; at < nodes.length; at++) size[nodes[at]] = 1;
  for (let node = parent.length - 1; node > 0; node--) size[parent[node]] += size[node];

  const place = new Uint32Array(parent.length);
  const taken = new Uint32Array(parent.length); // by node: the size of its children so far
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    place[node] = 1 + taken[parent[node]];
    taken[parent[node]] += size[node];
  }
  const nodeAt = new Uint32Array(size[0]);
  for (let node = 1; node < parent.length; node++) {
    if (size[node]) nodeAt[(place[node] += place[parent[node]])] = node;
  }
  return { nodeAt, place, size };
}

/**
 * By node: its value with those of all nodes below it.
 * @param {ArrayLike<number>} parent
 * @param {Float64Array} values
 */
function sumUpwards(parent, values) {
  const totals = values.slice();
  for (let node = totals.length - 1; node > 0; node--) totals[parent[node]] += totals[node];
  return totals;
}
