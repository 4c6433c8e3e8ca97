/** Far above real use. Past one of them the server, or the one tool, fails at once and alone. */
export const LIMITS = {
  /** One JSON-RPC message, and also a whole tool list across its pages. */
  frameBytes: 32 * 1024 * 1024,
  pages: 500,
  tools: 5000,
  /** Levels of JSON in one tool's definition. */
  schemaDepth: 100,
  toolNameLength: 512,
  requestsInFlight: 1024,
  /** Requests from the server, each of which costs a reply. */
  questionsPerSecond: 500,
  redirects: 5,
  /** Times that one call may come back asking for more input. */
  inputRounds: 16,
} as const;
