// Runs the official MCP conformance suite's client scenarios, in both versions, against libs/mcp-client.
// `node scripts/conformance-client.ts auth/` runs only the scenarios whose names contain that text.
import { runConformance } from './conformance.ts';

/** Scenarios that do not concern this client, each with the reason. */
const NOT_APPLICABLE: [RegExp, string][] = [
  [
    /client-credentials|wif-jwt-bearer/,
    'an extension for machine identities; a Roost connection acts for a person',
  ],
  [
    /cross-app-access|enterprise-managed/,
    "an extension that needs a company identity provider's token, which Roost does not hold",
  ],
  [/dpop/, 'an extension for key-bound tokens, which Hermes could not use from the shared token files'],
  [/^sep-2640/, 'the skills extension, which this client does not declare'],
];

await runConformance({
  name: 'client',
  subject: ['--command', `${process.execPath} scripts/conformance-subject.ts`],
  notApplicable: NOT_APPLICABLE,
});
