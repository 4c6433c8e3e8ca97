// Installs, while the image is built, everything that the API or a worker would fetch on first use.
import { ensureAgentBrowser, ensureAgentPrograms, ensureOpenSsh, ensureSkillLibrary } from '#toolchain';

const agent = await ensureAgentPrograms(console.error);
await Promise.all([
  ensureSkillLibrary(agent, console.error),
  ensureAgentBrowser(agent, console.error),
  ensureOpenSsh(console.error),
]);
