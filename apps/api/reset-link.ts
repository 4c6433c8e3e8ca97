// Run by `roost admin reset-link --local`, for an operator who cannot sign in.
import { makeResetLink } from '#accounts';
import { KeyFile, SecretBox, type Settings } from '#platform';

const [publicUrl = '', email = ''] = process.argv.slice(2);
const key = process.env.ROOST_MASTER_KEY || new KeyFile(process.env.ROOST_KEY_FILE ?? '').read().masterKey;
const box = new SecretBox({ masterKeys: [key] } as Settings);
console.log(JSON.stringify(makeResetLink(box, new URL(publicUrl).origin, { email, issuedAt: new Date() })));
