import { QueryClientProvider } from '@tanstack/react-query';
import { RouterProvider } from '@tanstack/react-router';
import { createRoot } from 'react-dom/client';
import { Toaster } from 'sonner';
import { queryClient } from './core/api.ts';
import { prefetchSession } from './core/session.ts';
import { router } from './shell/router.tsx';

prefetchSession();
createRoot(document.getElementById('root')!).render(
  <QueryClientProvider client={queryClient}>
    <RouterProvider router={router} />
    <Toaster position="top-center" offset={8} mobileOffset={8} />
  </QueryClientProvider>,
);
