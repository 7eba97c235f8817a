const { MIMIC_PI_PROVIDER, MIMIC_PROXY_URL, MIMIC_SET_URL } = process.env;

async function showStatus(context) {
  try {
    if (!context.hasUI) return;
    const signal = AbortSignal.timeout(1000);
    const answer = await fetch(`${MIMIC_PROXY_URL}/dsh-mimic/status`, { signal });
    context.ui.setStatus("dsh-mimic", (await answer.json()).line);
  } catch {
    // The footer keeps its last line.
  }
}

async function set(words, context) {
  if (words.trim()) {
    const answer = await fetch(MIMIC_SET_URL, { method: "POST", body: words });
    context.ui.notify(await answer.text(), answer.ok ? "info" : "error");
  } else {
    context.ui.notify("Usage: /dsh-mimic on, off or effort LEVEL", "info");
  }
  await showStatus(context);
}

export default (pi) => {
  pi.registerProvider(...JSON.parse(MIMIC_PI_PROVIDER));
  pi.registerCommand("dsh-mimic", { description: "on, off, or effort LEVEL", handler: set });
  for (const event of ["session_start", "message_start", "message_end", "agent_end"]) {
    pi.on(event, (_, context) => void showStatus(context));
  }
};
