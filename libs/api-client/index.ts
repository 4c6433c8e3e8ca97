export { createSessionApi } from './browser-session.ts';
export { type Api, createApi, dataOf } from './client.ts';
export { readEvents } from './events.ts';
export { fileBody } from './upload.ts';
