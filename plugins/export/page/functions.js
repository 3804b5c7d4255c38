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
  /** @type {(name: string, title: string, texts: string[], numbers: Uint32Array) => Column} */
  const repeating = (name, title, texts, numbers) => ({
    ...makeColumn(
      name,
      title,
      "name",
      functions.name.map((_, id) => texts[numbers[id]]),
    ),
    source: { texts, numbers },
  });
  const lines = new Float64Array(functions.line);
  for (let id = 0; id < lines.length; id++) lines[id] ||= NaN;
  const module = repeating("module", "Module", data.modules, functions.module);
  return {
    leading: [
      { ...name, labels: data.functions.label, sorted: true },
      ...(data.modules.length > 1 ? [module] : []),
    ],
    trailing: data.functions.file.length
      ? [
          repeating("file", "File", data.files, functions.file),
          makeColumn("line", "Line", "numeral", lines),
        ]
      : [],
  };
}

/**
 * First the functions with a cost of their own, then those that only call them.
 * @param {Part} part
 * @param {number} metric
 * @param {ReturnType<typeof namingColumns>} naming
 * @returns {Content}
 */
function functionsOfPart(part, metric, naming) {
  const { metrics, functions, waits } = part.profile;
  const { name, unit, kind, sampled } = metrics[metric];
  // A wait's cost is in the row of the code that waits, so its own row has none.
  /** @type {(values: Float64Array) => Float64Array} */
  const ofCode = (values) => {
    for (const id of waits) values[id] = NaN;
    return values;
  };
  const self = ofCode(part.values(metric));
  const inclusive = part.inclusive(metric);
  const columns = [makeColumn(name, name, "amount", self, unit)];
  if (kind === "sum") {
    const factor = part.total(metric) > 0 ? 100 / part.total(metric) : NaN;
    columns.push({ ...makeColumn("percent", "Self", "share", self), factor });
    if (inclusive) {
      columns.push({
        ...makeColumn("inclusive_percent", "With callees", "share", inclusive),
        factor,
      });
    }
  }
  if (sampled && part.profile.findMetric("samples") < 0) {
    const counts = part.ownSums(metric, "count");
    for (let id = 0; id < counts.length; id++) counts[id] = Math.round(counts[id]);
    columns.push(makeColumn("samples", "Samples", "amount", ofCode(counts)));
  }
  metrics.forEach((other, id) => {
    if (id === metric || other.name.endsWith(".inclusive")) return;
    columns.push(makeColumn(other.name, other.name, "amount", ofCode(part.values(id)), other.unit));
  });

  const all = numbersBelow(functions.count);
  const ids = all.subarray(1);
  /** @type {Uint32Array} */
  let rows;
  if (kind === "sum") {
    const reached = part.sumByFunction(metric).total;
    const callers = keepIf(ids, (id) => !self[id] && (reached[id] || inclusive?.[id]));
    const costly = keepIf(ids, (id) => self[id]);
    rows = joined(orderBy(costly, self, true), orderBy(callers, inclusive ?? reached, true));
  } else {
    rows = orderBy(
      keepIf(ids, (id) => !Number.isNaN(self[id])),
      self,
      true,
    );
  }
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
  return {
    columns: sheet.columns,
    rows,
    functions: profile ? findFunctionsOfRows(sheet, profile) : [],
  };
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
  const callers = orderBy(
    keepIf(all.subarray(1), (id) => rowOf[id] < 0),
    after,
    true,
  );
  const rows = joined(judged, callers);
  return { columns: [...namingColumns(profile).leading, ...columns], rows, functions: all };
}
