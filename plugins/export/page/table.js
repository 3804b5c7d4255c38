// A sortable table. Only the rows that are shown exist as elements.

const FIRST_ROWS = 25;
const MORE_ROWS = 250;

class Table {
  /**
   * @param {SheetData} data
   * @param {(name: string) => void} onPick gets a function's name when it is clicked
   */
  constructor(data, onPick) {
    this.data = data;
    this.onPick = onPick;
    this.order = data.columns[0].cells.map((_, row) => row);
    this.limit = FIRST_ROWS;
    /** @type {Query} */
    this.query = null;

    this.headers = data.columns.map((column, index) =>
      make("th", column.kind, makeButton(column.title, () => this.sortBy(index))),
    );
    this.body = make("tbody", "");
    this.status = make("span", "status");
    this.more = makeButton("Show more", () => {
      this.limit += MORE_ROWS;
      this.render();
    });
    this.more.className = "more";
    const table = make("table", "", make("thead", "", make("tr", "", ...this.headers)), this.body);
    const bar = make("div", "bar", make("h2", "", data.title), this.status);
    this.element = make("section", "sheet", bar, make("div", "wide", table), this.more);
    this.element.dataset.name = data.name;
    this.render();
  }

  /**
   * Numbers sort from the largest and texts from A; a second click turns that round. Empty cells
   * stay last.
   * @param {number} index
   */
  sortBy(index) {
    const { cells, kind } = this.data.columns[index];
    const before = this.headers[index].getAttribute("aria-sort");
    const ascending = before ? before === "descending" : kind === "name" || kind === "prose";
    for (const header of this.headers) header.removeAttribute("aria-sort");
    this.headers[index].setAttribute("aria-sort", ascending ? "ascending" : "descending");
    const keys = cells.map((cell) => (typeof cell === "string" ? cell.toLowerCase() || null : cell));
    const sign = ascending ? 1 : -1;
    this.order.sort((left, right) => {
      const a = keys[left];
      const b = keys[right];
      if (a === b) return left - right;
      if (a === null || b === null) return a === null ? 1 : -1;
      return a < b ? -sign : sign;
    });
    this.render();
  }

  /** @param {Query} query */
  search(query) {
    this.query = query;
    this.limit = FIRST_ROWS;
    this.render();
  }

  /**
   * @param {Column} column
   * @param {number} row
   */
  makeCell(column, row) {
    const value = column.cells[row];
    const cell = make("td", column.kind);
    if (typeof value === "string") {
      cell.title = value;
      const label = column.brief[row] ?? value;
      if (column.name === "function") cell.append(makeButton(label, () => this.onPick(value)));
      else if (column.name === "classification") cell.append(make("span", `tag ${value}`, value));
      else if (column.name === "file") cell.append(value.replace(/^.*[/\\]/s, ""));
      else cell.append(label);
    } else if (value !== null) {
      if (column.kind === "change") cell.append(formatChange(value));
      else cell.append(column.kind === "numeral" ? String(value) : formatAmount(value, column.unit));
      if (column.kind === "share") cell.style.setProperty("--share-width", `${Math.min(value, 100)}%`);
    }
    return cell;
  }

  render() {
    const { query, data } = this;
    const texts = data.columns.filter(({ kind }) => kind === "name" || kind === "prose");
    const rows = query
      ? this.order.filter((row) => texts.some(({ cells }) => query(String(cells[row]))))
      : this.order;
    const shown = rows.slice(0, this.limit);
    this.body.replaceChildren();
    for (const row of shown) {
      this.body.append(make("tr", "", ...data.columns.map((column) => this.makeCell(column, row))));
    }
    this.more.hidden = shown.length === rows.length;
    const parts = [`${formatNumber(shown.length)} of ${formatNumber(rows.length)}`];
    if (query) parts.push("that match");
    if (data.fullHeight > this.order.length) {
      parts.push(`(the result has ${formatNumber(data.fullHeight)})`);
    }
    this.status.textContent = parts.join(" ");
  }
}
