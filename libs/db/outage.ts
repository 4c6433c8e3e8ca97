// Prisma wraps these in several ways, and passes some of the driver's own through with no code. The text is what they share.
const SIGNS = [
  "Can't reach database server",
  'Server has closed the connection',
  'Connection terminated unexpectedly',
  'connection error and is not queryable',
  'ConnectionClosed',
  // Postgres is shutting down, has crashed, or is starting.
  'Code: `57P0',
  // The limits that guard against a frozen process.
  'Code: `25P03',
  'Code: `55P03',
];

export function isDatabaseAway(error: unknown): boolean {
  return error instanceof Error && SIGNS.some((sign) => error.message.includes(sign));
}
