// DOM, promise and download helpers of all pages. Text enters the document only as text nodes, never as HTML.

const DATA = JSON.parse(document.getElementById("data").textContent);
const MAIN = document.querySelector("main");
const NEVER_ABORTED = new AbortController().signal;
const GUARD_DELAY_MS = 1000; // longer than the interval of a double click
const PRIVACY_TIMEOUT_MS = 120_000; // after this, an empty form replaces a subject's last screen

/** Return the phrase `key` of DATA.words, with each {placeholder} replaced by its entry in `values`. */
function getText(key, values = {}) {
  return DATA.words[key].replace(/\{(\w+)\}/g, (_, placeholder) => values[placeholder]);
}

/** Return a new `tag` element. Arrays among `children` are flattened, and falsy children are omitted. */
function createElement(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.flat().filter(Boolean));
  return element;
}

const createHeading = (text) => createElement("h1", {}, text);
const createParagraph = (text, className = "") => createElement("p", { className }, text);
const createNotice = (text) => createElement("p", { className: "notice", role: "alert" }, text);

/** Return a required text input. The browser neither remembers its value nor sends it to a spelling service. */
function createTextField(properties) {
  const defaults = { type: "text", autocomplete: "off", spellcheck: false, required: true };
  return createElement("input", { ...defaults, ...properties });
}

/** Replace the screen with `content`. Focus the element of class "first", or else the top of the page. */
function showScreen(screenName, ...content) {
  MAIN.dataset.screen = screenName;
  MAIN.replaceChildren(...content.flat(Infinity).filter(Boolean));
  MAIN.tabIndex = -1;
  const focusTarget = MAIN.querySelector(".first") ?? MAIN;
  focusTarget.focus({ preventScroll: true });
  scrollTo(0, 0);
}

/**
 * Return a promise that rejects with the abort reason if `signal` is aborted before it resolves.
 * @param {AbortSignal} signal
 * @param {(resolve: Function, cleanupSignal: AbortSignal) => void} executor `cleanupSignal` is aborted once the promise
 *     has settled, to remove event listeners.
 */
function createAbortablePromise(signal, executor) {
  const cleanup = new AbortController();
  return new Promise((resolve, reject) => {
    signal.throwIfAborted();
    signal.addEventListener("abort", () => reject(signal.reason), { signal: cleanup.signal });
    executor(resolve, cleanup.signal);
  }).finally(() => cleanup.abort());
}

/** Resolve after `seconds`, or reject when `signal` is aborted. */
function waitSeconds(seconds, signal = NEVER_ABORTED) {
  return createAbortablePromise(signal, (resolve) => setTimeout(resolve, 1000 * seconds));
}

/** Resolve when `form` is submitted, and prevent the browser's navigation. */
function waitForSubmit(form) {
  return new Promise((resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      resolve();
    };
  });
}

/**
 * Show a screen with a row of buttons.
 * @param {string} screenName
 * @param {Node | Node[]} content The elements above the buttons.
 * @param {Object<string, string>} labels The label of each button, by its name.
 * @param {object} [options]
 * @param {AbortSignal} [options.signal]
 * @param {string[]} [options.guardedNames] Buttons that never get the initial focus and are disabled for
 *     GUARD_DELAY_MS, so that a repeated key press or click on the previous screen cannot activate them.
 * @param {Node | Node[]} [options.footer] The elements below the buttons, where they do not move the buttons.
 * @returns {Promise<string>} The name of the pressed button.
 */
function promptChoice(screenName, content, labels, { signal = NEVER_ABORTED, guardedNames = [], footer = [] } = {}) {
  return createAbortablePromise(signal, (resolve) => {
    const buttons = Object.entries(labels).map(([name, label]) => {
      const isGuarded = guardedNames.includes(name);
      const button = createElement("button", { name, disabled: isGuarded }, label);
      button.onclick = (event) => {
        const isDoubleClick = event.detail >= 2;
        if (!(isGuarded && isDoubleClick)) resolve(name);
      };
      if (isGuarded) setTimeout(() => (button.disabled = false), GUARD_DELAY_MS);
      return button;
    });
    if (!buttons[0].disabled) buttons[0].className = "first";
    showScreen(screenName, content, createElement("div", { className: "buttons" }, buttons), footer);
  });
}

/** Call `promptChoice` for a screen with personal data. Resolve to `timeoutChoice` after PRIVACY_TIMEOUT_MS. */
function promptChoiceWithTimeout(screenName, content, labels, timeoutChoice, options) {
  return new Promise((resolve) => {
    setTimeout(resolve, PRIVACY_TIMEOUT_MS, timeoutChoice);
    promptChoice(screenName, content, labels, options).then(resolve);
  });
}

/** Ask whether to run `action`, whose phrases are `<action>_title`, `_help` and `_confirm`. Cancel has the focus. */
async function confirmAction(action, values = {}) {
  const content = [createHeading(getText(`${action}_title`)), createParagraph(getText(`${action}_help`, values))];
  const labels = { cancel: getText("cancel"), confirm: getText(`${action}_confirm`) };
  const choice = await promptChoice("confirmation", content, labels, { guardedNames: ["confirm"] });
  return choice === "confirm";
}

/** Make the browser ask before it reloads or leaves the page while `hasUnsavedData()` is true. */
function guardUnload(hasUnsavedData) {
  addEventListener("beforeunload", (event) => {
    if (hasUnsavedData()) event.preventDefault();
  });
}

/** Return the upper-case Latin letter or digit of a key `event` in any layout, or "" for repeats and shortcuts. */
function getKeyCharacter(event) {
  if (event.repeat || event.ctrlKey || event.metaKey || event.altKey) return "";
  if (/^[a-z0-9]$/i.test(event.key)) return event.key.toUpperCase();
  return event.code.replace(/^(Key|Digit)/, "");
}

function createDownloadLink(fileName, blob) {
  return createElement("a", { href: URL.createObjectURL(blob), download: fileName, dir: "ltr" }, fileName);
}

/** Download `content` as a JSON file that starts with DATA.file_header and the current time. */
function downloadJson(fileName, content) {
  const json = JSON.stringify({ ...DATA.file_header, saved: new Date().toISOString(), ...content }, null, 1);
  createDownloadLink(fileName, new Blob([json], { type: "application/json" })).click();
}

// A held Enter key must not press the button of the next screen too.
addEventListener(
  "keydown",
  (event) => {
    if (event.repeat && event.key === "Enter") event.preventDefault();
  },
  { capture: true },
);

// The back/forward cache would restore the previous subject's screen.
addEventListener("pageshow", (event) => {
  if (!event.persisted) return;
  MAIN.replaceChildren();
  location.reload();
});
