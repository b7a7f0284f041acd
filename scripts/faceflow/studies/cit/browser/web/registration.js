// The registration form. It stores nothing in the browser.

let hasUnsavedAnswers = false;

const wrapInLabel = (input, text) => createElement("label", {}, input, createElement("bdi", {}, text));
const createCheckbox = (properties) => createElement("input", { type: "checkbox", ...properties });

/** Return the input for the answer to `question`: a menu of its lists' items if it has `choose`, or a text field. */
function createAnswerInput(questionName, question) {
  const properties = { name: `fact.${questionName}`, ariaLabel: question.label };
  if (question.choose !== "true") {
    return createTextField({ pattern: ".*\\S.*", maxLength: DATA.max_fact_length, dir: "auto", ...properties });
  }
  const items = question.lists.flatMap((listName) => DATA.lists[listName].items);
  const options = ["", ...items].map((item) => new Option(item, item));
  return createElement("select", { required: true, ...properties }, options);
}

/** Return the radio buttons that select which of the lists of `question` supplies its controls. */
function createListSelector(questionName, question) {
  const radioButtons = question.lists.map((listName) => {
    const properties = { type: "radio", name: `list.${questionName}`, value: listName, required: true };
    return wrapInLabel(createElement("input", properties), DATA.lists[listName].title);
  });
  const label = getText("which_list");
  return createElement("div", { className: "options", role: "radiogroup", ariaLabel: label }, label, radioButtons);
}

function createFactFieldset(questionName, question) {
  const changedCheckbox = wrapInLabel(createCheckbox({ name: `changed.${questionName}` }), getText("changed"));
  return createElement(
    "fieldset",
    {},
    createElement("legend", {}, question.label),
    createAnswerInput(questionName, question),
    question.lists.length > 1 && createListSelector(questionName, question),
    createElement("div", { className: "options" }, changedCheckbox),
  );
}

/** Return a grid with a checkbox for each item of `list`. The arrow keys move the focus within it. */
function createListFieldset(listName, list) {
  const checkboxes = list.items.map((value) => createCheckbox({ name: `marked.${listName}`, value }));
  const labels = checkboxes.map((checkbox) => wrapInLabel(checkbox, checkbox.value));
  const grid = createElement("div", { className: "marks" }, labels);
  grid.onkeydown = (event) => {
    const rightOffset = document.dir === "rtl" ? -1 : 1;
    const columnCount = getComputedStyle(grid).gridTemplateColumns.split(" ").length;
    const offsets = { ArrowRight: rightOffset, ArrowLeft: -rightOffset, ArrowDown: columnCount, ArrowUp: -columnCount };
    const offset = offsets[event.key];
    if (!offset) return;
    event.preventDefault();
    checkboxes[checkboxes.indexOf(event.target) + offset]?.focus();
  };
  return createElement("fieldset", {}, createElement("legend", {}, list.title), grid);
}

function createRegistrationForm() {
  const defaultCode = `p${crypto.randomUUID().slice(0, 6)}`;
  const codePattern = `\\s*${DATA.code_pattern}\\s*`;
  const form = createElement(
    "form",
    { autocomplete: "off" },
    createElement("h2", {}, getText("consent_title")),
    createParagraph(DATA.consent),
    wrapInLabel(createCheckbox({ name: "consent", required: true }), getText("consent_agree")),
    createElement("label", { className: "label", htmlFor: "code" }, getText("code")),
    createTextField({ id: "code", name: "code", value: defaultCode, pattern: codePattern, dir: "ltr" }),
    createParagraph(getText("code_help"), "help"),
    createElement("h2", {}, getText("facts_title")),
    createParagraph(getText("facts_help"), "help"),
    DATA.questions.map(([name, question]) => createFactFieldset(name, question)),
    createElement("h2", {}, getText("marks_title")),
    createParagraph(getText("marks_help"), "help"),
    DATA.list_order.map((name) => createListFieldset(name, DATA.lists[name])),
    createElement("button", {}, getText("register")),
  );
  // The default validation messages are in the browser's language, which may not be the form's.
  const setValidationMessage = ({ target }) => {
    target.setCustomValidity(getText(target.name === "code" ? "code_help" : "missing"));
  };
  form.addEventListener("invalid", setValidationMessage, { capture: true });
  form.oninput = () => {
    for (const field of form.elements) field.setCustomValidity("");
  };
  // Enter in a field would submit the form before the subject has seen the lists.
  form.onkeydown = (event) => {
    if (event.key === "Enter" && event.target.tagName !== "BUTTON") event.preventDefault();
  };
  return form;
}

/** Convert `formData` to the content of a registration file. */
function buildRegistration(formData) {
  const facts = {};
  for (const [name, question] of DATA.questions) {
    facts[name] = {
      answer: formData.get(`fact.${name}`).trim(),
      list: formData.get(`list.${name}`) ?? question.lists[0],
      changed: formData.has(`changed.${name}`),
    };
  }
  const lists = {};
  for (const name of DATA.list_order) {
    lists[name] = { shown: DATA.lists[name].items, marked: formData.getAll(`marked.${name}`) };
  }
  return { code: formData.get("code").trim(), consent: DATA.consent, facts, lists };
}

/** Return whether a fact has changed, or a list has more than its `most_marked` items marked. */
function isExcluded({ facts, lists }) {
  const hasTooManyMarks = ([name, { marked }]) => marked.length > Number(DATA.lists[name].most_marked ?? Infinity);
  return Object.values(facts).some((fact) => fact.changed) || Object.entries(lists).some(hasTooManyMarks);
}

/** Run one subject's form, until they hand over to the next subject or the last screen times out. */
async function registerSubject() {
  const title = createHeading(getText("registration_title"));
  const form = createRegistrationForm();
  const formId = crypto.randomUUID();
  form.addEventListener("input", () => (hasUnsavedAnswers = true));
  for (let revision = 1; ; revision += 1) {
    showScreen("form", title, form);
    await waitForSubmit(form);
    const registration = buildRegistration(new FormData(form));
    const fileName = `sub-${registration.code}_registration.json`;
    hasUnsavedAnswers = false;
    downloadJson(fileName, { ...registration, form_id: formId, revision });

    const content = [title, createParagraph(getText("registered", { file: fileName }))];
    if (isExcluded(registration)) content.push(createNotice(getText("excluded")));
    const labels = { correct: getText("correct_answers"), another: getText("register_another") };
    const options = { guardedNames: Object.keys(labels) };
    const choice = await promptChoiceWithTimeout("registered", content, labels, "another", options);
    if (choice === "another") return;
  }
}

async function startRegistrationPage() {
  guardUnload(() => hasUnsavedAnswers);
  while (true) await registerSubject();
}

startRegistrationPage();
