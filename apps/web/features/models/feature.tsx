import { type Feature, forAdmins, forOperators, lazy } from '../../core/index.ts';
import { useModelChoices } from './model-api.ts';

export default {
  soloRoutes: [{ path: 'setup/model', component: lazy(() => import('./setup-page.tsx'), 'ModelSetupPage') }],
  adminTabs: [
    {
      path: 'models',
      label: 'Models',
      order: 10,
      component: lazy(() => import('./model-tabs.tsx'), 'IncludedModelsTab'),
    },
  ],
  workspaceTabs: [
    {
      path: 'models',
      label: 'Models',
      order: 30,
      when: forAdmins,
      component: lazy(() => import('./model-tabs.tsx'), 'OwnModelsTab'),
    },
  ],
  botSettings: [{ order: 20, component: lazy(() => import('./model-picker.tsx'), 'ModelSetting') }],
  composerControls: [{ order: 90, component: lazy(() => import('./model-picker.tsx'), 'ComposerModel') }],
  onboardingSteps: [
    {
      order: 10,
      when: forOperators,
      title: 'Choose the included model',
      description: 'Every bot here thinks with it, unless its owner picks another.',
      action: 'Choose a model',
      useProgress() {
        const { data } = useModelChoices();
        return data && { done: data.items.some((model) => model.isDefault), to: '/admin/models' };
      },
    },
  ],
} satisfies Feature;
