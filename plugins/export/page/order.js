// Sorting and summing long lists. With 100,000 rows, the methods of typed arrays that call a
// function for each item, such as sort() and map(), are too slow.

const DIGIT_BITS = 16;
const SMALLEST_RADIX_SORT = 500;
const LARGEST_INSERTION_SORT = 32;

/** @param {number} count */
function numbersBelow(count) {
  const numbers = new Uint32Array(count);
  for (let number = 0; number < count; number++) numbers[number] = number;
  return numbers;
}

/**
 * Each item's value as four digits, the lowest first, that sort like the value, and NaN last.
 * @param {Uint32Array} items
 * @param {Float64Array} values
 * @param {boolean} descending
 */
function sortableDigits(items, values, descending) {
  const signed = new Float64Array(items.length);
  const digits = new Uint16Array(signed.buffer);
  for (let at = 0; at < items.length; at++) {
    const value = descending ? -values[items[at]] : values[items[at]];
    signed[at] = value || 0;
    // The bits of a negative number grow as it falls.
    if (Number.isNaN(value))
      for (let digit = 0; digit < 4; digit++) digits[4 * at + digit] = 0xffff;
    else if (value < 0) for (let digit = 0; digit < 4; digit++) digits[4 * at + digit] ^= 0xffff;
    else digits[4 * at + 3] ^= 0x8000;
  }
  return digits;
}

/**
 * One pass of a radix sort.
 * @param {Uint32Array} places
 * @param {Uint16Array} digits
 * @param {number} digit
 */
function orderByDigit(places, digits, digit) {
  const starts = new Uint32Array(2 ** DIGIT_BITS + 1);
  for (let at = digit; at < digits.length; at += 4) starts[digits[at] + 1]++;
  if (starts[digits[digit] + 1] === places.length) return places; // all have the same
  for (let at = 1; at < starts.length; at++) starts[at] += starts[at - 1];
  const ordered = new Uint32Array(places.length);
  for (let at = 0; at < places.length; at++) {
    ordered[starts[digits[4 * places[at] + digit]]++] = places[at];
  }
  return ordered;
}

/**
 * Items of equal value keep their order, and NaN comes last.
 * @param {Uint32Array} items
 * @param {Float64Array} values by item
 * @param {boolean} descending
 */
function orderBy(items, values, descending) {
  if (items.length < SMALLEST_RADIX_SORT) {
    const sign = descending ? -1 : 1;
    const isEmpty = (/** @type {number} */ item) => Number(Number.isNaN(values[item]));
    const compare = (/** @type {number} */ a, /** @type {number} */ b) =>
      isEmpty(a) - isEmpty(b) || sign * (values[a] - values[b]) || 0;
    return new Uint32Array([...items].sort(compare));
  }
  const digits = sortableDigits(items, values, descending);
  /** @type {Uint32Array} */
  let places = numbersBelow(items.length);
  for (let digit = 0; digit < 4; digit++) places = orderByDigit(places, digits, digit);
  return lookUp(items, places);
}

/**
 * For each index, the table's entry.
 * @param {Uint32Array} table
 * @param {Uint32Array} indexes
 */
function lookUp(table, indexes) {
  const found = new Uint32Array(indexes.length);
  for (let at = 0; at < indexes.length; at++) found[at] = table[indexes[at]];
  return found;
}

/**
 * @param {Float64Array} table
 * @param {Uint32Array} indexes
 */
function lookUpValues(table, indexes) {
  const found = new Float64Array(indexes.length);
  for (let at = 0; at < indexes.length; at++) found[at] = table[indexes[at]];
  return found;
}

/**
 * @param {ArrayLike<number>} first
 * @param {ArrayLike<number>} second
 */
function joined(first, second) {
  const both = new Uint32Array(first.length + second.length);
  both.set(first);
  both.set(second, first.length);
  return both;
}

/**
 * The items whose value is above 0, the largest first.
 * @param {Float64Array} values
 */
function largestFirst(values) {
  return orderBy(
    keepIf(numbersBelow(values.length), (item) => values[item] > 0),
    values,
    true,
  );
}

/**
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
 * The nodes, with siblings together and the largest of them first. Most families are small, and
 * sorting each by itself is then much quicker than sorting all nodes.
 * @param {Uint32Array} nodes
 * @param {Uint32Array} parent by node
 * @param {Float64Array} values by node
 */
function largestSiblingsFirst(nodes, parent, values) {
  const next = new Uint32Array(parent.length + 1); // by parent: the place of its next child
  for (let at = 0; at < nodes.length; at++) next[parent[nodes[at]] + 1]++;
  for (let node = 1; node < next.length; node++) next[node] += next[node - 1];
  const starts = next.slice();
  const ordered = new Uint32Array(nodes.length);
  for (let at = 0; at < nodes.length; at++) {
    const node = nodes[at];
    const family = parent[node];
    let place = next[family]++;
    if (starts[family + 1] - starts[family] <= LARGEST_INSERTION_SORT) {
      for (; place > starts[family] && values[ordered[place - 1]] < values[node]; place--) {
        ordered[place] = ordered[place - 1];
      }
    }
    ordered[place] = node;
  }
  for (let family = 0; family < parent.length; family++) {
    if (starts[family + 1] - starts[family] <= LARGEST_INSERTION_SORT) continue;
    const siblings = ordered.subarray(starts[family], starts[family + 1]);
    siblings.set(orderBy(siblings, values, true));
  }
  return ordered;
}

/**
 * Puts a tree in depth-first order, in which a node's subtree is the `size` nodes from its `place`.
 * @param {Uint32Array} parent by node; a parent comes before its child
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
 * @param {Uint32Array} parent
 * @param {Float64Array} values
 */
function sumUpwards(parent, values) {
  const totals = values.slice();
  for (let node = totals.length - 1; node > 0; node--) totals[parent[node]] += totals[node];
  return totals;
}
