import { registerHooks } from 'node:module';

// The SDK imports `eventsource`, which has an export condition named "source" as we do. Under it, Node is handed
// TypeScript inside node_modules, which it refuses.
registerHooks({
  resolve(specifier, context, next) {
    if (!specifier.startsWith('eventsource')) return next(specifier, context);
    return next(specifier, {
      ...context,
      conditions: [...context.conditions].filter((name) => name !== 'source'),
    });
  },
});
