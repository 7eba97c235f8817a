const { MIMIC_PI_PROVIDER, MIMIC_PROXY_URL } = process.env;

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

export default (pi) => {
  pi.registerProvider(...JSON.parse(MIMIC_PI_PROVIDER));
  for (const event of ["session_start", "message_start", "message_end", "agent_end"]) {
    pi.on(event, (_, context) => void showStatus(context));
  }
};
