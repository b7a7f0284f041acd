// The raters' page. It holds the labels of the training clips (DATA.learn), but only the ids of the test clips.

const CLIP_ELEMENTS = document.querySelectorAll("script.clip"); // the training clips, then the test clips
const TRAINING_LABELS = DATA.learn;
const TEST_CLIP_IDS = DATA.test;
const MAX_RATER_LENGTH = 60;
const STORAGE_KEY_PREFIX = "faceflow-cit-ratings-1";

/**
 * @typedef {object} RaterProgress Its keys are a stored format, in localStorage.
 * @property {number} learned The number of training clips passed.
 * @property {Object<string, string>} judged "critical" or "control", by clip id.
 */

/**
 * @typedef {object} ClipButton By default a button is disabled until the clip has played once.
 * @property {string} name Also the key of its label in DATA.words.
 * @property {string} key Its keyboard shortcut.
 * @property {boolean} [isAlwaysEnabled]
 * @property {boolean} [isAlwaysDisabled] Such a button keeps the others in their columns.
 */

let hasUnstoredRatings = false;

/** Return a heading, followed by a notice if the clips are simulated. */
function createTitle(title) {
  return [createHeading(title), DATA.simulated && createNotice(getText("raters_simulated"))];
}

async function promptRaterCode() {
  const field = createTextField({
    id: "rater",
    className: "first",
    pattern: ".*\\S.*",
    maxLength: MAX_RATER_LENGTH,
    dir: "auto",
  });
  const form = createElement(
    "form",
    {},
    createElement("label", { className: "label", htmlFor: "rater" }, getText("rater")),
    field,
    createParagraph(getText("rater_help"), "help"),
    createElement("div", { className: "buttons" }, createElement("button", {}, getText("start"))),
  );
  const welcome = getText("raters_welcome", { learn: TRAINING_LABELS.length, test: TEST_CLIP_IDS.length });
  showScreen("rater", createTitle(getText("raters_title")), createParagraph(welcome), form);
  await waitForSubmit(form);
  return field.value.trim();
}

/**
 * Play the clip at `clipIndex` of CLIP_ELEMENTS above a replay button and `choices`.
 * @param {ClipButton[]} choices
 * @returns {Promise<string>} The name of the pressed choice.
 */
function playClip(screenName, clipIndex, title, captionText, choices) {
  const src = `data:video/webm;base64,${CLIP_ELEMENTS[clipIndex].textContent}`;
  const video = createElement("video", { src, muted: !DATA.sound });
  const playFromStart = () => {
    video.currentTime = 0;
    video.play().catch(() => {});
  };
  return createAbortablePromise(NEVER_ABORTED, (resolve, cleanupSignal) => {
    const buttonSpecs = [{ name: "replay", key: "R", isAlwaysEnabled: true }, ...choices];
    const buttons = buttonSpecs.map(({ name, key, isAlwaysEnabled }) => {
      const onclick = name === "replay" ? playFromStart : () => resolve(name);
      const content = [createElement("kbd", {}, key), createElement("bdi", {}, getText(name))];
      return createElement("button", { name, onclick, disabled: !isAlwaysEnabled, ariaKeyShortcuts: key }, content);
    });
    const caption = createParagraph(captionText, "verdict");
    video.onended = () => {
      for (const [index, button] of buttons.entries()) button.disabled = Boolean(buttonSpecs[index].isAlwaysDisabled);
    };
    video.onerror = () => caption.replaceWith(createNotice(getText("clip_failed")));
    const handleKeyDown = (event) => {
      const index = buttonSpecs.findIndex(({ key }) => key === getKeyCharacter(event));
      buttons[index]?.click();
    };
    addEventListener("keydown", handleKeyDown, { signal: cleanupSignal });
    // The F key is left of the J key in every writing direction.
    const buttonRow = createElement("div", { className: "clip-buttons", dir: "ltr" }, buttons);
    const player = createElement("div", { className: "player" }, createTitle(title), video, caption, buttonRow);
    showScreen(screenName, player);
    playFromStart();
  });
}

/** Ask whether to start the test phase or to return to the last training clip. */
async function confirmTestStart() {
  const content = [...createTitle(getText("raters_title")), createParagraph(getText("test_start"))];
  const labels = { start: getText("start"), previous: getText("previous") };
  const choice = await promptChoice("between", content, labels, { guardedNames: ["start"] });
  return choice === "start";
}

/** @param {RaterProgress} progress Updated in place. */
async function runTrainingPhase(progress, saveProgress) {
  while (progress.learned < TRAINING_LABELS.length) {
    const clipIndex = progress.learned;
    const title = getText("learn_title", { number: clipIndex + 1, total: TRAINING_LABELS.length });
    const choices = [
      { name: "previous", key: "P", isAlwaysEnabled: clipIndex > 0, isAlwaysDisabled: clipIndex === 0 },
      { name: "next", key: "N" },
    ];
    const choice = await playClip("learn", clipIndex, title, getText(TRAINING_LABELS[clipIndex]), choices);
    progress.learned += choice === "next" ? 1 : -1;
    if (progress.learned === TRAINING_LABELS.length && !(await confirmTestStart())) progress.learned -= 1;
    saveProgress();
  }
}

/** @param {RaterProgress} progress Updated in place. */
async function runTestPhase(progress, saveProgress) {
  const choices = [
    { name: "critical", key: "F" },
    { name: "control", key: "J" },
  ];
  for (const [index, clipId] of TEST_CLIP_IDS.entries()) {
    if (clipId in progress.judged) continue;
    const title = getText("test_title", { number: index + 1, total: TEST_CLIP_IDS.length });
    progress.judged[clipId] = await playClip("judge", TRAINING_LABELS.length + index, title, "", choices);
    saveProgress();
  }
}

/** Download the ratings on each request, until the rater hands over to the next one or the screen times out. */
async function saveRatings(rater, judged) {
  const fileName = `sub-${DATA.person}_rater-${rater.replace(/[^\p{L}\p{N}]+/gu, "")}_ratings.json`;
  const content = [...createTitle(getText("raters_title")), createParagraph(getText("rated"))];
  const labels = { save: getText("save_ratings") };
  let choice = await promptChoice("rated", content, labels);
  labels.another = getText("next_rater");
  const options = { guardedNames: ["another"], footer: createParagraph(getText("ratings_saved", { file: fileName })) };
  while (choice === "save") {
    downloadJson(fileName, { person: DATA.person, simulated: DATA.simulated, rater, judged });
    hasUnstoredRatings = false;
    choice = await promptChoiceWithTimeout("rated", content, labels, "another", options);
  }
}

/** Run one rater's session, resuming the progress that is stored under the rater's code. */
async function runRaterSession() {
  const rater = await promptRaterCode();
  const storageKey = `${STORAGE_KEY_PREFIX} ${DATA.id} ${rater.toLowerCase()}`;
  const progress = JSON.parse(localStorage.getItem(storageKey)) ?? { learned: 0, judged: {} };
  const saveProgress = () => {
    try {
      localStorage.setItem(storageKey, JSON.stringify(progress));
    } catch {
      hasUnstoredRatings = true;
    }
  };
  await runTrainingPhase(progress, saveProgress);
  await runTestPhase(progress, saveProgress);
  await saveRatings(rater, progress.judged);
}

async function startRatersPage() {
  guardUnload(() => hasUnstoredRatings);
  while (true) await runRaterSession();
}

startRatersPage();
