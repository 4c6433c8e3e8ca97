import { z } from 'zod';
import { Skill, SkillOrigin } from '#contracts/skills';
import { defineBotCall } from '#leases';
import { Bundle } from './bundle.ts';

const name = z.string();

export const listSkills = defineBotCall('skills-list', z.null(), z.array(Skill));
export const readSkill = defineBotCall('skills-read', name, Bundle);
export const installSkill = defineBotCall(
  'skills-install',
  z.object({ bundle: Bundle, origin: SkillOrigin, replace: z.boolean() }),
  Skill,
);
export const editSkill = defineBotCall(
  'skills-edit',
  z.object({ name, text: z.string(), digest: z.string().optional() }),
  Skill,
);
export const removeSkill = defineBotCall('skills-remove', name, z.null());
