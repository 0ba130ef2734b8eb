// Tracks the page's pending asynchronous work, so that a test waits for the app's state instead of for a fixed time.
// `protocol` has the field numbers and enum values of Streamlit's protobuf messages.
function installIdleTracker(protocol) {
  // Shorter timers are debounces and batched updates. Longer ones are timeouts, heartbeats and delayed spinners.
  const MAX_TRACKED_DELAY_MS = 300;
  const POLL_INTERVAL_MS = 20;
  const QUIET_FRAME_COUNT = 2;
  const setUntrackedTimeout = setTimeout.bind(window);
  const pendingTasks = new Map();
  let activityCount = 0;
  let scriptState = "requested";
  let nextScriptFinish = Promise.withResolvers();

  function startTask(key, description) {
    pendingTasks.set(key, description);
    activityCount++;
  }

  function finishTask(key) {
    if (pendingTasks.delete(key)) activityCount++;
  }

  function trackPromise(promise, description) {
    startTask(promise, description);
    const finish = () => finishTask(promise);
    promise.then(finish, finish);
  }

  function trackUntilEvent(target, eventTypes, description) {
    startTask(target, description);
    for (const type of eventTypes) target.addEventListener(type, () => finishTask(target), { once: true });
  }

  function observeCalls(owner, name, onCall) {
    const original = owner[name];
    owner[name] = function (...args) {
      const result = original.apply(this, args);
      onCall({ target: this, args, result });
      return result;
    };
  }

  // Return the top-level fields by number: the value of a varint, or the length of a nested message or string.
  function parseProtobufFields(bytes) {
    const fields = new Map();
    let offset = 0;
    const readVarint = () => {
      let value = 0;
      for (let scale = 1; ; scale *= 128) {
        const byte = bytes[offset++];
        value += (byte & 127) * scale;
        if (!(byte & 128)) return value;
      }
    };
    while (offset < bytes.length) {
      const [tag, value] = [readVarint(), readVarint()];
      fields.set(tag >> 3, value);
      if ((tag & 7) === 2) offset += value;
    }
    return fields;
  }

  // The DOM reports "notRunning" between a rerun request and the server's reply, so the messages decide.
  const observedSockets = new WeakSet();
  observeCalls(WebSocket.prototype, "send", ({ args: [bytes] }) => {
    activityCount++;
    if (parseProtobufFields(bytes).has(protocol.rerunScriptField)) scriptState = "requested";
  });
  observeCalls(WebSocket.prototype, "addEventListener", ({ target }) => {
    if (observedSockets.has(target)) return;
    observedSockets.add(target);
    target.addEventListener("message", ({ data }) => {
      activityCount++;
      const fields = parseProtobufFields(new Uint8Array(data));
      const status = fields.get(protocol.scriptFinishedField);
      if (fields.has(protocol.newSessionField)) scriptState = "running";
      else if (scriptState === "running" && status !== undefined && status !== protocol.finishedEarlyStatus) {
        scriptState = "finished";
        nextScriptFinish.resolve();
        nextScriptFinish = Promise.withResolvers();
      }
    });
  });

  window.setTimeout = (callback, delay, ...args) => {
    if (delay > MAX_TRACKED_DELAY_MS || typeof callback !== "function") return setUntrackedTimeout(callback, delay, ...args);
    const id = setUntrackedTimeout(() => {
      finishTask(id);
      callback(...args);
    }, delay);
    startTask(id, `timer of ${delay ?? 0} ms`);
    return id;
  };
  observeCalls(window, "clearTimeout", ({ args: [id] }) => finishTask(id));
  // The focus and download components poll for their element with a short interval.
  observeCalls(window, "setInterval", ({ args: [, delay], result }) => {
    if (delay <= POLL_INTERVAL_MS) startTask(result, `interval of ${delay} ms`);
  });
  observeCalls(window, "clearInterval", ({ args: [id] }) => finishTask(id));
  observeCalls(window, "fetch", ({ args: [url], result }) => trackPromise(result, `fetch of ${url}`));
  observeCalls(XMLHttpRequest.prototype, "send", ({ target }) => trackUntilEvent(target, ["loadend"], "XMLHttpRequest"));
  observeCalls(Blob.prototype, "text", ({ result }) => trackPromise(result, "Blob.text"));
  observeCalls(IDBFactory.prototype, "open", ({ result }) => trackUntilEvent(result, ["success", "error"], "indexedDB.open"));
  observeCalls(IDBDatabase.prototype, "transaction", ({ result }) =>
    trackUntilEvent(result, ["complete", "abort"], "IndexedDB transaction"),
  );
  // Streamlit imports each custom component from a blob URL, and preloads each lazy chunk with a <link>.
  observeCalls(URL, "createObjectURL", ({ args: [blob], result }) => {
    if (blob.type === "text/javascript") trackPromise(import(result), "component import");
  });
  observeCalls(HTMLHeadElement.prototype, "appendChild", ({ args: [node] }) => {
    if (node.rel === "modulepreload") trackUntilEvent(node, ["load", "error"], `preload of ${node.href}`);
  });

  // A shared report has its heading in a component's shadow root.
  const hasContent = (root) =>
    root.querySelector("h1, [data-testid=stAlert], [data-testid=stException]") ||
    [...root.querySelectorAll("*")].some((node) => node.shadowRoot?.querySelector("h1"));

  // Return a description of what the page is waiting for, or "" if it is idle.
  window.getBusyReason = () => {
    if (scriptState !== "finished") return `script ${scriptState}`;
    if (pendingTasks.size) return [...pendingTasks.values()].join(", ");
    const root = document.querySelector("[data-test-script-state=notRunning][data-test-connection-state=CONNECTED]");
    if (!root) return "script result not rendered";
    if (!hasContent(root)) return "no heading or message";
    if (document.querySelector("[data-stale=true], [data-testid=stSkeleton]")) return "stale element or skeleton";
    const isTransient = (animation) => animation.playState === "running" && animation.effect.getComputedTiming().endTime < Infinity;
    return document.getAnimations().some(isTransient) ? "animation" : "";
  };

  // A background task runs after the tasks that are already queued, such as React's renders and effects.
  async function flushFrame() {
    await new Promise(requestAnimationFrame);
    await scheduler.postTask(() => {}, { priority: "background" });
  }

  window.waitUntilIdle = async () => {
    for (let quietFrames = 0; quietFrames < QUIET_FRAME_COUNT; ) {
      while (getBusyReason()) {
        quietFrames = 0;
        if (scriptState !== "finished") await nextScriptFinish.promise;
        else await new Promise((resolve) => setUntrackedTimeout(resolve, POLL_INTERVAL_MS));
      }
      const initialCount = activityCount;
      await flushFrame();
      quietFrames = activityCount === initialCount && !getBusyReason() ? quietFrames + 1 : 0;
    }
    return true;
  };
}
