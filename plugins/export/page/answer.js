// The summary's picture of where the cost of the whole run goes.

const TOP_FUNCTIONS = 5;
const TOP_COLOURS = ["#e8792b", "#2f7fd8", "#2fa168", "#9468d8", "#b8931a"];

/**
 * @param {string} title
 * @param {{share: number, colour: string, label: Node | string}[]} parts
 */
function makeDivision(title, parts) {
  const bar = make("div", "division");
  const legend = make("p", "legend");
  for (const { share, colour, label } of parts.filter(({ share }) => share >= 0.0005)) {
    const piece = make("i", "");
    Object.assign(piece.style, { width: `${100 * share}%`, background: colour });
    bar.append(piece);
    legend.append(makeLegendEntry(colour, make("b", "", formatShare(share, 1)), label));
  }
  return make("div", "divided", make("h2", "", title), bar, legend);
}

/**
 * @param {Part} whole
 * @param {Page} page
 */
function makeTopFunctions(whole, page) {
  const { profile } = whole;
  const { metric } = profile.data;
  if (profile.metrics[metric].kind !== "sum" || !(whole.total(metric) > 0)) return [];
  const self = whole.values(metric);
  /** @type {number[]} */
  const top = [];
  for (let id = 1; id < self.length; id++) {
    if (top.length === TOP_FUNCTIONS && self[id] <= self[top[TOP_FUNCTIONS - 1]]) continue;
    top.push(id);
    top.sort((a, b) => self[b] - self[a]).splice(TOP_FUNCTIONS);
  }
  const parts = top.map((id, place) => ({
    share: self[id] / whole.total(metric),
    colour: TOP_COLOURS[place],
    label: makeName(profile.labelOf(id), profile.functions.name[id], () => page.reveal(id)),
  }));
  return [makeDivision(`Most ${profile.metrics[metric].name}, without callees`, parts)];
}

/** @param {Part} whole */
function makeThreadStates(whole) {
  const { profile } = whole;
  if (profile.findMetric("wait_time") < 0) return [];
  const totals = THREAD_STATES.map(({ name }) => profile.findMetric(name)).map((metric) =>
    metric < 0 ? 0 : whole.total(metric),
  );
  const all = totals.reduce((a, b) => a + b);
  const parts = THREAD_STATES.map(({ label, colour }, state) => ({
    share: totals[state] / all,
    colour: `var(${colour})`,
    label,
  }));
  return all > 0 ? [makeDivision("Thread time", parts)] : [];
}
