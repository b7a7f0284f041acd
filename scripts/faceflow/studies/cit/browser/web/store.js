// Persist one interview in the browser until it is erased: the chunks of its recordings, and its progress.
// Each interview has a storage bucket, because deleting a bucket removes its files immediately. The files of a deleted
// database remain for as long as the browser likes.
// The names below and the keys of Progress and Chunk are a stored format: pages of other releases read them.

const STORE_PREFIX = "faceflow-cit-1-";
const DATABASE_NAME = "recording";
const DATABASE_VERSION = 1;
const OBJECT_STORE_NAME = "pieces";

/**
 * @typedef {object} Progress
 * @property {number} next The index of the step at which the interview resumes.
 * @property {number} lastAnswer The Unix time of the last answer, in milliseconds.
 * @property {number} answerCount The number of answers since the store was last erased.
 */
const INITIAL_PROGRESS = { next: 0, lastAnswer: 0, answerCount: 0 };

/**
 * @typedef {object} Chunk Up to CHUNK_DURATION_MS of a recording. Times are milliseconds from its first frame.
 * @property {string} name The recording's file name, without `_video.webm` or `_events.tsv`.
 * @property {{width: number, height: number}} picture The frame size.
 * @property {?AudioDecoderConfig} sound
 * @property {Blob} cluster The packets, as a WebM cluster.
 * @property {number} [keyFrame] The time of the cluster's keyframe, if it has one.
 * @property {number[]} [frameTimes]
 * @property {number} frames The recording's frame count so far.
 * @property {number} lastFrame The time of the recording's last frame so far.
 * @property {string} header The header line of the events file.
 * @property {{onset: number, end?: number, line: string}[]} rows The answers, each with its line of the events file.
 * @property {string} [code] The subject's code. The store adds it.
 * @property {Progress} [place] The progress when the chunk was added. The store adds it.
 */

/** Resolve to the result of an IndexedDB request or transaction. */
function waitForRequest(request) {
  return new Promise((resolve, reject) => {
    const resolveWithResult = () => resolve(request.result);
    const rejectWithError = () => reject(request.error);
    request.onsuccess = resolveWithResult;
    request.oncomplete = resolveWithResult;
    request.onerror = rejectWithError;
    request.onabort = rejectWithError;
  });
}

class InterviewStore {
  name;
  code;
  isEmpty = true;
  /** @type {Progress} */
  progress = INITIAL_PROGRESS;
  #database = null;
  #pendingChunks = []; // includes those that a full disk rejected, which can be saved while the page is open
  #lastWrite = Promise.resolve();

  constructor(name) {
    this.name = name;
  }

  /** Open the store `name`. Without `code`, the subject's code is read from the stored chunks. */
  static async open(name, code) {
    const store = new InterviewStore(name);
    const lastChunk = await store.#readLastChunk();
    // A reload can abort the last writes to the database, and a crash those to localStorage.
    const localProgress = JSON.parse(localStorage.getItem(name)) ?? INITIAL_PROGRESS;
    const isDatabaseCurrent = lastChunk && lastChunk.place.lastAnswer >= localProgress.lastAnswer;
    store.progress = { ...INITIAL_PROGRESS, ...(isDatabaseCurrent ? lastChunk.place : localProgress) };
    store.code = code ?? lastChunk?.code;
    store.isEmpty = !lastChunk;
    return store;
  }

  /** Open every store of this browser that holds a recording and is not open in any tab. */
  static async openUnlockedStores() {
    const { held: heldLocks } = await navigator.locks.query();
    const lockedNames = heldLocks.map((lock) => lock.name);
    const bucketNames = await navigator.storageBuckets.keys();
    const unlockedNames = bucketNames.filter((name) => name.startsWith(STORE_PREFIX) && !lockedNames.includes(name));
    const stores = await Promise.all(unlockedNames.map((name) => InterviewStore.open(name)));
    return stores.filter((store) => !store.isEmpty);
  }

  /** Apply `changes` to the progress, and copy it to localStorage, which is synchronous and so survives a reload. */
  updateProgress(changes) {
    this.progress = { ...this.progress, ...changes };
    try {
      localStorage.setItem(this.name, JSON.stringify(this.progress));
    } catch {
      // The next chunk also holds the progress, and `addChunk` reports a full disk.
    }
  }

  /** Write `chunk` with the current progress, after all earlier chunks. Reject if the disk is full. */
  addChunk(chunk) {
    this.isEmpty = false;
    this.#pendingChunks.push({ ...chunk, code: this.code, place: this.progress });
    const writePendingChunks = () => this.#writePendingChunks();
    this.#lastWrite = this.#lastWrite.then(writePendingChunks, writePendingChunks);
    return this.#lastWrite;
  }

  /**
   * Return the chunks of each recording, by its name. Their video data stays on disk.
   * @returns {Promise<Map<string, Chunk[]>>}
   */
  async readRecordings() {
    await this.#lastWrite.catch(() => {});
    const writtenChunks = await this.#runTransaction("readonly", (objectStore) => objectStore.getAll());
    return Map.groupBy([...writtenChunks, ...this.#pendingChunks], (chunk) => chunk.name);
  }

  /** Delete everything except the progress, which holds no personal data. */
  async eraseRecordings() {
    await this.#lastWrite.catch(() => {});
    this.updateProgress({ answerCount: 0 });
    this.#closeDatabase();
    await navigator.storageBuckets.delete(this.name);
    this.#pendingChunks = [];
    this.isEmpty = true;
  }

  /** Return the last written chunk, or undefined. Create no bucket. */
  async #readLastChunk() {
    const bucketNames = await navigator.storageBuckets.keys();
    if (!bucketNames.includes(this.name)) return undefined;
    const cursor = await this.#runTransaction("readonly", (objectStore) => objectStore.openCursor(null, "prev"));
    return cursor?.value;
  }

  async #writePendingChunks() {
    while (this.#pendingChunks.length) {
      // With a transaction for each chunk, a slow computer builds up a backlog, which a reload would lose.
      const batch = [...this.#pendingChunks];
      await this.#runTransaction("readwrite", (objectStore) => batch.map((chunk) => objectStore.add(chunk)).at(-1));
      this.#pendingChunks.splice(0, batch.length);
    }
  }

  /** Return the result of `createRequest(objectStore)`. A full disk breaks the connection, so any failure closes it. */
  async #runTransaction(mode, createRequest) {
    try {
      this.#database ??= await this.#openDatabase();
      const transaction = this.#database.transaction(OBJECT_STORE_NAME, mode);
      const request = createRequest(transaction.objectStore(OBJECT_STORE_NAME));
      if (mode === "readwrite") transaction.commit(); // needs no further turn of the page's event loop
      await waitForRequest(transaction);
      return request.result;
    } catch {
      this.#closeDatabase();
      throw new InterviewError("disk_full");
    }
  }

  async #openDatabase() {
    const bucket = await navigator.storageBuckets.open(this.name);
    const request = bucket.indexedDB.open(DATABASE_NAME, DATABASE_VERSION);
    request.onupgradeneeded = () => request.result.createObjectStore(OBJECT_STORE_NAME, { autoIncrement: true });
    const database = await waitForRequest(request);
    database.onclose = () => this.#closeDatabase();
    return database;
  }

  #closeDatabase() {
    this.#database?.close();
    this.#database = null;
  }
}
