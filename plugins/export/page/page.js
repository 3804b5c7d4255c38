// Puts a view in the place of each block of data, and wires up the search and the theme.

/**
 * Text matches anywhere and in any case; /text/ is a regular expression.
 * @param {string} text
 * @returns {Query}
 */
function parseQuery(text) {
  if (!text) return null;
  const source = /^\/(.+)\/$/s.exec(text)?.[1];
  if (source) {
    try {
      const pattern = new RegExp(source);
      return (name) => pattern.test(name);
    } catch {
      // It is no regular expression, so it is searched for as it stands.
    }
  }
  const wanted = text.toLowerCase();
  return (name) => name.toLowerCase().includes(wanted);
}

function startPage() {
  const search = /** @type {HTMLInputElement} */ (document.getElementById("search"));
  const block = document.getElementById("tree");
  const flame = block && new Flame(JSON.parse(block.textContent ?? ""));
  if (flame) block.replaceWith(flame.element);

  /** @param {string} text */
  function searchFor(text) {
    if (search.value !== text) search.value = text;
    const query = parseQuery(text);
    flame?.search(query);
    for (const table of tables) table.search(query);
  }

  /** @param {string} name */
  function pick(name) {
    searchFor(`/^${name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&").replace(/[\r\n]/g, "\\s")}$/`);
    flame?.element.scrollIntoView({ block: "nearest" });
  }

  const tables = [...document.querySelectorAll("script.sheet")].map((sheet) => {
    const table = new Table(JSON.parse(sheet.textContent ?? ""), pick);
    sheet.replaceWith(table.element);
    return table;
  });

  search.addEventListener("input", () => searchFor(search.value));
  document.addEventListener("keydown", (event) => {
    if (event.key === "Escape") {
      searchFor("");
      flame?.zoomTo(0);
    } else if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });

  const root = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  /** @param {boolean} dark */
  function setTheme(dark) {
    root.classList.toggle("dark", dark);
    flame?.repaint();
  }
  setTheme(system.matches);
  system.addEventListener("change", () => setTheme(system.matches));
  document.getElementById("theme")?.addEventListener("click", () => {
    setTheme(!root.classList.contains("dark"));
  });
}

startPage();
