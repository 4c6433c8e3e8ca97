export interface StoredObject {
  key: string;
  size: number;
}

export interface ByteRange {
  offset: number;
  length: number;
}

/** Keys are Roost's own, never a customer's text, and have no dots. An object is written once, and appears whole or not at all. */
export interface ObjectStore {
  put(key: string, content: Buffer): Promise<void>;
  get(key: string, range?: ByteRange): Promise<Buffer>;
  /** The objects directly inside a folder, such as `homes/ID`. */
  list(folder: string): Promise<StoredObject[]>;
  remove(keys: string[]): Promise<void>;
}
