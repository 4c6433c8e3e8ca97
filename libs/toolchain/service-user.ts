export interface ServiceUser {
  uid: number;
  gid: number;
}

// In the range that Debian and systemd leave unassigned, so that no other service shares it.
const SERVICE_ID = 65_420;

/** Who runs Postgres and the sandboxes when Roost is started as root. Otherwise they run as the caller. */
export function serviceUser(): ServiceUser | undefined {
  return process.getuid?.() === 0 ? { uid: SERVICE_ID, gid: SERVICE_ID } : undefined;
}
