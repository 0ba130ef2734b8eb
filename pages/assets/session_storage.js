// Stores this tab's session. Files are too large for sessionStorage, so they go to IndexedDB, which all tabs share and
// which outlives them. Browsers write both to disk, so both hold only ciphertext. The tab's key is kept in memory, and
// stored only as `wrappedKey`, which the server alone can decrypt.

const STORAGE_NAME = "hindcast";
const CHUNK_LENGTH = 16e6;
const MINUTE_MS = 6e4;
const WEEK_MS = 7 * 24 * 60 * MINUTE_MS;

// A browser may deny storage, or exceed its quota. The copy in memory still covers a lost connection.
async function ignoreErrors(operation) {
  try {
    return await operation();
  } catch {
    return undefined;
  }
}

const toPromise = (request) =>
  new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });

class SessionStore {
  constructor() {
    // The stored keys are fixed. `visit` is the encrypted session, `left` the time at which the page was hidden, and
    // `keys[fileId].place` a file's IndexedDB key.
    this.record = { keys: {} };
    this.tabKey = undefined;
    this.ciphertexts = new Map();
    // The stored session takes priority over the URL, unless the user followed a link.
    this.hasPriority = performance.getEntriesByType("navigation")[0]?.type === "reload" || !!document.wasDiscarded;
    this.hasPriority ||= "hindcastKeeper" in window; // the tab stayed open through an upgrade from version 0.1
    ignoreErrors(() => {
      const record = JSON.parse(sessionStorage.getItem(STORAGE_NAME));
      // Another user can reopen a closed tab, with its sessionStorage.
      if (record && (this.hasPriority || !(Date.now() - record.left > MINUTE_MS))) this.record = record;
    });
    this.saveRecord();
    addEventListener("pagehide", () => this.saveRecord(Date.now()));
    addEventListener("pageshow", () => this.saveRecord());
    const app = document.querySelector("[data-test-connection-state]");
    new MutationObserver(() => {
      if (app.dataset.testConnectionState !== "CONNECTED") return;
      this.transfer = null;
      this.emit("reconnected", true);
    }).observe(app, { attributeFilter: ["data-test-connection-state"] });
    this.queryFiles((store) => store.delete(IDBKeyRange.upperBound([Date.now() - WEEK_MS])));
  }

  queryFiles(makeRequest) {
    return ignoreErrors(async () => {
      const openRequest = indexedDB.open(STORAGE_NAME);
      openRequest.onupgradeneeded = () => openRequest.result.createObjectStore("files");
      const database = await toPromise(openRequest);
      const request = makeRequest(database.transaction("files", "readwrite").objectStore("files"));
      database.close();
      return toPromise(request);
    });
  }

  saveRecord(hiddenAt) {
    ignoreErrors(() => sessionStorage.setItem(STORAGE_NAME, JSON.stringify({ ...this.record, left: hiddenAt })));
  }

  update({ id, session, key, wrappedKey, fileIds, files, maxLength, isRestoring, chunkIndex }) {
    if (isRestoring || (this.record.id ?? id) !== id) {
      if (this.transfer?.sessionId !== id) this.transfer = { sessionId: id, response: this.buildResponse(maxLength) };
      return this.sendChunk(this.transfer, chunkIndex);
    }
    this.transfer = null;
    if (!session) return;
    const { keys } = this.record;
    for (const [fileId, { text, size }] of Object.entries(files)) {
      if (this.ciphertexts.has(fileId)) continue;
      keys[fileId] = { size, place: [Date.now(), Math.random()] };
      this.ciphertexts.set(fileId, text);
      this.queryFiles((store) => store.put(new Blob([text]), keys[fileId].place));
    }
    for (const fileId of this.ciphertexts.keys()) if (!fileIds.includes(fileId)) this.ciphertexts.delete(fileId);
    const storedIds = fileIds.filter((fileId) => keys[fileId]);
    const storedFiles = Object.fromEntries(storedIds.map((fileId) => [fileId, keys[fileId]]));
    this.record = { id, visit: session, wrappedKey, keys: storedFiles };
    this.tabKey = key;
    this.hasPriority = true;
    this.saveRecord();
    if (storedIds.length < fileIds.length) this.emit("missing", true);
  }

  async sendChunk(transfer, index) {
    if (index === undefined || index === transfer.chunkIndex) return;
    transfer.chunkIndex = index;
    const [response, end] = [await transfer.response, (index + 1) * CHUNK_LENGTH];
    this.emit("chunk", { index, text: response.slice(end - CHUNK_LENGTH, end), isLast: end >= response.length });
  }

  async buildResponse(maxLength) {
    const { id, visit: session, wrappedKey, keys } = this.record;
    const files = {};
    let remainingLength = maxLength;
    for (const [fileId, { place: databaseKey, ...metadata }] of Object.entries(keys)) {
      const readFile = async () => (await this.queryFiles((store) => store.get(databaseKey))).text();
      const text = this.ciphertexts.get(fileId) ?? (await ignoreErrors(readFile));
      if (!text || (remainingLength -= text.length) < 0) continue;
      this.ciphertexts.set(fileId, text);
      files[fileId] = { ...metadata, text };
    }
    return JSON.stringify({ id, session, key: this.tabKey, wrappedKey, hasPriority: this.hasPriority, files });
  }
}

export default function ({ data, setTriggerValue }) {
  const store = (window.hindcastSessionStore ??= new SessionStore());
  if (data.isPage) store.emit = setTriggerValue;
  store.update(data);
}
