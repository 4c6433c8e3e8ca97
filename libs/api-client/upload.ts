/** The options that send a file as a request's whole body. */
export function fileBody(content: Blob): {
  body: string;
  bodySerializer(): Blob;
  headers: Record<string, string>;
} {
  return { body: '', bodySerializer: () => content, headers: { 'content-type': 'application/octet-stream' } };
}
