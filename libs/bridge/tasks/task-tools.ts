import { hash } from 'node:crypto';
import { Injectable } from '@nestjs/common';
import { z } from 'zod';
import { Approvals } from '#approvals';
import { Id } from '#contracts/common';
import { MAX_MESSAGE_LENGTH } from '#contracts/conversations';
import { ConversationFeed, ConversationService, RunQueue } from '#conversations';
import { TenantDb, type Tx } from '#db';
import { notFound } from '#errors';
import { describeClient, type Seat } from '../clients/seats.ts';
import {
  type BridgeTool,
  clampLimit,
  clampWait,
  defineTool,
  integer,
  optionalText,
  type ToolCall,
} from '../server/bridge-tool.ts';
import { waitUntil } from '../server/wait-until.ts';
import { TASK_ORIGIN, type TaskView, viewTask } from './task-view.ts';

const task_id = z.string().describe('From task_start or tasks_list.');
const CANCEL_WAIT_MS = 15_000;

/** Delegation. A task is a conversation, which the owner sees in the workspace and only its client sees here. */
@Injectable()
export class TaskTools {
  readonly tools: BridgeTool[] = [
    defineTool({
      name: 'task_start',
      description:
        'Give the bot a task. It returns at once, and the bot goes on working if you disconnect. Follow it with task_get.',
      scopes: ['tasks'],
      writes: true,
      input: {
        task: z
          .string()
          .trim()
          .min(1)
          .max(MAX_MESSAGE_LENGTH)
          .describe('What to do, with all that the bot needs to know.'),
        task_id: optionalText('Continue this earlier task, in place of starting a new one.'),
        idempotency_key: optionalText('Sending the same key again starts nothing new.'),
      },
      run: (input, { seat }) => this.start(seat, input.task, input.task_id, input.idempotency_key),
    }),
    defineTool({
      name: 'task_get',
      description: "Show a task's status, its steps and its result so far, at any later time too.",
      scopes: ['tasks'],
      input: {
        task_id,
        wait_ms: integer(0, 'Wait this long for it to end, with progress notifications. At most 300000.'),
      },
      run: (input, call) => this.follow(call, input.task_id, clampWait(input.wait_ms)),
    }),
    defineTool({
      name: 'task_cancel',
      description: 'Stop a task, and withdraw what it has asked the owner. What it has done stays done.',
      scopes: ['tasks'],
      writes: true,
      input: { task_id },
      run: (input, call) => this.cancel(call, input.task_id),
    }),
    defineTool({
      name: 'tasks_list',
      description: 'List the tasks that this client started, the latest first.',
      scopes: ['tasks'],
      input: { limit: integer(20, 'From 1 to 200.') },
      run: ({ limit }, { seat }) =>
        this.db.run(seat.workspaceId, (tx) => listTasks(tx, seat, clampLimit(limit))),
    }),
  ];

  constructor(
    private readonly db: TenantDb,
    private readonly conversations: ConversationService,
    private readonly queue: RunQueue,
    private readonly feed: ConversationFeed,
    private readonly approvals: Approvals,
  ) {}

  private async start(
    seat: Seat,
    text: string,
    taskId: string | null,
    givenKey: string | null,
  ): Promise<TaskView> {
    const key = givenKey ? hash('sha256', givenKey, 'base64url') : undefined;
    const { submitted, view } = await this.db.run(seat.workspaceId, async (tx) => {
      const conversationId = taskId
        ? await requireTask(tx, seat, taskId)
        : await this.findOrCreate(tx, seat, key);
      const message = {
        conversationId,
        text,
        origin: TASK_ORIGIN,
        originRef: seat.clientId,
        authorName: seat.clientName,
      };
      return {
        submitted: await this.queue.submit(tx, { ...message, idempotencyKey: key }),
        view: await viewTask(tx, conversationId),
      };
    });
    submitted.dispatch();
    return view;
  }

  private async findOrCreate(
    tx: Tx,
    { workspaceId, botId, userId, clientId }: Seat,
    key: string | undefined,
  ): Promise<string> {
    if (key) {
      await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtextextended(${`mcp task ${clientId} ${key}`}, 0))`;
      const repeated = await tx.mcpTask.findFirst({ where: { clientId, key } });
      if (repeated) return repeated.conversationId;
    }
    const { id } = await this.conversations.create(tx, {
      workspaceId,
      botId,
      starterId: userId,
      source: TASK_ORIGIN,
    });
    await tx.mcpTask.create({ data: { conversationId: id, workspaceId, clientId, key } });
    return id;
  }

  private async follow(call: ToolCall, taskId: string, timeoutMs: number): Promise<TaskView> {
    const { seat, signal } = call;
    const id = await this.db.run(seat.workspaceId, (tx) => requireTask(tx, seat, taskId));
    const subscribe = (alert: () => void): Promise<() => void> =>
      this.feed
        .subscribe(id, {
          onMessage(event) {
            if (event.type === 'run.finished') alert();
            if (event.type === 'part' && event.part.type === 'tool')
              call.progress(`${event.part.name}: ${event.part.state}`);
          },
          onLost: alert,
        })
        // Without Valkey the slow check remains.
        .catch(() => () => {});
    const read = (): Promise<TaskView> => this.db.run(seat.workspaceId, (tx) => viewTask(tx, id));
    return waitUntil({ subscribe, read, isReady: ({ done }) => done, timeoutMs, signal });
  }

  private async cancel(call: ToolCall, taskId: string): Promise<TaskView> {
    const { seat } = call;
    const dispatch = await this.db.run(seat.workspaceId, async (tx) => {
      const conversationId = await requireTask(tx, seat, taskId);
      await this.approvals.withdraw(
        tx,
        { conversationId },
        `Its task was cancelled by ${describeClient(seat)}.`,
      );
      return this.queue.stop(tx, seat, { conversationId });
    });
    dispatch();
    return this.follow(call, taskId, CANCEL_WAIT_MS);
  }
}

async function requireTask(tx: Tx, { clientId }: Seat, typed: string): Promise<string> {
  const conversationId = Id.safeParse(typed.trim()).data;
  const task = conversationId && (await tx.mcpTask.findFirst({ where: { conversationId, clientId } }));
  if (!task) throw notFound('task');
  return task.conversationId;
}

async function listTasks(tx: Tx, { clientId }: Seat, limit: number): Promise<object> {
  const rows = await tx.mcpTask.findMany({
    where: { clientId },
    orderBy: { conversationId: 'desc' },
    take: limit,
  });
  const titled = await tx.conversation.findMany({
    where: { id: { in: rows.map((row) => row.conversationId) } },
    orderBy: { id: 'desc' },
  });
  const tasks = [];
  for (const { id, title } of titled) {
    const { status, done, created_at } = await viewTask(tx, id);
    tasks.push({ task_id: id, title, status, done, created_at });
  }
  return { count: tasks.length, tasks };
}
