// Runs before the first paint, so that a chosen theme does not flash.
document.documentElement.dataset.theme = localStorage.getItem('roost.v1.theme') ?? 'system';

// Zod would otherwise try `new Function` as it loads, which the content security policy reports.
globalThis.__zod_globalConfig = { jitless: true };
