// Small parts of the page that several views use.

/**
 * Makes an element. Strings become text nodes: no name is ever read as markup.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {...(Node | string)} children
 */
function make(tag, className, ...children) {
  const element = document.createElement(tag);
  if (className) element.className = className;
  element.append(...children);
  return element;
}

/**
 * @param {string} label
 * @param {() => void} action
 */
function makeButton(label, action) {
  const button = make("button", "", label);
  button.addEventListener("click", action);
  return button;
}

/**
 * A function's name. Where it does not fit, its scope is cut before its own name.
 * @param {string} label
 * @param {string} fullName
 * @param {(() => void) | null} action
 */
function makeName(label, fullName, action) {
  const [inner, own] = [0, 0, ...scopeEnds(label)].slice(-2);
  const parts = [
    make("span", "scope outer", label.slice(0, inner)),
    make("span", "scope", label.slice(inner, own)),
    make("span", "", label.slice(own)),
  ];
  const name = make(action ? "button" : "span", "function-name", ...parts);
  if (action) name.addEventListener("click", action);
  name.title = fullName;
  return name;
}

/**
 * @param {string} colour
 * @param {...(Node | string)} label
 */
function makeLegendEntry(colour, ...label) {
  const swatch = make("i", "");
  swatch.style.background = colour;
  return make("span", "", swatch, ...label);
}

/**
 * Messages mark the names of parameters with backticks.
 * @param {string} text
 */
function withCodeMarks(text) {
  return text
    .split(/`([\w=.]+)`/)
    .map((part, index) => (index % 2 ? make("code", "", part) : part));
}

/**
 * A disabled button would drop the keyboard's focus.
 * @param {HTMLButtonElement} button
 * @param {boolean} enabled
 */
function setEnabled(button, enabled) {
  button.setAttribute("aria-disabled", String(!enabled));
}

/**
 * Clears a canvas, and makes it as sharp as the screen.
 * @param {HTMLCanvasElement} canvas
 */
function startPainting(canvas) {
  const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((size) =>
    Math.round(size * devicePixelRatio),
  );
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, width, height);
  return context;
}

/**
 * Makes a function that has `paint` called before the next frame, once however often it is asked.
 * @param {() => void} paint
 */
function oncePerFrame(paint) {
  let pending = false;
  return () => {
    if (pending) return;
    pending = true;
    requestAnimationFrame(() => {
      pending = false;
      paint();
    });
  };
}

/**
 * Makes a function that computes anew only when its arguments differ from the last ones.
 * @template {unknown[]} Arguments
 * @template Result
 * @param {(...values: Arguments) => Result} compute
 * @returns {(...values: Arguments) => Result}
 */
function remembered(compute) {
  /** @type {{values: Arguments, result: Result} | null} */
  let last = null;
  return (...values) => {
    if (!last?.values.every((value, index) => Object.is(value, values[index]))) {
      last = { values, result: compute(...values) };
    }
    return last.result;
  };
}

/** The box that describes what is pointed at. */
class Tip {
  constructor() {
    this.element = make("div", "tip");
    this.element.setAttribute("role", "status");
    this.hide();
    document.body.append(this.element);
  }

  hide() {
    this.element.hidden = true;
  }

  /**
   * @param {{x: number, y: number}} point of the window
   * @param {string} title
   * @param {(Node | string)[]} lines
   */
  show({ x, y }, title, lines) {
    const tip = this.element;
    tip.replaceChildren(make("strong", "", title), ...lines.map((line) => make("div", "", line)));
    tip.hidden = false;
    tip.style.left = `${Math.max(0, Math.min(x + 14, innerWidth - tip.offsetWidth - 24))}px`;
    const below = y + 18 + tip.offsetHeight < innerHeight;
    tip.style.top = `${Math.max(0, below ? y + 18 : y - 12 - tip.offsetHeight)}px`;
  }
}
