export { createSessionApi } from './browser-session.ts';
export { type Api, createApi, dataOf, type Schemas } from './client.ts';
export { readEvents } from './events.ts';
export { fileBody } from './upload.ts';
