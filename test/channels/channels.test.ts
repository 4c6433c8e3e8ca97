// One world for all of it. The stories of each part are in the files beside this one.
import { afterAll, beforeAll, describe } from 'vitest';
import { approvalStories, questionStories, toolStories } from './approval-stories.ts';
import { commandStories, conversationStories } from './conversation-stories.ts';
import { operatorStories } from './operator-stories.ts';
import { pairingStories } from './pairing-stories.ts';
import { postingStories } from './posting-stories.ts';
import { recoveryStories } from './recovery-stories.ts';
import { setUpStories } from './set-up-stories.ts';
import { closeStage, openStage, PLATFORMS } from './stage.ts';

beforeAll(openStage);
afterAll(closeStage);

describe('the three platforms', () => {
  describe.concurrent.for(PLATFORMS)('%s', (platform) => {
    describe('in turn', { concurrent: false }, () => {
      conversationStories(platform);
      approvalStories(platform);
    });
  });
});
// Neighbours that are both concurrent would run together, in the same chats.
describe('commands and limits', () => void describe.concurrent('at once', commandStories));
describe('questions', () => void describe.concurrent('at once', questionStories));
describe('tools', toolStories);
describe('who may talk', pairingStories);
describe('what the operator provides', operatorStories);
describe('posting', postingStories);
describe('setting up', setUpStories);
describe('recovery', recoveryStories);
