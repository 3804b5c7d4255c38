// A function's source lines and its instructions, each with its cost.

const CONTEXT_LINES = 3; // as many as the page holds
const NOTABLE_SHARE = 0.0005;
const NOTABLE_CALLEES = 0.03; // of the costliest row; less is not worth a column
const LONGEST_INSTRUCTION = 15; // in bytes

/**
 * @typedef {object} Listing
 * @property {(Node | string)[]} remarks
 * @property {Rows} [list]
 * @property {number} [hottest] the row to show first
 */

/** @typedef {{self: number, total: number, cells: () => HTMLElement[], className?: string}} CostRow */

/**
 * @param {string} label
 * @param {HTMLElement[]} headings of the cells that follow the costs
 * @param {CostRow[]} rows
 * @param {number} whole
 */
function makeCostList(label, headings, rows, whole) {
  let hottest = 0;
  rows.forEach(({ total }, row) => (hottest = total > rows[hottest].total ? row : hottest));
  const largest = rows[hottest].total;
  const withCallees = rows.some(({ self, total }) => total - self > NOTABLE_CALLEES * largest);
  const costs = [make("th", "", "Self"), ...(withCallees ? [make("th", "", "With callees")] : [])];
  const list = new Rows(label, [...costs, ...headings], PANEL_ROW_HEIGHT);
  list.fill(rows.length, (row) => {
    const { self, total, cells, className } = rows[row];
    const values = withCallees ? [self, total] : [self];
    return make(
      "tr",
      className ?? "",
      ...values.map((v) => makeCostCell(v, whole, largest)),
      ...cells(),
    );
  });
  return { list, hottest };
}

/**
 * The lines of a function that have a cost, by file: the costliest file first.
 * @param {View} view
 */
function findCostlyLines({ part, metric, marked }) {
  const { frames } = part.profile;
  const places = [{ file: 0, line: 0 }];
  const keyOf = new Map();
  const keyOfFrame = new Uint32Array(frames.line.length);
  for (let frame = 1; frame < keyOfFrame.length; frame++) {
    if (frames.function[frame] !== marked || !frames.line[frame]) continue;
    const place = { file: frames.file[frame], line: frames.line[frame] };
    const name = `${place.file}:${place.line}`;
    if (!keyOf.has(name)) keyOf.set(name, places.push(place) - 1);
    keyOfFrame[frame] = keyOf.get(name);
  }
  const keys = lookUp(keyOfFrame, part.stacks.frame);
  const { self, total } = part.byKey(part.byStack(metric), keys, places.length);
  /** @type {Map<number, Map<number, {self: number, total: number}>>} */
  const files = new Map();
  for (const key of largestFirst(total)) {
    const { file, line } = places[key];
    files.set(
      file,
      (files.get(file) ?? new Map()).set(line, { self: self[key], total: total[key] }),
    );
  }
  return files;
}

/**
 * @param {string} path
 * @param {Map<number, {self: number, total: number}>} costs by line
 * @param {Record<number, string>} texts by line
 */
function rowsOfFile(path, costs, texts) {
  const shown = new Set(costs.keys());
  for (const line of costs.keys()) {
    for (let near = line - CONTEXT_LINES; near <= line + CONTEXT_LINES; near++) {
      if (near in texts) shown.add(near);
    }
  }
  const lines = [...shown].sort((a, b) => a - b);
  const spaced = lines.map((line) =>
    (texts[line] ?? "").replace(/^\s+/, (s) => s.replace(/\t/g, "    ")),
  );
  const indent = Math.min(...spaced.filter((text) => text.trim()).map((text) => text.search(/\S/)));
  /** @type {CostRow[]} */
  const rows = lines.map((line, at) => ({
    ...(costs.get(line) ?? { self: 0, total: 0 }),
    className: at && line > lines[at - 1] + 1 ? "after-gap" : "",
    cells: () => [
      make("td", "numeral", String(line)),
      make("td", "text", spaced[at].slice(indent)),
    ],
  }));
  const cells = () => [make("td", ""), make("td", "text muted", path)];
  return [{ self: 0, total: 0, className: "file", cells }, ...rows];
}

/**
 * @param {View} view
 * @param {CodeData} code
 * @returns {Listing}
 */
function listSource(view, code) {
  const { profile } = view.part;
  const files = findCostlyLines(view);
  const lineNote = code.lineNotes[profile.functions.module[view.marked]];
  if (!files.size)
    return { remarks: [lineNote || "The result has no source lines for this function here."] };
  /** @type {(Node | string)[]} */
  const remarks = [];
  const whole = view.part.total(view.metric);
  let withoutLine = view.part.values(view.metric)[view.marked];
  for (const costs of files.values()) for (const { self } of costs.values()) withoutLine -= self;
  if (withoutLine >= NOTABLE_SHARE * whole) {
    remarks.push(
      `${formatShare(withoutLine, whole)} of the total is here at no known line. ${lineNote}`,
    );
  }
  if (code.omitted) remarks.push("The source text was left out of this page.");
  const rows = [...files].flatMap(([file, costs]) => {
    const { lines, notes, warnings } = code.sources[file] ?? { lines: {}, notes: [], warnings: [] };
    remarks.push(
      ...warnings.map((text) => make("span", "warning", ...withCodeMarks(text))),
      ...notes,
    );
    if (!code.omitted && !notes.length && ![...costs.keys()].some((line) => line in lines)) {
      remarks.push("The page holds only the text of the costliest lines.");
    }
    return rowsOfFile(profile.data.files[file], costs, lines);
  });
  const headings = [make("th", "", "Line"), make("th", "text", "Source")];
  return { remarks, ...makeCostList("Source lines", headings, rows, whole) };
}

/**
 * From 1, or 0. A sample's address is that of an instruction; a caller's lies inside its call.
 * @param {Instruction[]} instructions
 * @param {number} address
 */
function instructionAt(instructions, address) {
  let after = 0;
  for (let end = instructions.length; after < end;) {
    const middle = (after + end) >> 1;
    if (instructions[middle][0] <= address) after = middle + 1;
    else end = middle;
  }
  const start = instructions[after - 1]?.[0];
  return address === start || instructions[after]?.[0] - start <= LONGEST_INSTRUCTION ? after : 0;
}

/**
 * The listing that holds most of a function's cost: its own, or one that it was inlined into.
 * @param {View} view
 * @param {CodeData} code
 */
function findListing({ part, metric, marked }, code) {
  const { frames, functions } = part.profile;
  const { total } = part.byStack(metric);
  const stacks = keepIf(
    numbersBelow(total.length),
    (stack) => part.stacks.function[stack] === marked,
  );
  const listings = code.listings.filter(
    (one) => functions.module[one.function] === functions.module[marked],
  );
  const costs = listings.map(({ instructions }) =>
    stacks.reduce((sum, stack) => {
      const inside = instructionAt(instructions, frames.address[part.stacks.frame[stack]]);
      return inside ? sum + total[stack] : sum;
    }, 0),
  );
  const most = Math.max(0, ...costs);
  const costliest = listings.filter((_, at) => most > 0 && costs[at] === most);
  return costliest.find((listing) => listing.function === marked) ?? costliest[0];
}

/**
 * @param {Instruction} instruction
 * @param {Instruction | undefined} before
 * @param {string} usualFile whose name goes without saying
 */
function makeInstructionCells(
  [address, text, loopDepth, startsLoop, file, line],
  before,
  usualFile,
) {
  const newLine = line && (line !== before?.[5] || file !== before[4]);
  const place = file === usualFile ? String(line) : `${file}:${line}`;
  const loops = "│".repeat(Math.max(loopDepth - startsLoop, 0)) + (startsLoop ? "┌" : "");
  return [
    make("td", "numeral", address.toString(16)),
    make("td", "text", make("span", "loops", loops), text),
    make("td", "text muted", newLine ? place : ""),
  ];
}

/**
 * @param {View} view
 * @param {CodeData} code
 * @returns {Listing}
 */
function listInstructions(view, code) {
  if (code.omitted) return { remarks: ["Machine code was left out of this page."] };
  const { part, metric, marked } = view;
  const { profile } = part;
  const listing = findListing(view, code);
  if (!listing) {
    const why = code.listings.length
      ? "The page holds the machine code of the functions with the most cost of their own."
      : "The page holds no machine code.";
    return { remarks: [why] };
  }
  const { instructions } = listing;
  const { frames, functions } = profile;
  const keyOfFrame = new Uint32Array(frames.address.length);
  for (let frame = 1; frame < keyOfFrame.length; frame++) {
    if (functions.module[frames.function[frame]] !== functions.module[marked]) continue;
    keyOfFrame[frame] = instructionAt(instructions, frames.address[frame]);
  }
  const keys = lookUp(keyOfFrame, part.stacks.frame);
  const { self, total } = part.byKey(part.byStack(metric), keys, instructions.length + 1);
  const usualFile = baseName(profile.data.files[functions.file[marked]]);
  const rows = instructions.map((instruction, at) => ({
    self: self[at + 1],
    total: total[at + 1],
    cells: () => makeInstructionCells(instruction, instructions[at - 1], usualFile),
  }));
  const remarks = [];
  if (listing.function !== marked) {
    remarks.push(
      `Inlined into ${profile.labelOf(listing.function)}, which is shown with all of its cost.`,
    );
  }
  if (profile.metrics[metric].sampled)
    remarks.push("A cost often belongs to the instruction before.");
  const headings = [
    make("th", "", "Address"),
    make("th", "text", "Instruction"),
    make("th", "text", "Line"),
  ];
  return { remarks, ...makeCostList("Instructions", headings, rows, part.total(metric)) };
}
