export interface Delta {
  content?: unknown;
  reasoning?: unknown;
  reasoning_content?: unknown;
  tool_calls?: {
    index?: number;
    id?: string;
    type?: string;
    function?: { name?: string; arguments?: unknown };
  }[];
}

/** A whole completion, or one event of a stream. */
export interface Piece {
  error?: { code?: unknown; type?: unknown; message?: unknown };
  choices?: { index?: number; delta?: Delta; message?: Delta; finish_reason?: string }[];
  usage?: unknown;
  x_groq?: { usage?: unknown };
}
