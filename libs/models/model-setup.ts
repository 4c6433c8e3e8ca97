import { Injectable } from '@nestjs/common';
import { v7 as newId } from 'uuid';
import type { ModelChange, NewModel } from '#contracts/models';
import { conflict, notFound } from '#errors';
import { type Model, requireContext, toModel } from './model.ts';
import { ModelCheck } from './model-check.ts';

const MAX_MODELS = 50;

export function pick(models: Model[], id: string): Model {
  const model = models.find((candidate) => candidate.id === id);
  if (!model) throw notFound('model');
  return model;
}

/** Turns what someone typed into a model that is known to work. */
@Injectable()
export class ModelSetup {
  constructor(private readonly check: ModelCheck) {}

  async create(source: Model['source'], given: NewModel, present: Model[]): Promise<Model> {
    if (present.length >= MAX_MODELS) {
      throw conflict('too_many_models', `There can be at most ${MAX_MODELS} models.`, 'Remove one first.');
    }
    const draft = toModel(newId(), source, given);
    // Not every server has a list. If the address or the key is wrong, the tool call says so.
    const listed = (await this.check.list(draft).catch(() => [])).find(({ name }) => name === draft.name);
    const model = toModel(draft.id, source, { ...listed, ...given });
    await this.check.verify(model);
    return model;
  }

  /** The address never changes: a stored key, and bots' conversations, go only where they were first sent. */
  async change(before: Model, change: ModelChange): Promise<Model> {
    const model = { ...before, ...change };
    requireContext(model.name, model.contextLength);
    if (model.key !== before.key || model.maxOutputTokens !== before.maxOutputTokens)
      await this.check.verify(model);
    return model;
  }
}
