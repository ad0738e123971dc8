// Where edits go as they are made: to the run's labels through the server, or else to the browser.
// Both take them record by record, so two tabs never overwrite each other.

const POLL_MS = 1500;

function browserStore(status, arrived) {
  // A copy of the page is another user's, or another run's.
  const prefix = `pywordseg ${DATA.id} ${JSON.stringify(location.pathname)} `;
  const read = (keys) => {
    const files = keys.filter((key) => key?.startsWith(prefix)).map((key) => JSON.parse(localStorage.getItem(key))).filter(Boolean);
    const recordings = Object.assign({}, ...files.map((file) => file.recordings));
    return readList({ format: 2, words: files.flatMap((f) => f.words), tokens: files.flatMap((f) => f.tokens), recordings });
  };
  let waiting = [];
  addEventListener("storage", ({ key }) => {
    if (waiting.push(key) === 1) setTimeout(() => arrived(read(waiting.splice(0))), 50);
  });
  const store = {
    unsaved: false,
    earlier() {
      try {
        return read(Object.keys(localStorage));
      } catch {
        return { words: [], tokens: [] };
      }
    },
    save(records) {
      try {
        for (const record of records) localStorage.setItem(prefix + keyOf(record), JSON.stringify(asFile([record])));
        if (!store.unsaved) status("Kept in this browser. Save labels to keep a file.");
      } catch {
        store.unsaved = true;
        status("This browser can keep no more. Save labels before you close it.", true);
      }
    },
  };
  return store;
}

async function ask(path, body) {
  const response = await fetch(path, body && { method: "POST", body: JSON.stringify(body) });
  if (!response.ok) throw new Error(await response.text());
  return response;
}

function serverStore(status, arrived) {
  const pending = new Map();
  let [version, busy] = [DATA.version, false];
  async function exchange() {
    if (busy) return;
    busy = true;
    try {
      do {
        const sent = [...pending.values()];
        const answer = await (await ask("labels", { version, edits: asFile(sent) })).json();
        for (const record of sent) if (pending.get(keyOf(record)) === record) pending.delete(keyOf(record));
        version = answer.version;
        if (answer.labels) arrived(readList(answer.labels), (record) => !pending.has(keyOf(record)));
        if (sent.length && !pending.size) status("Saved");
      } while (pending.size);
      store.unsaved = false;
    } catch (error) {
      const cause = error instanceof TypeError ? "pywordseg review has stopped." : error.message;
      status(pending.size ? `Not saved: ${cause} Save labels keeps your edits in a file.` : cause, true);
    }
    busy = false;
  }
  const store = {
    unsaved: false,
    earlier: () => ({ words: [], tokens: [] }),
    save(records) {
      for (const record of records) pending.set(keyOf(record), record);
      store.unsaved = true;
      status("Saving…");
      exchange();
    },
  };
  setInterval(exchange, POLL_MS);
  return store;
}
