export const MEDIA_HINT =
  'The user cannot open paths. To attach speech, an image, a screenshot or another file from your home to your reply, put MEDIA:/absolute/path on a line of its own.';

// On a line of its own a path may have spaces. Models also quote the tag, or end a sentence with it.
const OWN_LINE = /^[`*]{0,2}MEDIA: ?["'`]?([~/][^\n"'`*:]{1,1000}?\.\w{1,8})["'`*]{0,2} ?$/gm;
const IN_SENTENCE = /[`*]{0,2}\bMEDIA: ?["'`]?([~/][^\s"'`*]{0,1000}\w)["'`*]{0,2}/g;
const VOICE_MARK = '[[audio_as_voice]]';

/** The paths that a reply names as `MEDIA:`, and the reply without them. Code blocks are left alone. */
export function takeMedia(reply: string): { text: string; paths: string[] } {
  const paths: string[] = [];
  const take = (_: string, path: string): string => {
    paths.push(path);
    return '';
  };
  const pieces = reply
    .split('```')
    .map((piece, index) =>
      index % 2 ? piece : piece.replace(OWN_LINE, take).replace(IN_SENTENCE, take).replaceAll(VOICE_MARK, ''),
    );
  return { text: paths.length > 0 ? pieces.join('```').trim() : reply, paths };
}
