// A long list that scrolls under fixed headings. Only the rows near the view exist as elements.

const TABLE_ROW_HEIGHT = 25;
const PANEL_ROW_HEIGHT = 20;
const ROWS_AT_ONCE = 36;
const SCROLL_STEP = 4; // in rows

class Rows {
  /**
   * @param {string} label
   * @param {HTMLElement[]} headings
   * @param {number} rowHeight in pixels
   */
  constructor(label, headings, rowHeight) {
    this.rowHeight = rowHeight;
    this.count = 0;
    this.first = 0;
    /** The row whose button the Tab key reaches. The arrows move it. */
    this.cursor = 0;
    /** @type {(row: number) => HTMLElement} */
    this.makeRow = () => make("tr", "");
    this.body = make("tbody", "");
    this.table = make("table", "", make("thead", "", make("tr", "", ...headings)), this.body);
    this.element = make("div", "rows", this.table);
    this.element.style.setProperty("--row-height", `${rowHeight}px`);
    this.element.tabIndex = 0;
    this.element.setAttribute("role", "group");
    this.element.setAttribute("aria-label", label);
    this.element.addEventListener("scroll", () => this.follow());
    this.body.addEventListener("keydown", (event) => this.onKey(event));
    this.body.addEventListener("focusin", ({ target }) => {
      const row = /** @type {HTMLElement} */ (target).closest("tr");
      if (row) this.cursor = this.first + row.sectionRowIndex - 1;
    });
  }

  /**
   * @param {number} count
   * @param {(row: number) => HTMLElement} makeRow
   */
  fill(count, makeRow) {
    Object.assign(this, { count, makeRow, cursor: 0, first: 0 });
    this.element.classList.toggle("long", count > ROWS_AT_ONCE);
    this.table.setAttribute("aria-rowcount", String(count + 1));
    if (this.element.scrollTop) this.element.scrollTop = 0;
    this.render();
  }

  follow() {
    const top = Math.floor(this.element.scrollTop / this.rowHeight);
    const rounded = top - (top % SCROLL_STEP) - SCROLL_STEP;
    const first = Math.max(0, Math.min(rounded, this.count - ROWS_AT_ONCE));
    if (first === this.first) return;
    this.first = first;
    this.render();
  }

  render() {
    const hadFocus = this.body.contains(document.activeElement);
    const end = Math.min(this.first + ROWS_AT_ONCE, this.count);
    /** @type {(rows: number) => HTMLElement} */
    const makeGap = (rows) => {
      const gap = make("tr", "gap");
      gap.style.height = `${rows * this.rowHeight}px`;
      return gap;
    };
    const rows = [];
    for (let row = this.first; row < end; row++) rows.push(this.makeRow(row));
    this.body.replaceChildren(makeGap(this.first), ...rows, makeGap(this.count - end));
    this.cursor = Math.max(this.first, Math.min(this.cursor, end - 1));
    for (const button of this.body.querySelectorAll("button")) button.tabIndex = -1;
    const button = this.buttonAtCursor();
    if (button) button.tabIndex = 0;
    if (hadFocus) (button ?? this.element).focus({ preventScroll: true });
  }

  buttonAtCursor() {
    return this.body.rows[this.cursor - this.first + 1]?.querySelector("button");
  }

  /** @param {number} row goes to the middle of the view */
  centre(row) {
    this.element.scrollTop = (row + 1) * this.rowHeight - this.element.clientHeight / 2;
    this.follow();
  }

  /** @param {KeyboardEvent} event */
  onKey(event) {
    /** @type {Record<string, number>} */
    const moves = {
      ArrowUp: -1,
      ArrowDown: 1,
      PageUp: -15,
      PageDown: 15,
      Home: -Infinity,
      End: Infinity,
    };
    if (!(event.key in moves)) return;
    event.preventDefault();
    const row = Math.max(0, Math.min(this.cursor + moves[event.key], this.count - 1));
    if (row < this.first || row >= this.first + ROWS_AT_ONCE) this.centre(row);
    const old = this.buttonAtCursor();
    this.cursor = row;
    const button = this.buttonAtCursor();
    if (!button) return;
    if (old) old.tabIndex = -1;
    button.tabIndex = 0;
    button.focus({ preventScroll: true });
    button.scrollIntoView({ block: "nearest" });
  }
}

/**
 * A cell with a bar behind its text.
 * @param {number} value
 * @param {number} total
 * @param {number} largest fills the bar
 */
function makeCostCell(value, total, largest) {
  const cell = make("td", "cost", formatShare(value, total));
  cell.style.setProperty("--share-width", `${largest > 0 ? (100 * value) / largest : 0}%`);
  return cell;
}
