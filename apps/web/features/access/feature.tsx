import { type Feature, lazy, Redirect } from '../../core/index.ts';

export default {
  soloRoutes: [
    { path: 'sign-in', component: () => <Redirect to="/" /> },
    { path: 'setup', public: true, component: lazy(() => import('./new-account.tsx'), 'SetupPage') },
    { path: 'sign-up', public: true, component: lazy(() => import('./new-account.tsx'), 'SignUpPage') },
    {
      path: 'invite',
      public: true,
      component: lazy(() => import('./invitation-page.tsx'), 'InvitationPage'),
    },
    {
      path: 'forgot-password',
      public: true,
      component: lazy(() => import('./password-reset.tsx'), 'ForgotPasswordPage'),
    },
    {
      path: 'reset-password',
      public: true,
      component: lazy(() => import('./password-reset.tsx'), 'ResetPasswordPage'),
    },
  ],
} satisfies Feature;
