import { type Feature, forBotOwner, lazy } from '../../core/index.ts';

export default {
  botBuiltIns: [
    { order: 80, when: forBotOwner, component: lazy(() => import('./ssh-section.tsx'), 'SshSection') },
  ],
} satisfies Feature;
