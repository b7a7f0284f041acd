// The screen of each kind of step. Every function with a `signal` rejects as soon as it is aborted.

const RESPONSE_KEYS = {
  yes: String(DATA.settings.yes_key).toUpperCase(),
  no: String(DATA.settings.no_key).toUpperCase(),
};
const KEYS_LEFT_TO_RIGHT = "1QA2WZS3EXD4RCF5TVG6YBH7UNJ8IMK9OL0P"; // on a QWERTY keyboard

/** Call `updateDom` just before the next repaint, and resolve to that page time. */
function renderOnNextFrame(updateDom, signal) {
  return createAbortablePromise(signal, (resolve) =>
    requestAnimationFrame(() => {
      updateDom();
      resolve(performance.now());
    }),
  );
}

function showFixationCross(seconds, signal) {
  const stage = createElement("div", { className: "stage" }, createParagraph("", "ask"), createParagraph("+", "item"));
  showScreen("pause", stage);
  return waitSeconds(seconds, signal);
}

/** Show the instructions of `sessionType` ("truth" or "lie") until the subject continues. */
function showInstructions(title, sessionType, signal) {
  const content = [
    createParagraph(title),
    createHeading(getText(`${sessionType}_title`)),
    createParagraph(getText(sessionType)),
    createParagraph(getText("keys", RESPONSE_KEYS)),
  ];
  return promptChoice("instruction", content, { go_on: getText("go_on") }, { signal });
}

/** Resolve to the `response` ("yes" or "no") and `keyPressTime` of the first response key after page time `onset`. */
function waitForResponse(onset, signal) {
  return createAbortablePromise(signal, (resolve, cleanupSignal) => {
    const handleKeyDown = (event) => {
      const character = getKeyCharacter(event);
      const response = Object.keys(RESPONSE_KEYS).find((name) => RESPONSE_KEYS[name] === character);
      if (response && event.timeStamp > onset) resolve({ response, keyPressTime: event.timeStamp });
    };
    addEventListener("keydown", handleKeyDown, { signal: cleanupSignal });
  });
}

/**
 * Show `item` in `itemElement` until it is answered, and for at least DATA.settings.item_seconds. Return the response.
 * `onAnswer` is called once for an answered item, even if the item is then interrupted or the page unloads.
 */
async function showItem(item, itemElement, keyHints, onAnswer, signal) {
  const onset = await renderOnNextFrame(() => (itemElement.textContent = item.text), signal);
  const answer = await waitForResponse(onset, signal);
  const keyHint = keyHints[answer.response];
  keyHint.className = "pressed";

  const cleanup = new AbortController();
  const reportAnswerOnce = () => {
    if (!cleanup.signal.aborted) onAnswer({ ...item, ...answer, onset, end: performance.now() });
    cleanup.abort();
  };
  const clearItem = () => {
    itemElement.textContent = "";
    keyHint.className = "";
  };
  addEventListener("beforeunload", reportAnswerOnce, { signal: cleanup.signal });
  try {
    const elapsedSeconds = (performance.now() - onset) / 1000;
    await waitSeconds(DATA.settings.item_seconds - elapsedSeconds, signal);
    await renderOnNextFrame(clearItem, signal);
  } finally {
    reportAnswerOnce();
  }
  return answer.response;
}

function createKeyHint(response) {
  const key = createElement("kbd", {}, RESPONSE_KEYS[response]);
  return createElement("span", {}, key, createElement("bdi", {}, getText(`answer_${response}`)));
}

/** Return a row in which `keyHints` have the left-to-right order of their keys on the keyboard. */
function createKeyHintRow(keyHints) {
  const isYesLeft = KEYS_LEFT_TO_RIGHT.indexOf(RESPONSE_KEYS.yes) < KEYS_LEFT_TO_RIGHT.indexOf(RESPONSE_KEYS.no);
  return createElement("div", { className: "hints", dir: isYesLeft ? "ltr" : "rtl" }, keyHints.yes, keyHints.no);
}

/**
 * Show the question of `step`, then each of its items. `onFirstItem` is called just before the first item appears.
 * A practice item has an `expected` response, and any other response shows a correction.
 */
async function askQuestion(step, { onFirstItem = () => {}, onAnswer = () => {} }, signal) {
  const keyHints = { yes: createKeyHint("yes"), no: createKeyHint("no") };
  const itemElement = createElement("p", { className: "item", id: "item", dir: "auto", ariaLive: "polite" });
  const correction = createNotice("");
  const stage = createElement(
    "div",
    { className: "stage" },
    createParagraph(step.ask, "ask"),
    itemElement,
    createKeyHintRow(keyHints),
    createParagraph(getText(`${step.type}_title`), "help"),
    correction,
  );
  showScreen("question", stage);
  for (const [index, item] of step.items.entries()) {
    if (index === 0) {
      await waitSeconds(DATA.settings.question_seconds, signal);
      onFirstItem();
    } else {
      await waitSeconds(DATA.settings.item_gap_seconds, signal);
    }
    const response = await showItem(item, itemElement, keyHints, onAnswer, signal);
    if (item.expected && response !== item.expected) {
      correction.textContent = getText("practice_wrong", { answer: getText(`answer_${item.expected}`) });
      await waitSeconds(DATA.settings.item_seconds, signal);
      correction.textContent = "";
    }
  }
}

/** Show the arithmetic task of `step` until any non-blank result is submitted. */
async function askArithmetic(step, signal) {
  const field = createTextField({ className: "first", inputMode: "numeric", ariaLabel: getText("arithmetic") });
  const form = createElement(
    "form",
    { className: "stage", noValidate: true },
    createParagraph(getText("arithmetic"), "ask"),
    createElement("p", { className: "item", dir: "ltr" }, `${step.text} = ?`),
    field,
  );
  showScreen("arithmetic", form);
  await createAbortablePromise(signal, (resolve) => {
    form.onsubmit = (event) => {
      event.preventDefault();
      if (field.value.trim()) resolve();
    };
  });
}

function showFrameRateWarning(frameRate, signal) {
  const warning = createNotice(getText("recording_too_slow", { rate: frameRate.toFixed(1) }));
  return promptChoice("slow", warning, { go_on: getText("go_on") }, { signal });
}

/** Show the break. It counts from the Unix time `lastAnswerMs`, so that a reload neither shortens nor restarts it. */
async function showBreak(lastAnswerMs, signal) {
  const content = [createHeading(getText("break_title")), createParagraph(getText("break"))];
  const countdown = createElement("p", { role: "timer" });
  const breakMs = 1000 * DATA.settings.break_seconds;
  const endTime = performance.now() + Math.min(breakMs, lastAnswerMs + breakMs - Date.now());
  showScreen("break", content, countdown);
  while (true) {
    const remainingSeconds = (endTime - performance.now()) / 1000;
    if (remainingSeconds <= 0) break;
    countdown.textContent = getText("break_left", { seconds: Math.ceil(remainingSeconds) });
    const secondsToNextTick = remainingSeconds % 1 || 1;
    await waitSeconds(secondsToNextTick, signal);
  }
  await promptChoice("break", content, { go_on: getText("go_on") }, { signal });
}
