import { z } from 'zod';
import { MAX_ATTACHMENT_MEGABYTES } from '#contracts/conversations';
import { type Caller, type RoostTool, roostTools } from '#helper';
import { Extends } from '#platform';
import { ReplyFiles } from './reply-files.ts';

const Input = z.object({ path: z.string().max(4096).describe('A file in your home, such as report.pdf') });

@Extends(roostTools)
export class SendFileTool implements RoostTool<z.infer<typeof Input>> {
  readonly name = 'send_file';
  readonly description = `Attach a file or an image to your reply, up to ${MAX_ATTACHMENT_MEGABYTES} MB. The user cannot open paths.`;
  readonly input = Input;

  constructor(private readonly files: ReplyFiles) {}

  async call(caller: Caller, { path }: z.infer<typeof Input>): Promise<string> {
    return `Attached ${await this.files.attach(caller, path)}.`;
  }
}
