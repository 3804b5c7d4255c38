// Numbers and names as people read them.

/** @type {Record<string, [string, number][]>} */
const MULTIPLES = {
  seconds: [
    ["ns", 1e-9],
    ["µs", 1e-6],
    ["ms", 1e-3],
    ["s", 1],
  ],
  bytes: [
    ["B", 1],
    ["KiB", 2 ** 10],
    ["MiB", 2 ** 20],
    ["GiB", 2 ** 30],
    ["TiB", 2 ** 40],
  ],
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
  if (Math.abs(number) >= 1000) return String(Math.round(number)).replace(/\B(?=(\d{3})+$)/g, ",");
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
 * Empty for nothing, so that what matters stands out in a list.
 * @param {number} value
 * @param {number} total
 */
function formatShare(value, total) {
  return value && total ? formatAmount((100 * value) / total, "percent") : "";
}

/**
 * @param {number} value
 * @param {number} total
 * @param {string} unit
 */
function formatWithShare(value, total, unit) {
  return `${formatAmount(value, unit)} (${formatShare(value, total) || "0.0%"})`;
}

/**
 * @param {number} before
 * @param {number} after
 */
function formatGrowth(before, after) {
  if (!before) return after ? "new" : formatChange(0);
  return formatChange((100 * (after - before)) / before);
}

/** @param {string} path */
function baseName(path) {
  return path.slice(Math.max(path.lastIndexOf("/"), path.lastIndexOf("\\")) + 1);
}

// The parts of a name that matter for finding its scopes. Only the last one captures.
const NAME_TOKENS = new RegExp(
  [
    String.raw`[<([{>)\]}]`,
    String.raw`\boperator(?:\(\)| |[^\w\s(]+)`,
    String.raw`\.(?:isra|part|cold|constprop|lto_priv|[cm]?js|ts|py|so)\b`,
    String.raw`(\.(?=<)|(?:::|[./ ])(?=[\p{L}_~$])(?!const\b))`,
  ].join("|"),
  "gu",
);

/**
 * The places at which a name may begin when it must be shorter: after its return type, and after
 * each scope. Suffixes such as ".isra.0", and all that is in brackets, stay with the name.
 * @param {string} name
 */
function scopeEnds(name) {
  const ends = [];
  let depth = 0;
  for (const { 0: token, 1: separator, index = 0 } of name.matchAll(NAME_TOKENS)) {
    if (separator && !depth) ends.push(index + token.length);
    else if ("<([{".includes(token)) depth++;
    else if (">)]}".includes(token)) depth = Math.max(depth - 1, 0);
  }
  return ends;
}
