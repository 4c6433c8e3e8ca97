import { Inbox } from 'lucide-react';
import { type Feature, forBotOwner, lazy } from '../../core/index.ts';
import { useNotices, usePending } from './queries.ts';

export default {
  routes: [
    { path: 'approvals', component: lazy(() => import('./inbox-page.tsx'), 'InboxPage') },
    { path: 'approvals/$approvalId', component: lazy(() => import('./inbox-page.tsx'), 'ApprovalPage') },
  ],
  sidebar: [
    {
      label: 'Inbox',
      icon: Inbox,
      to: '/approvals',
      order: 5,
      useBadge: () => (usePending().data?.items.length ?? 0) + (useNotices().data?.unread ?? 0),
    },
  ],
  homeCards: [{ order: 10, wide: true, component: lazy(() => import('./notices.tsx'), 'NeedsYou') }],
  approvalPart: lazy(() => import('./approval-card.tsx'), 'ApprovalById'),
  accountTabs: [
    {
      path: 'notices',
      label: 'Notices',
      order: 30,
      component: lazy(() => import('./notice-settings.tsx'), 'NoticeSettingsTab'),
    },
  ],
  botSettings: [{ order: 95, component: lazy(() => import('./pause.tsx'), 'PauseSetting') }],
  composerControls: [
    { order: 90, when: forBotOwner, component: lazy(() => import('./pause.tsx'), 'ResumeButton') },
  ],
} satisfies Feature;
