// A table that can be sorted and searched.

/**
 * @typedef {object} Content
 * @property {Column[]} columns
 * @property {Uint32Array} rows those to show, in the order that they have before any sorting
 * @property {ArrayLike<number>} [functions] by row: its function in the profile, or 0
 */

class Table {
  /**
   * @param {{name: string, title: string, leftOut: number}} about
   * @param {Page} page
   */
  constructor(about, page) {
    this.about = about;
    this.page = page;
    this.sortKey = about.name === "functions" ? "sort" : `sort_${about.name}`;
    this.marked = 0;
    this.matching = 0;
    this.list = new Rows(about.title, [], TABLE_ROW_HEIGHT);
    this.status = make("span", "status");
    const bar = make("div", "bar", make("h2", "", about.title), this.status);
    this.element = make("section", "sheet", bar, this.list.element);
    this.element.dataset.name = about.name;
    this.sorted = remembered(sortRows);
    this.showRows = remembered(this.fillRows.bind(this));
    this.layout = "";
  }

  /**
   * @param {Content} content
   * @param {{search: Search, marked: number}} view
   */
  show(content, { search, marked }) {
    const sort = this.page.address.text(this.sortKey);
    this.marked = marked;
    this.showHeadings(content.columns, sort);
    this.showRows(content, this.sorted(content, sort), search);
    for (const row of this.list.body.rows) this.markRow(row);
  }

  /** @param {HTMLElement} row */
  markRow(row) {
    row.classList.toggle("marked", this.marked > 0 && row.dataset.function === String(this.marked));
  }

  /**
   * The buttons stay while the columns do, so that they keep the keyboard's focus.
   * @param {Column[]} columns
   * @param {string} sort a column's name, after a "-" for descending
   */
  showHeadings(columns, sort) {
    const row = this.list.table.rows[0];
    const layout = JSON.stringify(columns.map(({ name }) => name));
    if (layout !== this.layout)
      row.replaceChildren(...columns.map((column) => this.makeHeading(column)));
    this.layout = layout;
    columns.forEach(({ name }, index) => {
      const direction = { [name]: "ascending", [`-${name}`]: "descending" }[sort];
      row.cells[index].ariaSort = typeof direction === "string" ? direction : null;
    });
  }

  /**
   * Numbers sort from the largest and texts from A; a second click turns that round.
   * @param {Column} column
   */
  makeHeading(column) {
    const { address } = this.page;
    const { name, kind, title } = column;
    const [first, second] = isText(column) ? [name, `-${name}`] : [`-${name}`, name];
    const sort = () =>
      address.change({ [this.sortKey]: address.text(this.sortKey) === first ? second : first });
    return make("th", kind, makeButton(title, sort));
  }

  /**
   * @param {Content} content
   * @param {Uint32Array} sorted
   * @param {Search} search
   */
  fillRows(content, sorted, search) {
    const rows = search.pattern
      ? keepIf(sorted, (row) => rowMatches(content, row, search))
      : sorted;
    this.matching = rows.length;
    this.list.fill(rows.length, (place) => {
      const id = content.functions?.[rows[place]] ?? 0;
      const cells = content.columns.map((column) => this.makeCell(column, rows[place], id));
      const row = make("tr", "", ...cells);
      row.dataset.function = String(id);
      this.markRow(row);
      return row;
    });
    const all = formatNumber(sorted.length);
    let status = sorted.length === 1 ? "1 row" : `${all} rows`;
    if (search.pattern) status = `${formatNumber(rows.length)} of ${all} match`;
    if (this.about.leftOut) status += `; ${formatNumber(this.about.leftOut)} more are left out`;
    this.status.textContent = status;
  }

  /**
   * @param {Column} column
   * @param {number} row
   * @param {number} id the row's function, or 0
   */
  makeCell(column, row, id) {
    const stored = column.cells[row];
    const value = typeof stored === "number" ? stored * (column.factor ?? 1) : stored;
    const cell = make("td", column.kind);
    if (typeof value === "string") {
      const text = shownText(column, row);
      if (column.kind === "function")
        cell.append(makeName(text, value, id ? () => this.page.reveal(id) : null));
      else if (column.name === "classification") cell.append(make("span", `tag ${value}`, value));
      else cell.append(text);
      if (column.kind !== "function") cell.title = value;
    } else if (value !== null && !Number.isNaN(value)) {
      if (column.kind === "change") cell.append(formatChange(value));
      else
        cell.append(column.kind === "numeral" ? String(value) : formatAmount(value, column.unit));
      if (column.kind === "share")
        cell.style.setProperty("--share-width", `${Math.min(value, 100)}%`);
    }
    return cell;
  }
}

/** @param {Column} column */
function isText({ kind }) {
  return kind === "prose" || kind === "name" || kind === "function";
}

/**
 * @param {Column} column of texts
 * @param {number} row
 */
function shownText(column, row) {
  const text = String(column.cells[row]);
  return column.name === "file" ? baseName(text) : (column.labels?.[row] ?? text);
}

/**
 * A function's row matches when its frames do.
 * @param {Content} content
 * @param {number} row
 * @param {Search} search
 */
function rowMatches({ columns, functions }, row, search) {
  const id = functions?.[row];
  if (id && search.functions) return search.functions[id];
  return columns.some(
    (column) => isText(column) && search.pattern?.test(String(column.cells[row])),
  );
}

/**
 * By row: a number that sorts as the cell's text does, or NaN for an empty cell.
 * @param {Column} column
 * @returns {Float64Array}
 */
function rankTexts(column) {
  const ranks = new Float64Array(numbersBelow(column.cells.length));
  if (column.sorted) return ranks;
  if (column.source) {
    const { texts, numbers } = column.source;
    return lookUpValues(rankTexts({ ...column, cells: texts, source: undefined }), numbers);
  }
  const shown = Array.from(column.cells, (_, row) => shownText(column, row).toLowerCase());
  const rankOf = new Map(
    distinct(shown)
      .sort()
      .map((text, rank) => [text, text ? rank : NaN]),
  );
  ranks.set(shown.map((text) => rankOf.get(text) ?? NaN));
  return ranks;
}

/**
 * By what the reader sees. Empty cells stay last.
 * @param {Content} content
 * @param {string} sort
 */
function sortRows({ columns, rows }, sort) {
  const column = columns.find(({ name }) => sort === name || sort === `-${name}`);
  if (!column) return rows;
  const { cells } = column;
  let values = cells;
  if (isText(column)) values = rankTexts(column);
  else if (Array.isArray(cells)) values = new Float64Array(cells.map((cell) => cell ?? NaN));
  return orderBy(rows, /** @type {Float64Array} */ (values), sort !== column.name);
}
