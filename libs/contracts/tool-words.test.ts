import { expect, test } from 'vitest';
import { actionOf, describeCall } from './tool-words.ts';

test.each([
  ['send_mail', 'Gmail', 'send mail with Gmail'],
  ['createJiraIssue', 'Atlassian', 'create jira issue with Atlassian'],
  ['slack-post-message', 'Slack work', 'post message with Slack work'],
  ['ha_call_service', 'Home', 'control a device with Home'],
  ['issue_write', 'GitHub', 'use “issue write” in GitHub'],
  ['delete_list', 'delete', 'delete list with delete'],
  ['terminal', 'Shop', 'use “terminal” in Shop'],
  ['constructor', 'Shop', 'use “constructor” in Shop'],
  ['发送', 'Shop', 'use “发送” in Shop'],
  ['__', 'Shop', 'use “__” in Shop'],
])('%s of %s reads as "%s"', (tool, app, words) => {
  expect(describeCall(tool, app)).toBe(words);
});

test("the bot's own tools have phrases, and one that is new reads as its words", () => {
  expect(['terminal', 'mcp__roost__send_file', 'video_generate'].map((tool) => actionOf(tool))).toEqual([
    'run a command',
    'send you a file',
    'video generate',
  ]);
});
