// What the tables hold: a result's functions for the chosen part, and the sheets that profmux wrote.

/**
 * @param {string} name
 * @param {string} title
 * @param {Column["kind"]} kind
 * @param {Column["cells"]} cells
 * @returns {Column}
 */
function makeColumn(name, title, kind, cells, unit = kind === "share" ? "percent" : "") {
  return { name, title, kind, cells, unit };
}

/**
 * The columns that say which function a row is about. Rows are numbered like the functions.
 * @param {Profile} profile
 */
function namingColumns({ functions, data }) {
  const name = makeColumn("function", "Function", "function", functions.name);
  /** @type {(texts: string[], numbers: Uint32Array) => string[]} */
  const spell = (texts, numbers) => functions.name.map((_, id) => texts[numbers[id]]);
  const lines = new Float64Array(functions.line).map((line) => line || NaN);
  const module = makeColumn("module", "Module", "name", spell(data.modules, functions.module));
  return {
    leading: [
      { ...name, labels: data.functions.label, sorted: true },
      ...(data.modules.length > 1 ? [module] : []),
    ],
    trailing: data.functions.file.length
      ? [
          makeColumn("file", "File", "name", spell(data.files, functions.file)),
          makeColumn("line", "Line", "numeral", lines),
        ]
      : [],
  };
}

/**
 * @param {Float64Array} values
 * @param {number} total
 */
function toPercent(values, total) {
  return values.map((value) => (total > 0 ? (100 * value) / total : NaN));
}

/**
 * First the functions with a cost of their own, then those that only call them.
 * @param {Part} part
 * @param {number} metric
 * @param {ReturnType<typeof namingColumns>} naming
 * @returns {Content}
 */
function functionsOfPart(part, metric, naming) {
  const { metrics, functions } = part.profile;
  const { name, unit, kind, sampled } = metrics[metric];
  // A wait's cost is in the row of the code that waits, so its own row has none.
  /** @type {(values: Float64Array) => Float64Array} */
  const ofCode = (values) => values.map((value, id) => (functions.wait[id] ? NaN : value));
  const self = ofCode(part.values(metric));
  const inclusive = part.inclusive(metric);
  const columns = [makeColumn(name, name, "amount", self, unit)];
  if (kind === "sum") {
    const total = part.total(metric);
    columns.push(makeColumn("percent", "Self", "share", toPercent(self, total)));
    if (inclusive) {
      columns.push(makeColumn("inclusive_percent", "With callees", "share", toPercent(inclusive, total)));
    }
  }
  if (sampled && part.profile.findMetric("samples") < 0) {
    const counts = part.sumByFunction(metric, "count").self.map(Math.round);
    columns.push(makeColumn("samples", "Samples", "amount", ofCode(counts)));
  }
  metrics.forEach((other, id) => {
    if (id === metric || other.name.endsWith(".inclusive")) return;
    columns.push(makeColumn(other.name, other.name, "amount", ofCode(part.values(id)), other.unit));
  });

  const all = numbersBelow(functions.count);
  const reached = kind === "sum" ? part.sumByFunction(metric).total : self;
  let rows = keepIf(all.subarray(1), (id) =>
    kind === "sum" ? self[id] || reached[id] || inclusive?.[id] : !Number.isNaN(self[id]),
  );
  if (inclusive) rows = orderBy(rows, inclusive, true);
  rows = orderBy(rows, self, true);
  return { columns: [...naming.leading, ...columns, ...naming.trailing], rows, functions: all };
}

/**
 * By row: the function of the profile that it names, or 0.
 * @param {SheetData} sheet
 * @param {Profile} profile
 */
function findFunctionsOfRows({ columns }, profile) {
  const names = columns.find(({ kind }) => kind === "function");
  const modules = columns.find(({ name }) => name === "module");
  if (!names) return [];
  const known = profile.functionsByName();
  return Array.from(names.cells, (name, row) => {
    const candidates = modules ? [baseName(String(modules.cells[row]))] : profile.data.modules;
    const module = candidates.find((module) => known.has(`${module}\n${name}`));
    return known.get(`${module}\n${name}`) ?? 0;
  });
}

/**
 * @param {SheetData} sheet
 * @param {Profile | null} profile
 * @returns {Content}
 */
function contentOfSheet(sheet, profile) {
  const rows = numbersBelow(sheet.columns[0].cells.length);
  return { columns: sheet.columns, rows, functions: profile ? findFunctionsOfRows(sheet, profile) : [] };
}

/**
 * The judged rows of a comparison, which are about a function's own cost, and then the functions
 * that only call them. So each frame of the graph has a row.
 * @param {SheetData} sheet
 * @param {Part} part
 * @returns {Content}
 */
function functionsOfComparison(sheet, part) {
  const { profile } = part;
  const judged = findFunctionsOfRows(sheet, profile);
  if (judged.includes(0)) return contentOfSheet(sheet, profile);
  const all = numbersBelow(profile.functions.count);
  const rowOf = new Int32Array(all.length).fill(-1);
  judged.forEach((id, row) => (rowOf[id] = row));
  /** @type {Column[]} */
  const columns = sheet.columns
    .filter(({ name }) => name !== "function" && name !== "module")
    .map((column) => {
      const empty = isText(column) ? "" : null;
      return { ...column, cells: Array.from(rowOf, (row) => column.cells[row] ?? empty) };
    });
  const [before, after] = [BASELINE, CANDIDATE].map((side) => part.sumByFunction(side).total);
  if (profile.data.hasStacks) {
    const { unit } = profile.metrics[CANDIDATE];
    columns.push(
      makeColumn("baseline_inclusive", "With callees: baseline", "amount", before, unit),
      makeColumn("candidate_inclusive", "candidate", "amount", after, unit),
    );
  }
  const callers = orderBy(keepIf(all.subarray(1), (id) => rowOf[id] < 0), after, true);
  const rows = new Uint32Array(judged.length + callers.length);
  rows.set(judged);
  rows.set(callers, judged.length);
  return { columns: [...namingColumns(profile).leading, ...columns], rows, functions: all };
}
