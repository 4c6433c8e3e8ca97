import type { Provider } from '@nestjs/common';
import { MemoryName } from '#contracts/homes';
import { handleBotCall } from '#leases';
import * as calls from '../home-calls.ts';
import { HomeFiles } from './home-files.ts';
import { TimeTravel } from './time-travel.ts';

const nothing = (): null => null;

export const callHandlers: Provider[] = [
  handleBotCall(calls.listFiles, HomeFiles, (files, bot, { path }) => files.list(bot, path)),
  handleBotCall(calls.previewFile, HomeFiles, (files, bot, { path }) => files.preview(bot, path)),
  handleBotCall(calls.downloadFile, HomeFiles, (files, bot, { path }) => files.download(bot, path)),
  handleBotCall(calls.uploadFile, HomeFiles, (files, bot, { path }, body) =>
    files.upload(bot, path, body).then(nothing),
  ),
  handleBotCall(calls.removeFile, HomeFiles, (files, bot, { path }) => files.remove(bot, path).then(nothing)),
  handleBotCall(calls.readMemory, HomeFiles, (files, bot) =>
    Promise.all(MemoryName.options.map((name) => files.memory(bot, name))),
  ),
  handleBotCall(calls.writeMemory, HomeFiles, (files, bot, change) => files.remember(bot, change)),
  handleBotCall(calls.showChange, TimeTravel, (travel, bot, { changeId }) => travel.diff(bot, changeId)),
  handleBotCall(calls.undoChange, TimeTravel, (travel, bot, { changeId, force = false }) =>
    travel.undo(bot, changeId, force).then(nothing),
  ),
  handleBotCall(calls.restoreBefore, TimeTravel, (travel, bot, { changeId }) =>
    travel.restoreBefore(bot, changeId).then(nothing),
  ),
];
