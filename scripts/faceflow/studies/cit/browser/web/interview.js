// Run the planned steps from the stored progress, and return to the start screen whenever the interview stops.

const LOCK_TIMEOUT_MS = 1000; // after this, the page reports that the interview is open in another tab
const TIMED_SCREENS = ["question", "pause"]; // hiding the window during one of these stops the interview

function countQuestions(steps) {
  return steps.filter(({ kind }) => kind === "question").length;
}

async function runPractice(signal) {
  for (const step of DATA.practice) {
    await showInstructions(getText("practice_title"), step.type, signal);
    await askQuestion(step, {}, signal);
  }
}

/** Ask the question at `stepIndex` of DATA.steps, and store its answers and the progress. */
function recordQuestion(stepIndex, store, recording, signal) {
  const saveProgress = (answerCount) => {
    store.updateProgress({ next: stepIndex + 1, lastAnswer: Date.now(), answerCount });
  };
  // A question counts as asked from its first item on, because the subject would expect the items of a repetition.
  const onFirstItem = () => {
    saveProgress(store.progress.answerCount);
    recording.flushChunk();
  };
  const onAnswer = (answer) => {
    saveProgress(store.progress.answerCount + 1);
    recording.logAnswer(answer);
  };
  return askQuestion(DATA.steps[stepIndex], { onFirstItem, onAnswer }, signal);
}

async function runRemainingSteps(store, recording, signal) {
  const { item_gap_seconds: itemGapSeconds, question_gap_seconds: questionGapSeconds, sessions } = DATA.settings;
  let instructedSession = null;
  let warnedSession = null;
  for (let stepIndex = store.progress.next; stepIndex < DATA.steps.length; stepIndex += 1) {
    const step = DATA.steps[stepIndex];
    if (step.kind === "break") {
      await showBreak(store.progress.lastAnswer, signal);
      continue;
    }
    if (step.kind === "arithmetic") {
      await askArithmetic(step, signal);
      await showFixationCross(itemGapSeconds, signal);
      continue;
    }
    const frameRate = recording.measureFrameRate();
    if (frameRate < DATA.min_fps && warnedSession !== step.session) {
      await showFrameRateWarning(frameRate, signal);
      warnedSession = step.session;
    }
    if (instructedSession !== step.session) {
      const title = getText("session_title", { number: step.session, total: sessions.length });
      await showInstructions(title, step.type, signal);
      await showFixationCross(itemGapSeconds, signal);
      instructedSession = step.session;
    }
    await recordQuestion(stepIndex, store, recording, signal);
    await showFixationCross(questionGapSeconds, signal);
  }
}

/** Call `abortInterview` when Escape is pressed or a timed screen is hidden, until `signal` is aborted. */
function addInterruptionListeners(abortInterview, signal) {
  const handleKeyDown = (event) => {
    if (event.key === "Escape") abortInterview(new InterviewError("stopped"));
  };
  const handleVisibilityChange = () => {
    if (document.hidden && TIMED_SCREENS.includes(MAIN.dataset.screen)) abortInterview(new InterviewError("hidden"));
  };
  addEventListener("keydown", handleKeyDown, { signal });
  document.addEventListener("visibilitychange", handleVisibilityChange, { signal });
}

/** Run the interview from the camera check to its end. Reject with the first interruption. */
async function runInterview(store) {
  const controller = new AbortController();
  const signal = controller.signal;
  const abortInterview = (reason) => controller.abort(reason);
  addInterruptionListeners(abortInterview, signal);
  let camera = null;
  let recording = null;
  try {
    camera = await selectCamera(abortInterview, signal);
    if (store.progress.next === 0) await runPractice(signal);
    await showFixationCross(0, signal);
    recording = await Recording.start(camera, store, abortInterview, signal);
    addEventListener("beforeunload", () => recording.flushChunk(), { signal });
    await runRemainingSteps(store, recording, signal);
  } finally {
    controller.abort();
    if (recording) {
      showScreen("draining", createParagraph(getText("storing")));
      await camera.drainQueues();
    }
    camera?.close();
    await recording?.flushChunk();
  }
}

/** Return the elements that list the fictitious subject's facts on the practice page, and none on other pages. */
function createPracticeFacts() {
  if (!DATA.practice_facts.length) return [];
  const listItems = DATA.practice_facts.map(([label, fact]) =>
    createElement("li", {}, `${label}: `, createElement("strong", {}, fact)),
  );
  return [createParagraph(getText("invented")), createElement("ul", {}, listItems)];
}

async function restartInterview(store) {
  if (await confirmAction("again")) store.updateProgress(INITIAL_PROGRESS);
}

/**
 * Show the start screen, with `notices` at its top and with buttons for the unsaved recordings in `otherStores`.
 * @returns {Promise<() => Promise<string | undefined>>} The action of the pressed button. It may resolve to a message
 *     for the next start screen.
 */
async function promptAction(store, otherStores, notices) {
  const askedCount = countQuestions(DATA.steps.slice(0, store.progress.next));
  const totalCount = countQuestions(DATA.steps);
  const isFinished = askedCount === totalCount;
  const content = [
    createHeading(getText("interview_title")),
    createParagraph(getText("participant", { code: store.code }), "help"),
    notices.map(createNotice),
  ];
  const labels = {};
  const actions = {};
  const addButton = (name, label, action) => {
    labels[name] = label;
    actions[name] = action;
  };

  if (isFinished) {
    content.push(createParagraph(getText(store.isEmpty ? "erased" : "finished")));
  } else {
    const status = askedCount ? getText("progress", { done: askedCount, total: totalCount }) : getText("welcome");
    content.push(createPracticeFacts(), createParagraph(status));
    addButton("start", getText(askedCount ? "go_on" : "start"), () => runInterview(store));
  }
  if (!store.isEmpty) {
    content.push(createParagraph(getText("unsaved")));
    addButton("save", getText("save"), () => saveRecordings(store));
    addButton("discard", getText("discard"), () => discardRecordings(store));
  } else if (askedCount) {
    addButton("again", getText("again"), () => restartInterview(store));
  }
  for (const otherStore of otherStores) {
    const { name, code } = otherStore;
    content.push(createNotice(getText("unsaved_other", { code })));
    addButton(name, getText("save_other", { code }), () => saveRecordings(otherStore));
    addButton(`discard-${name}`, getText("discard_other", { code }), () => discardRecordings(otherStore));
  }
  const choice = await promptChoice(isFinished ? "finished" : "start", content, labels, { guardedNames: ["again"] });
  return actions[choice];
}

function describeError(error) {
  return error instanceof InterviewError ? getText(error.textKey) : getText("failed", { error });
}

/** Alternate between the start screen and the chosen action for as long as the page is open. */
async function runActionLoop(storeName) {
  const store = await InterviewStore.open(storeName, DATA.code);
  guardUnload(() => !store.isEmpty);
  let message = "";
  while (true) {
    // On a full disk the other stores cannot be listed, and this interview must still be offered.
    const otherStores = await InterviewStore.openUnlockedStores().catch(() => []);
    const lossWarning = await describeLostAnswers(store).catch(() => "");
    const runAction = await promptAction(store, otherStores, [message, lossWarning]);
    message = await runAction().catch(describeError);
  }
}

function showFatalError(message) {
  showScreen("refused", createHeading(getText("interview_title")), createNotice(message));
}

/** Check the browser's features, and run the page under a lock, so that only one tab writes to its store. */
function startInterviewPage() {
  const requiredFeatures = [window.MediaStreamTrackProcessor, window.VideoEncoder, navigator.storageBuckets];
  if (!requiredFeatures.every(Boolean)) {
    showFatalError(getText("wrong_browser"));
    return;
  }
  const storeName = `${STORE_PREFIX}${DATA.id}-${DATA.code.toLowerCase()}`;
  const lockTimer = setTimeout(() => showFatalError(getText("other_tab")), LOCK_TIMEOUT_MS);
  const runWithLock = () => {
    clearTimeout(lockTimer);
    return runActionLoop(storeName);
  };
  navigator.locks.request(storeName, runWithLock).catch((error) => showFatalError(describeError(error)));
}

startInterviewPage();
