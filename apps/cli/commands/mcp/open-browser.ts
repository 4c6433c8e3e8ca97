import { spawn } from 'node:child_process';

export function openBrowser(url: string): void {
  const { BROWSER, DISPLAY, WAYLAND_DISPLAY, SSH_CONNECTION } = process.env;
  const usual = process.platform === 'darwin' ? 'open' : (DISPLAY || WAYLAND_DISPLAY) && 'xdg-open';
  const program = BROWSER || (!SSH_CONNECTION && usual);
  // The link is printed too, so a failure here needs no message.
  if (program)
    spawn(program, [url], { stdio: 'ignore', detached: true })
      .on('error', () => {})
      .unref();
}
