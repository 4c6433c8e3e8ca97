import { z } from 'zod';
import { Timestamp } from './common.ts';

export const TOOLSETS = {
  terminal: { title: 'Terminal', about: 'Run commands and background processes, use git, install packages.' },
  files: { title: 'Files', about: 'Read, write, patch and search the files in its home.' },
  code: { title: 'Code', about: 'Run Python that calls its other tools.' },
  browser: { title: 'Browser', about: 'Open pages in a real browser, click, type and take screenshots.' },
  search: { title: 'Web search', about: 'Search the web.' },
  extraction: { title: 'Page reading', about: 'Read the text of a web page or a PDF.' },
  vision: { title: 'Vision', about: 'Look at an image from a file or an address.' },
  speech: { title: 'Speech', about: 'Turn text into audio.' },
  images: { title: 'Images', about: 'Make and edit pictures.' },
  skills: { title: 'Skills', about: 'Use its skills, and write new ones.' },
  memory: { title: 'Memory', about: 'Save notes about you and its work.' },
  history: { title: 'Session search', about: 'Search its earlier conversations.' },
  todos: { title: 'To-dos', about: 'Keep a list of steps during a long task.' },
  delegation: { title: 'Delegation', about: 'Hand parts of a task to sub-agents.' },
  'home-assistant': { title: 'Home Assistant', about: 'Read and control your home. Changes need approval.' },
} as const;

export type ToolsetName = keyof typeof TOOLSETS;
export const ToolsetName = z
  .enum(Object.keys(TOOLSETS) as [ToolsetName, ...ToolsetName[]])
  .meta({ id: 'ToolsetName' });

export const Toolset = z
  .object({
    name: ToolsetName,
    title: z.string(),
    about: z.string(),
    enabled: z.boolean(),
    needs: z
      .string()
      .nullable()
      .describe('What is missing. Until it is there, the model does not see the toolset.'),
  })
  .meta({ id: 'Toolset' });
export type Toolset = z.infer<typeof Toolset>;

export const ToolsetChange = z.strictObject({ enabled: z.boolean() });
export type ToolsetChange = z.infer<typeof ToolsetChange>;

const BaseUrl = z
  .string()
  .trim()
  .max(2000)
  .pipe(z.url({ protocol: /^https?$/, error: 'Write the address in full, such as https://example.com.' }))
  .refine((url) => !/[?#]/.test(url), 'Leave out everything from the ? or # on.');
const Key = z
  .string()
  .trim()
  .regex(/^[!-~]{1,4000}$/, 'A key has no spaces, and only ASCII characters.');

export const HomeAssistantSettings = z.strictObject({ url: BaseUrl, token: Key });
export type HomeAssistantSettings = z.infer<typeof HomeAssistantSettings>;

export const MAX_VARIABLES = 100;
export const VariableName = z
  .string()
  .regex(/^[A-Za-z_]\w{0,99}$/, 'Use letters, digits and _, and do not start with a digit.');
export const VariableValue = z.strictObject({
  value: z
    .string()
    .max(10_000)
    .refine((value) => !value.includes('\0'), 'A value cannot have a NUL character.'),
});
export type VariableValue = z.infer<typeof VariableValue>;
export const Variable = z.object({ name: z.string(), updatedAt: Timestamp }).meta({ id: 'Variable' });
export type Variable = z.infer<typeof Variable>;

export const Purpose = z.enum(['search', 'speech', 'images', 'transcription']).meta({ id: 'ToolPurpose' });
export type Purpose = z.infer<typeof Purpose>;
export const ProviderApi = z.enum(['searxng', 'brave', 'tavily', 'openai']);
export type ProviderApi = z.infer<typeof ProviderApi>;

export const PROVIDER_APIS: Record<ProviderApi, { title: string; url?: string }> = {
  searxng: { title: 'SearXNG' },
  brave: { title: 'Brave Search', url: 'https://api.search.brave.com' },
  tavily: { title: 'Tavily', url: 'https://api.tavily.com' },
  openai: { title: 'OpenAI or compatible', url: 'https://api.openai.com/v1' },
};

export const PURPOSES: Record<
  Purpose,
  { title: string; unit: string; apis: ProviderApi[]; model?: string; voice?: string }
> = {
  search: { title: 'Web search', unit: 'search', apis: ['searxng', 'brave', 'tavily'] },
  speech: {
    title: 'Speech',
    unit: '1,000 characters',
    apis: ['openai'],
    model: 'gpt-4o-mini-tts',
    voice: 'alloy',
  },
  images: { title: 'Images', unit: 'image', apis: ['openai'], model: 'gpt-image-2' },
  transcription: { title: 'Transcription', unit: 'voice note', apis: ['openai'], model: 'gpt-transcribe' },
};

export const ProviderSettings = z.strictObject({
  api: ProviderApi,
  url: BaseUrl.optional(),
  key: Key.optional().describe('Left out, the stored key is kept, unless the address changes.'),
  model: z.string().trim().min(1).max(200).optional(),
  voice: z.string().trim().min(1).max(200).optional(),
  dollars: z
    .number()
    .min(0)
    .max(100)
    .describe('For one search, 1,000 characters, one image or one voice note.'),
});
export type ProviderSettings = z.infer<typeof ProviderSettings>;

export const ToolProvider = z
  .object({
    purpose: Purpose,
    api: ProviderApi,
    url: z.string(),
    model: z.string().nullable(),
    voice: z.string().nullable(),
    hasKey: z.boolean(),
    dollars: z.number(),
  })
  .meta({ id: 'ToolProvider' });
export type ToolProvider = z.infer<typeof ToolProvider>;

export const ToolSetup = z.object({
  providers: z.array(ToolProvider),
  chromium: z.string().nullable().describe("Its path on the API's machine."),
});
export type ToolSetup = z.infer<typeof ToolSetup>;
