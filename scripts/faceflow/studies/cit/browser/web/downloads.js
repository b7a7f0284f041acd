// Download or discard a store's recordings. The browser does not tell a page whether a download succeeded, so the page
// asks before it erases the only other copy.

const DOWNLOAD_INTERVAL_SECONDS = 0.25; // browsers drop downloads that start in quick succession

/** Return the warning about answers that were given but cannot be analysed, or "". */
async function describeLostAnswers(store) {
  const recordings = store.isEmpty ? new Map() : await store.readRecordings();
  let storedCount = 0;
  let usableCount = 0;
  for (const chunks of recordings.values()) {
    storedCount += getAnswers(chunks).length;
    usableCount += countUsableAnswers(chunks);
  }
  const totalCount = Math.max(store.progress.answerCount, storedCount);
  const lostCount = totalCount - usableCount;
  return lostCount ? getText("answers_lost", { count: lostCount, total: totalCount }) : "";
}

/** Erase the recordings without saving them, if the user confirms. Return the message for the start screen. */
async function discardRecordings(store) {
  const isConfirmed = await confirmAction("discard", { code: store.code });
  if (!isConfirmed) return "";
  await store.eraseRecordings();
  return getText("discarded", { code: store.code });
}

function formatFileSize(byteCount) {
  return byteCount < 1e6 ? `${Math.ceil(byteCount / 1e3)} kB` : `${(byteCount / 1e6).toFixed(1)} MB`;
}

/** Download the files of every recording in `store`, then let the user keep or erase the recordings. */
async function saveRecordings(store) {
  const recordings = await store.readRecordings();
  const files = [...recordings].flatMap(([name, chunks]) => buildRecordingFiles(name, chunks));
  const links = files.map(({ name, blob }) => createDownloadLink(name, blob));
  const listItems = files.map(({ blob }, index) => {
    const size = createElement("bdi", {}, `(${formatFileSize(blob.size)})`);
    return createElement("li", {}, links[index], " ", size);
  });
  const content = [
    createHeading(getText("save_title")),
    createParagraph(getText("save_help")),
    createElement("ul", {}, listItems),
    createNotice(await describeLostAnswers(store)),
  ];
  showScreen("saving", content);
  for (const link of links) {
    link.click();
    await waitSeconds(DOWNLOAD_INTERVAL_SECONDS);
  }
  // Erasing would abort a running download. Reading the files to the end takes about as long as the browser's copy.
  for (const { blob } of files) await blob.stream().pipeTo(new WritableStream());
  const labels = { keep: getText("keep"), erase: getText("erase") };
  const choice = await promptChoice("saved", content, labels, { guardedNames: ["erase"] });
  for (const link of links) URL.revokeObjectURL(link.href);
  if (choice === "erase") await store.eraseRecordings();
}
